//! The rule for work: senders take turns by the work that they have caused, so one in debt waits and
//! a light one goes first.
//!
//! Every account is granted the same work, and all of an address's connections share one account.
//! A connection whose account has spent more than that waits in a queue. Each pass over the queue
//! grants a little more, as in deficit round robin.

use core::mem::{replace, take};
use core::time::Duration;

use heapless::deque::DequeView;

use super::connection::Phase;
use super::flow::{Heavy, allowance};
use super::{Connection, Delivery, Output, Timing};
use crate::base::{ConnectionId, Gcra, work};
use crate::memory::{PerPayer, Pool};

/// A pass over the queue grants this much.
const QUANTUM: u64 = 25_000;
/// The queue usually gets this much of a round, and then the platform looks at its sockets again.
const ROUND_WORK: u64 = 500_000;
/// A light sender saves up to this much, so that it can catch up after a hitch.
const MAX_SAVINGS: u64 = 1_000_000;
/// One who has had to wait keeps only this much, so that a pass over many floods is short.
const MAX_TURN: u64 = 4 * QUANTUM;
/// The writes to a larger room are gathered, and serve many senders. The first must not pay for all.
const MAX_CHARGED_WRITES: usize = 64;
/// Time grants work too, at a 500th of a core. That is enough for a player at 60 Hz in a small room,
/// who therefore never joins the queue, however long a pass over it takes.
const TIME_PER_WORK: u64 = 500;

/// What an address has caused. Loopback may be a proxy, so there each connection has its own.
#[derive(Default)]
pub(super) struct Account {
    spent: u64,
    /// When all that it has sent to readers who are behind would have gone, at the pace.
    pub paced_until: Duration,
    /// What its seats have sent to those readers without being heavy.
    pub ordinary: Gcra,
}

/// One frame, timer or turn, with all that follows from it.
#[derive(Default)]
pub(super) struct Step {
    pub sender: Option<ConnectionId>,
    work: usize,
    /// The writes that it has begun, and the bytes that it has queued. That work is done later.
    pub writes: usize,
    pub output_bytes: usize,
    /// The blocks of State whose keys it has queued one by one.
    pub snapshot_blocks: usize,
    pub heavy: Heavy,
    pub timing: Timing,
}

/// Whether the platform may read a connection's socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Free,
    /// The platform was told no, and waits for an action.
    Refused,
    /// The next read is paid for.
    Granted,
}

pub(super) struct Turns<'a> {
    pub accounts: PerPayer<'a, Account>,
    granted: u64,
    /// The work of this round, the most that it should have, and all work so far.
    round_work: u64,
    round_limit: u64,
    total: u64,
    pub round_writes: u64,
    round_began_at: Duration,
    waiting: &'a mut DequeView<ConnectionId>,
    /// These join the queue when a pass ends. One that has just had a turn is then behind the others
    /// of its address.
    next_pass: &'a mut DequeView<ConnectionId>,
    left_in_pass: usize,
    /// What must be granted for anyone who was seen in this pass to have a turn.
    least_spent: Option<u64>,
    /// Connections that the platform has yet to hear that it may read.
    pub readable: &'a mut DequeView<ConnectionId>,
}

impl<'a> Turns<'a> {
    pub fn new(
        accounts: PerPayer<'a, Account>,
        mut queues: [&'a mut DequeView<ConnectionId>; 3],
    ) -> Self {
        queues.iter_mut().for_each(|queue| queue.clear());
        let [waiting, next_pass, readable] = queues;
        Self {
            accounts,
            granted: MAX_SAVINGS,
            total: 0,
            round_work: 0,
            round_limit: ROUND_WORK,
            round_writes: 0,
            round_began_at: Duration::ZERO,
            waiting,
            next_pass,
            left_in_pass: 0,
            least_spent: None,
            readable,
        }
    }

    fn is_round_full(&self) -> bool {
        self.round_work >= self.round_limit
    }

    /// Returns false if nobody waits.
    fn begin_pass(&mut self) -> bool {
        while let Some(id) = self.next_pass.pop_front() {
            push(self.waiting, id);
        }
        self.granted = self.least_spent.take().unwrap_or(0).max(self.granted + QUANTUM);
        self.left_in_pass = self.waiting.storage_len();
        self.left_in_pass > 0
    }
}

impl Delivery<'_> {
    /// Counts work, which the step's sender pays for.
    #[inline(always)]
    pub fn count_work(&mut self, work: usize) {
        self.step.work = self.step.work.saturating_add(work);
    }

    /// Counts work toward the round, without charging anyone.
    pub(super) fn count_unpaid_work(&mut self, work: usize) {
        self.turns.round_work += work as u64;
        self.turns.total += work as u64;
    }

    /// A new connection has no savings, or connecting again would be a way to get them.
    pub(super) fn open_account(&mut self, id: ConnectionId) {
        self.connections[id].account.spent = self.turns.granted;
    }

    /// The work of this step so far.
    pub fn step_work(&self) -> usize {
        self.step.work
    }

    #[cfg(feature = "audit")]
    pub fn total_work(&self) -> u64 {
        self.turns.total
    }

    pub fn begin_round(&mut self, pool: &Pool, now: Duration) {
        self.allowance_bytes = allowance(pool, self.limits.backlog_bytes);
        let elapsed = now - replace(&mut self.turns.round_began_at, now);
        self.turns.granted += (elapsed.as_nanos() as u64 / TIME_PER_WORK).min(MAX_SAVINGS);
        // A round writes to all of a large room however few turns it had. With no more turns than
        // usual, a room that has once fallen into debt would never catch up.
        let writes = take(&mut self.turns.round_writes);
        self.turns.round_limit = match self.put_off.is_empty() {
            true => ROUND_WORK + writes * 2 * work::WRITE as u64,
            // Input must not run ahead of output.
            false => QUANTUM,
        };
        self.turns.round_work = 0;
        self.begin_round_of_writes(now);
        if !self.has_turns_left() {
            self.turns.granted += ROUND_WORK;
        }
    }

    pub(super) fn has_turns_left(&self) -> bool {
        !self.turns.waiting.is_empty() || !self.turns.next_pass.is_empty()
    }

    /// The next connection to have a turn in this round.
    pub fn next_turn(&mut self) -> Option<ConnectionId> {
        while self.has_turns_left()
            && !self.turns.is_round_full()
            && (self.turns.left_in_pass > 0 || self.turns.begin_pass())
        {
            self.turns.left_in_pass -= 1;
            let id = self.turns.waiting.pop_front()?;
            let (spent, turns) = (self.account(id).spent, &mut self.turns);
            let connection = &mut self.connections[id];
            if connection.phase == Phase::Finished {
                connection.awaits_turn = false;
                self.mark_due(id);
                continue;
            }
            turns.least_spent = Some(turns.least_spent.unwrap_or(spent).min(spent));
            if spent <= turns.granted {
                connection.awaits_turn = false;
                self.account(id).spent = spent.max(self.turns.granted - MAX_TURN);
                return Some(id);
            }
            push(turns.waiting, id);
            self.count_unpaid_work(work::RECORD);
        }
        None
    }

    pub fn ask_for_turn(&mut self, id: ConnectionId) {
        if !replace(&mut self.connections[id].awaits_turn, true) {
            push(self.turns.next_pass, id);
        }
    }

    pub(super) fn account(&mut self, id: ConnectionId) -> &mut Account {
        let Connection { payer, account, .. } = &mut self.connections[id];
        if payer.is_limited() { &mut self.turns.accounts[*payer] } else { account }
    }

    fn has_credit(&mut self, id: ConnectionId) -> bool {
        let Connection { is_operator, player, .. } = self.connections[id];
        // A crowd that arrives together is in nobody's debt, and must still not stop the games.
        let is_crowded_out = player.is_none() && self.turns.is_round_full();
        is_operator || (self.account(id).spent <= self.turns.granted && !is_crowded_out)
    }
}

impl Output<'_> {
    /// Ends the last step, and charges its sender. What follows is the doing of `sender`.
    pub fn begin_step(&mut self, sender: Option<ConnectionId>) {
        let step = replace(&mut self.delivery.step, Step { sender, ..Step::default() });
        let delivery = &mut self.delivery;
        delivery.count_unpaid_work(step.work);
        delivery.note_step_output(self.clock.now(), step.output_bytes);
        let later_work =
            step.writes.min(MAX_CHARGED_WRITES) * work::WRITE + work::output(step.output_bytes);
        if let Some(id) = step.sender {
            let least = delivery.turns.granted - MAX_SAVINGS;
            if !delivery.connections[id].is_operator {
                let spent = &mut delivery.account(id).spent;
                *spent = least.max(*spent) + step.work as u64 + later_work as u64;
            }
            self.begin_wait(id, step.heavy);
        }
    }

    pub fn end_step(&mut self) {
        self.begin_step(None);
    }

    /// Lets a connection's next frame be handled now, or else has it wait. Returns whether it may be.
    pub fn admit_frame(&mut self, id: ConnectionId, frame_len: usize) -> bool {
        if !self.limits().backpressure {
            return true;
        } else if self.wait_for_readers(id, frame_len) {
            return false;
        }
        // Nobody is heard while it waits, so waiting is not silence.
        self.delivery.connections[id].silent_ticks = 0;
        self.delivery.has_credit(id) || {
            self.delivery.ask_for_turn(id);
            false
        }
    }

    pub fn may_read(&mut self, id: ConnectionId) -> bool {
        let Some(connection) = self.delivery.connections.get_mut(id) else {
            return false;
        };
        if replace(&mut connection.reading, Reading::Free) == Reading::Granted {
            return true;
        }
        let is_allowed = self.pay_for_read(id, work::READ);
        if !is_allowed {
            self.delivery.connections[id].reading = Reading::Refused;
        }
        is_allowed
    }

    /// Has the platform read a socket that it was refused, if it may now.
    pub fn grant_read(&mut self, id: ConnectionId) {
        // Such a read is likely to be a full one, so a round must not grant many.
        if self.delivery.connections[id].reading == Reading::Refused
            && self.pay_for_read(id, QUANTUM as usize)
        {
            self.delivery.connections[id].reading = Reading::Granted;
            push(self.delivery.turns.readable, id);
        }
    }

    fn pay_for_read(&mut self, id: ConnectionId, work: usize) -> bool {
        self.begin_step(Some(id));
        let is_allowed = !self.has_buffered_frames(id) && self.admit_frame(id, 0);
        self.delivery.count_work(if is_allowed { work } else { 0 });
        self.end_step();
        is_allowed
    }
}

pub(super) fn push(queue: &mut DequeView<ConnectionId>, id: ConnectionId) {
    let is_queued = queue.push_back(id).is_ok();
    debug_assert!(is_queued, "a connection is in a queue at most once");
}
