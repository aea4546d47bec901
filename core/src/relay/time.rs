//! Moves the clock, picks the handler for each timer, and gives turns to those who wait.

use core::time::Duration;

use super::Relay;
use crate::base::{ConnectionId, Timer};
use crate::handlers::closing::{close, close_or_finish};
use crate::handlers::matches::applications;
use crate::handlers::native::{host, membership, session};
use crate::reason::Reason;
use crate::updates::repeat::repeat_quiet_keys;
use crate::updates::snapshot::continue_output;

impl Relay<'_> {
    /// Moves the clock, and does what has become due. `now` counts from any fixed moment, such as
    /// the platform's start. A time earlier than the last is ignored.
    pub fn handle_time(&mut self, now: Duration) {
        self.assert_output_confirmed();
        self.out.clock.advance(now);
        self.out.journal.handle_time(self.out.clock.now());
        while let Some((timer, slot)) = self.out.clock.pop_expired() {
            self.on_timer(timer, slot);
            self.end_step();
        }
        self.end_step();
        self.out.delivery.begin_round(&self.out.memory.pool, self.out.clock.now());
        while let Some(id) = self.out.delivery.next_turn() {
            self.take_turn(id);
            if self.wants_flush() {
                break;
            }
        }
    }

    /// When to call [`handle_time`](Self::handle_time) at the latest, if nothing happens before.
    pub fn poll_deadline(&self) -> Option<Duration> {
        let deadlines = [
            self.out.clock.deadline(),
            self.out.journal.deadline(),
            self.out.delivery.deadline(),
            self.gate.stage.deadline().filter(|_| !self.has_stopped()),
            self.rules.deadline(),
            self.out.delivery.has_work_left().then(|| self.out.now()),
        ];
        deadlines.into_iter().flatten().min()
    }

    /// Gives the time since 1970, by which tickets expire and a restart is timed. Call it in each round,
    /// since that clock can be set. Until the first call, every ticket has expired.
    pub fn set_wall_clock(&mut self, since_1970: Duration) {
        self.gate.wall_clock = Some(since_1970);
    }

    /// Tells the metrics how long the platform worked between two waits.
    pub fn note_round(&mut self, took: Duration) {
        self.site.round_times.note(took);
    }

    fn take_turn(&mut self, id: ConnectionId) {
        self.out.begin_step(Some(id));
        self.take_buffered_frames(id);
        if self.out.wants_piece(id) {
            continue_output(&self.rooms, &mut self.out, id);
        }
        self.end_step();
        self.out.grant_read(id);
    }

    fn on_timer(&mut self, timer: Timer, slot: usize) {
        let Self { gate, rooms, out, rules, .. } = self;
        let owners = (
            out.delivery.connections().id_at(slot),
            rooms.players().id_at(slot),
            rooms.all().id_at(slot),
        );
        match (timer, owners) {
            (Timer::Deadline, (Some(id), ..)) => {
                close_or_finish(rooms, out, id, Reason::HandshakeTimeout)
            }
            (Timer::Stall, (Some(id), ..)) => close(rooms, out, id, Reason::Stalled.into()),
            (Timer::Heartbeat, (Some(id), ..)) => {
                if let Err(reason) = out.on_heartbeat(id) {
                    close(rooms, out, id, reason.into());
                }
            }
            (Timer::Flow, (Some(id), ..)) => {
                out.on_flow_timer(id);
                self.note_unread_activity(id);
            }
            (Timer::Hold, (_, Some(player), _)) => {
                session::check_hold(gate, rooms, out, rules, player)
            }
            (Timer::HostGrace, (.., Some(room))) if rooms.is_empty(room) => {
                membership::close_room(rooms, out, rules, room);
            }
            (Timer::HostGrace, (.., Some(room))) => host::check_host(rooms, out, room),
            (Timer::Repeat, (.., Some(room))) => repeat_quiet_keys(rooms, out, room),
            (Timer::Application, (_, Some(player), _)) => {
                applications::turn_away(rooms, out, player, Reason::ServerSilent, "")
            }
            (Timer::Match, (.., Some(room))) => applications::check_match(rooms, out, rules, room),
            (Timer::Rules, _) => rules.on_timer(rooms, out, slot),
            _ => debug_assert!(false, "a timer outlived its owner"),
        }
    }
}
