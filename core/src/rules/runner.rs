//! The relay's side of Rules: calling them, and keeping what they have asked to be done later.

use core::time::Duration;

use heapless::deque::DequeView;
use heapless::{Deque, Vec};

use super::text::RefusalText;
use super::timers::{RulesTimer, Timers};
use super::{Error, Game, Message, PlayerId, RoomId, Rules, Verdict};
use crate::base::Clock;
use crate::containers::table::Slot;
use crate::delivery::Output;
use crate::reason::{Reason, Refusal};
use crate::rooms::Rooms;
use crate::wire::notice::Notice;

/// An action that asks for another is followed by this pause. Rules that retry a teleport would
/// otherwise never let the relay go on.
const DEFERRED_PAUSE: Duration = Duration::from_millis(1);

/// A change of seats that the Rules asked for. It would call them again, so it waits until they return.
pub(crate) enum DeferredAction {
    Teleport(PlayerId, RoomId),
    Kick(PlayerId, RoomId, &'static str),
    Close(RoomId, &'static str),
}

pub(crate) struct RulesStorage<const N: usize> {
    timers: Vec<Slot<RulesTimer>, N>,
    deferred: Deque<DeferredAction, N>,
}

impl<const N: usize> RulesStorage<N> {
    pub const fn new() -> Self {
        Self { timers: Vec::new(), deferred: Deque::new() }
    }
}

pub(crate) struct RulesRunner<'a> {
    pub(super) rules: Option<&'a mut (dyn Rules + Send)>,
    pub(super) timers: Timers<'a>,
    pub(super) deferred: &'a mut DequeView<DeferredAction>,
    deferred_due: Duration,
    refusal: RefusalText,
    may_open_rooms: bool,
}

impl<'a> RulesRunner<'a> {
    pub fn new<const N: usize>(storage: &'a mut RulesStorage<N>) -> Self {
        storage.deferred.clear();
        Self {
            rules: None,
            timers: Timers::new(&mut storage.timers),
            deferred: &mut storage.deferred,
            deferred_due: Duration::ZERO,
            refusal: RefusalText::default(),
            may_open_rooms: true,
        }
    }

    pub fn start(
        &mut self,
        rooms: &mut Rooms<'a>,
        out: &mut Output<'a>,
        rules: &'a mut (dyn Rules + Send),
    ) {
        self.attach(&mut out.clock, rules).expect("the tick is the first timer");
        self.call(rooms, out, |rules, game| rules.on_start(game));
    }

    pub(super) fn attach(
        &mut self,
        clock: &mut Clock,
        rules: &'a mut (dyn Rules + Send),
    ) -> Result<(), Error> {
        rules.tick_time().map(|period| self.timers.set(clock, None, period, true)).transpose()?;
        self.rules = Some(rules);
        Ok(())
    }

    /// From now on the Rules can open no room, since the relay is stopping.
    pub fn note_stopping(&mut self) {
        self.may_open_rooms = false;
    }

    /// Calls the Rules, or gives `None` if there are none.
    #[inline(always)]
    pub fn call<T>(
        &mut self,
        rooms: &mut Rooms<'a>,
        out: &mut Output<'a>,
        call: impl FnOnce(&mut dyn Rules, &mut Game) -> T,
    ) -> Option<T> {
        let Self { rules, timers, deferred, refusal, may_open_rooms, .. } = self;
        let rules = rules.as_deref_mut()?;
        Some(call(
            rules,
            &mut Game { rooms, out, timers, deferred, refusal, may_open_rooms: *may_open_rooms },
        ))
    }

    /// Whether the Rules let a player's message through.
    #[inline(always)]
    pub fn passes(
        &mut self,
        rooms: &mut Rooms<'a>,
        out: &mut Output<'a>,
        room: RoomId,
        sender: PlayerId,
        message: Message,
    ) -> bool {
        let verdict =
            self.call(rooms, out, |rules, game| match game.rooms.is_dedicated_host(sender) {
                true => Verdict::Pass,
                false => rules.on_message(game, room, sender, message),
            });
        verdict != Some(Verdict::Drop)
    }

    pub fn admit(
        &mut self,
        rooms: &mut Rooms<'a>,
        out: &mut Output<'a>,
        room: RoomId,
        player: PlayerId,
    ) -> Result<(), Refusal> {
        let answer = self.call(rooms, out, |rules, game| {
            game.refusal.set(format_args!(""));
            rules.admit(game, room, player)
        });
        answer.unwrap_or(Ok(())).map_err(|text| {
            // `Game::refuse` has stored its text, and returns none.
            if !text.is_empty() {
                self.refusal.set(format_args!("{text}"));
            }
            Reason::Refused.into()
        })
    }

    /// The answer to a request that was refused. If [`admit`](Self::admit) did that, it has the Rules' words.
    pub fn refusal_notice(&self, refusal: Refusal) -> Notice<'_> {
        match refusal.reason {
            Reason::Refused => Notice::Refused(Reason::Refused, self.refusal.as_str()),
            _ => Notice::Error(refusal),
        }
    }

    pub fn on_timer(&mut self, rooms: &mut Rooms<'a>, out: &mut Output<'a>, slot: usize) {
        if let Some((timer, token)) = self.timers.fire(&mut out.clock, slot) {
            self.call(rooms, out, |rules, game| match token {
                Some(token) => rules.on_timer(game, timer, token),
                None => rules.on_tick(game),
            });
        }
    }

    /// Has `carry_out` do the next deferred action, if one is due. Returns whether one was.
    pub fn run_deferred(
        &mut self,
        now: Duration,
        carry_out: impl FnOnce(&mut Self, DeferredAction),
    ) -> bool {
        let Some(action) = (now >= self.deferred_due).then(|| self.deferred.pop_front()).flatten()
        else {
            return false;
        };
        let waiting = self.deferred.storage_len();
        carry_out(self, action);
        if self.deferred.storage_len() > waiting {
            self.deferred_due = now + DEFERRED_PAUSE;
        }
        true
    }

    /// When the next deferred action is due.
    pub fn deadline(&self) -> Option<Duration> {
        (!self.deferred.is_empty()).then_some(self.deferred_due)
    }
}
