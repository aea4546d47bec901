//! The Rules' tick and timers.

use core::time::Duration;

use heapless::VecView;

use super::{Error, TimerId};
use crate::base::{Clock, Timer, restore_slot, save_table};
use crate::containers::table::{Slot, Table};
use crate::reason::Reason;
use crate::wire::checkpoint::{Fault, Reader, Writer, fields, require};

/// The shortest delay is the wheel's step. With none, a timer that sets another would never let the
/// relay go on.
const MIN_DELAY_NS: u64 = 1_000_000;

#[derive(Clone, Copy)]
pub(super) struct RulesTimer {
    /// The tick has no token.
    token: Option<u64>,
    /// This is kept exactly, so that a period which is no whole number of milliseconds does not drift.
    due_ns: u64,
    period_ns: Option<u64>,
}

fields!(RulesTimer: token, due_ns, period_ns);

pub(super) struct Timers<'a>(Table<'a, TimerId, RulesTimer>);

impl<'a> Timers<'a> {
    pub fn new(slots: &'a mut VecView<Slot<RulesTimer>>) -> Self {
        Self(Table::new(slots))
    }

    pub fn set(
        &mut self,
        clock: &mut Clock,
        token: Option<u64>,
        delay: Duration,
        repeats: bool,
    ) -> Result<TimerId, Error> {
        let delay_ns = nanos(delay).max(MIN_DELAY_NS);
        let due_ns = nanos(clock.now()).saturating_add(delay_ns);
        let timer = RulesTimer { token, due_ns, period_ns: repeats.then_some(delay_ns) };
        let id = self.0.insert(timer).ok_or(Error(Reason::ServerFull))?;
        self.schedule(clock, id, due_ns);
        Ok(id)
    }

    pub fn cancel(&mut self, clock: &mut Clock, id: TimerId) {
        if self.0.remove(id) {
            clock.cancel(Timer::Rules, id);
        }
    }

    /// Ends the timer in a slot, or sets it again if it repeats. Returns its id and token.
    pub fn fire(&mut self, clock: &mut Clock, slot: usize) -> Option<(TimerId, Option<u64>)> {
        let id = self.0.id_at(slot)?;
        let (RulesTimer { token, due_ns, period_ns }, now_ns) = (self.0[id], nanos(clock.now()));
        match period_ns {
            Some(period_ns) => {
                let last_ns = now_ns - now_ns.saturating_sub(due_ns) % period_ns;
                self.schedule(clock, id, last_ns.saturating_add(period_ns));
            }
            None => _ = self.0.remove(id),
        }
        Some((id, token))
    }

    /// The tick is left out, since the next Rules are asked for their own.
    pub fn save(&self, data: &mut Writer) {
        save_table(
            &self.0,
            data,
            |timer| timer.token.is_some(),
            |data, id| data.write(&self.0[id]),
        );
    }

    /// Those that became due while the relay was down fire at once.
    pub fn restore(&mut self, clock: &mut Clock, data: &mut Reader) -> Result<(), Fault> {
        for _ in 0..data.read::<usize>()? {
            if restore_slot(&mut self.0, data)? {
                let timer: RulesTimer = data.read()?;
                require(timer.period_ns.is_none_or(|period| period >= MIN_DELAY_NS))?;
                let id = self.0.insert(timer).ok_or(Fault::Players)?;
                self.schedule(clock, id, timer.due_ns);
            }
        }
        Ok(())
    }

    fn schedule(&mut self, clock: &mut Clock, id: TimerId, due_ns: u64) {
        self.0[id].due_ns = due_ns;
        clock.set(Timer::Rules, id, Duration::from_nanos(due_ns).saturating_sub(clock.now()));
    }
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
