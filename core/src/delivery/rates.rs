//! Counts what connections send, and limits how fast each may.

use core::time::Duration;

use super::{Connection, Delivery, Output, Recipient};
use crate::base::{ConnectionId, Gcra, PlayerId, Protocol, Rate, work};
use crate::reason::Reason;
use crate::wire::checkpoint::fields;

/// A link that stalls delivers late, and then all at once.
const BURST_SECONDS: u64 = 5;
/// No client queues more than it may send in this time.
const MAX_CATCH_UP_TIME: Duration = Duration::from_secs(30);

/// What a connection has sent lately. Its player takes this along to its next connection.
#[derive(Clone, Copy, Default)]
pub(super) struct Rates {
    bytes: Gcra,
    messages: Gcra,
    /// How long it was not read, and has yet to make up for.
    waited: Duration,
    /// The most other players that it has hosted at once. It has the rates once for each, since a host
    /// sends each their own view. This never falls, as a client learns only later that its room has shrunk.
    guests: u16,
}

fields!(Rates: guests; except bytes, messages, waited);

impl Rates {
    /// What a client sent at its rate while it was not read comes all at once afterwards.
    pub fn note_wait(&mut self, time: Duration) {
        self.waited = (self.waited + time).min(MAX_CATCH_UP_TIME);
    }
}

/// Totals since the relay started, for the metrics.
pub(crate) struct Traffic {
    pub messages_received: u64,
    pub bytes_received: u64,
    pub bytes_sent: u64,
    /// The counts are in the order of [`Reason::ALL`].
    pub disconnects: [u64; Reason::ALL.len()],
}

impl Traffic {
    pub(super) const ZERO: Self =
        Self { messages_received: 0, bytes_received: 0, bytes_sent: 0, disconnects: [0; _] };

    pub(super) fn note_disconnect(&mut self, reason: Reason) {
        self.disconnects[reason as usize] += u64::from(reason != Reason::Served);
    }
}

impl Delivery<'_> {
    /// Lets a host send to so many other players.
    pub fn raise_rates(&mut self, host: PlayerId, guests: usize) {
        let Recipient { connection, rates, .. } = &mut self.recipients[host];
        let rates = connection.map_or(rates, |id| &mut self.connections[id].rates);
        rates.guests = rates.guests.max(guests as u16);
    }
}

impl Output<'_> {
    pub fn charge_bytes(&mut self, id: ConnectionId, count: usize) -> Result<(), Reason> {
        if self.delivery.connections[id].protocol != Protocol::Admin {
            self.delivery.traffic.bytes_received += count as u64;
        }
        self.charge(id, 0, count)
    }

    pub fn charge_messages(&mut self, id: ConnectionId, count: usize) -> Result<(), Reason> {
        self.charge(id, count, 0)
    }

    /// Counts one frame of either protocol.
    pub fn charge_frame(&mut self, id: ConnectionId) -> Result<(), Reason> {
        self.delivery.traffic.messages_received += 1;
        self.delivery.count_work(work::frame(0));
        self.charge(id, 1, 0)
    }

    fn charge(&mut self, id: ConnectionId, messages: usize, bytes: usize) -> Result<(), Reason> {
        let (limits, now) = (&self.delivery.limits, self.clock.now());
        let Connection { rates, is_operator, .. } = &mut self.delivery.connections[id];
        let shares = usize::from(rates.guests.max(1));
        let pays = |gcra: &mut Gcra, amount, count: usize| {
            let count = count.saturating_mul(shares);
            let rate = Rate { count, seconds: 1, burst_seconds: BURST_SECONDS };
            amount == 0 || gcra.charge(now, amount, rate)
        };
        while !(*is_operator
            || (pays(&mut rates.messages, messages, limits.messages_per_second)
                && pays(&mut rates.bytes, bytes, limits.bytes_per_second)))
        {
            let time = rates.waited.min(Duration::from_secs(1));
            if time.is_zero() {
                return Err(Reason::TooFast);
            }
            rates.waited -= time;
            rates.messages.refund(time);
            rates.bytes.refund(time);
        }
        Ok(())
    }
}
