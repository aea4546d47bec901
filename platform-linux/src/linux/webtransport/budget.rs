//! The time that a round may spend on QUIC's packets. One packet can hold hundreds of frames, so
//! counting packets would not do.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use roomlet_internal::address::subscriber;

/// Each payer has this much, which is enough for a round of ordinary packets.
const ROUND_TIME: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Payer {
    /// All who have shown no key, together. Their addresses may be forged.
    Strangers,
    Address(IpAddr),
}

impl Payer {
    pub fn of_player(address: IpAddr) -> Self {
        Self::Address(subscriber(address))
    }
}

#[derive(Default)]
pub(super) struct Budget(HashMap<Payer, Duration>);

impl Budget {
    pub fn begin_round(&mut self) {
        self.0.clear();
    }

    pub fn is_spent(&self, payer: Payer) -> bool {
        self.0.get(&payer) >= Some(&ROUND_TIME)
    }

    pub fn spend(&mut self, payer: Payer, time: Duration) {
        *self.0.entry(payer).or_default() += time;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_spends_only_its_own_time_and_only_for_a_round() {
        let [greedy, its_neighbour, other] = ["2001:db8::1", "2001:db8::2", "192.0.2.1"]
            .map(|address| Payer::of_player(address.parse().unwrap()));
        let mut budget = Budget::default();
        budget.spend(greedy, ROUND_TIME / 2);
        assert!(!budget.is_spent(greedy));
        budget.spend(its_neighbour, ROUND_TIME / 2);
        let spent = [greedy, other, Payer::Strangers].map(|payer| budget.is_spent(payer));
        assert_eq!(spent, [true, false, false]);
        budget.begin_round();
        assert!(!budget.is_spent(greedy));
    }
}
