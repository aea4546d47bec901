//! Runs about worlds: grids, teleports, standing rooms, dedicated hosts and Rules, under faults.
//!
//! | Where | Its job |
//! |---|---|
//! | `client` | A player or an operator: its link, its faults, and what it checks of all it hears. |
//! | `actions` | What each sends. |
//! | `values` | Values and positions that can be judged by themselves. |
//! | `rules` | Rules that use all their powers, and check how they are called. |
//! | `audit` | Stops the faults, and compares each view with what brute force gives. |
//! | `ending` | Empties the rooms, and checks what stays and what is given back. |
//!
//! There is no ledger here. The truth about a key is its writer's own copy.

mod actions;
mod audit;
mod client;
mod ending;
mod rules;
mod secrets;
mod values;

use std::sync::Mutex;
use std::time::Duration;

use client::Client;
use roomlet_core::Limits;
use roomlet_core::rules::Rules;
use rules::{CheckingRules, Notes};
use serde_json::{Value, json};

use super::dice::Dice;
use super::{STEPS_PER_AUDIT, Tally, replay, setup};
use crate::network::restart::{SpareMemory, Spares};
use crate::{Memory, Network, WALL_CLOCK_SECONDS};

/// About 3,000 steps.
const CHOICES_PER_SEED: usize = 24_000;
const OPERATORS: usize = 2;

/// One run, with choices from `seed`.
pub fn run_seed(seed: u64, tally: &mut Tally) {
    let mut choices = vec![0; CHOICES_PER_SEED];
    fastrand::Rng::with_seed(seed).fill(&mut choices);
    replay::with_seed(" --worlds", seed, || run(&choices, tally));
}

/// One run, for as long as `choices` last.
pub fn run(choices: &[u8], tally: &mut Tally) {
    let (mut dice, mut memory, notes) = (Dice::new(choices), Memory::new(), Mutex::default());
    let (has_rules, ticks) = (dice.one_in(2), dice.one_in(2));
    let mut rules = CheckingRules::new(&notes, dice.below(256) as u64, ticks);
    let mut spare_memory = SpareMemory::default();
    let mut spare_rules = [(); 8].map(|()| CheckingRules::new(&notes, 0, ticks));
    let spare_rules = spare_rules.iter_mut().map(|rules| has_rules.then_some(rules as _));
    let spares = Box::new(spare_memory.lend().zip(spare_rules).take(dice.pick(&[0, 8])));
    let mut network = Network::gathering(&mut memory, limits(&mut dice));
    setup::allow_tickets(&mut network);
    if has_rules {
        network.relay.set_rules(&mut rules);
    }
    let mut clients: Vec<_> =
        (0..OPERATORS + dice.pick(&[6, 3, 10])).map(|n| Client::new(n, &mut dice)).collect();
    let fault_odds = dice.pick(&[200, 60, 20]);
    let longest_value = dice.pick(&[20, 300, 1500]);
    let notes = has_rules.then_some(&notes);
    let mut world = World { network, spares, dice, tally, notes, longest_value, stamp: 0 };
    for step in 1u64.. {
        replay::note_step(step);
        if world.dice.is_spent() {
            break;
        }
        world.tally.steps += 1;
        world.step(&mut clients, fault_odds);
        if step.is_multiple_of(STEPS_PER_AUDIT) {
            world.network.audit();
        }
    }
    audit::check(&mut world, &mut clients);
    ending::check(world, has_rules && ticks);
}

struct World<'a> {
    network: Network<'a>,
    spares: Spares<'a, (&'a mut Memory, Option<&'a mut (dyn Rules + Send)>)>,
    dice: Dice<'a>,
    tally: &'a mut Tally,
    /// What the Rules know, if there are any.
    notes: Option<&'a Mutex<Notes>>,
    longest_value: usize,
    /// Counts the values that clients have made.
    stamp: u32,
}

impl World<'_> {
    fn step(&mut self, clients: &mut [Client], fault_odds: usize) {
        let client = &mut clients[self.dice.below(clients.len())];
        if self.dice.one_in(fault_odds) {
            return client.suffer(self);
        }
        match self.dice.below(1024) {
            0..4 => audit::check(self, clients),
            4 => self.network.wait(Duration::from_secs(1 << self.dice.below(6))),
            5..70 => self.network.wait(Duration::from_millis(1 << self.dice.below(8))),
            70..73 => self.restart(),
            _ => client.take_turn(self),
        }
    }

    fn restart(&mut self) {
        let Some((memory, rules)) = self.spares.next() else { return };
        let (checkpoint, before) =
            (self.network.save().unwrap(), self.network.relay.limits().clone());
        let limits = if self.dice.one_in(2) { limits(&mut self.dice) } else { before.clone() };
        let mut next = self.network.successor(memory, limits);
        setup::allow_tickets(&mut next);
        let after = next.relay.limits().clone();
        let downtime = Duration::from_millis(self.dice.pick(setup::DOWNTIMES_MS));
        let tally = if rules.is_some() { "restarts with Rules" } else { "restarts" };
        match self.network.restore(next, &checkpoint, downtime, rules) {
            Ok(()) => self.tally.count(tally),
            Err(error) => setup::check_refusal(error, &before, &after, self.tally),
        }
        self.network.flush();
    }
}

fn limits(dice: &mut Dice) -> Limits {
    let mut limits = Limits::default();
    limits.backpressure = true;
    limits.pool_bytes = dice.pick(&[512, 128, 64, 32]) << 10;
    limits.gather_time *= dice.pick(&[0, 1]);
    limits.hold_time = Duration::from_secs(dice.pick(&[30, 3]));
    limits.stall_time = Duration::from_secs(dice.pick(&[30, 3]));
    limits
}

fn operator_hello() -> Value {
    json!({"ticket": setup::ticket("operator", None, 2 * WALL_CLOCK_SECONDS)})
}
