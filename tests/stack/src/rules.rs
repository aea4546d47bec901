//! Rules that call every method of `Game` that changes the relay, and the deepest that only looks.

use core::hint::black_box;
use core::time::Duration;

use roomlet_core::rules::{
    Game, Message, PlayerId, PrivateTo, RoomId, RoomSetup, Rules, To, Verdict,
};

pub struct CallsEverything;

/// One method is enough, since the measure lets any call of the Rules reach any of their methods.
impl Rules for CallsEverything {
    fn on_message(&mut self, game: &mut Game, room: RoomId, from: PlayerId, _: Message) -> Verdict {
        let (to, position, number) = black_box((To::Everyone, None, 0));
        let (bytes, text, time) = black_box((&[][..], "", Duration::ZERO));
        black_box(game.random());
        black_box(game.state(room, number, black_box(&mut [])));
        let _ = black_box(game.open_room(black_box(&RoomSetup::new(text, text))));
        let _ = black_box(game.send(room, to, number, bytes));
        let _ = black_box(game.send_unreliable(room, to, number, bytes));
        let _ = black_box(game.set_state(room, number, position, bytes));
        let _ = black_box(game.set_player_state(from, number, position, bytes));
        game.delete_state(room, number);
        let only = black_box(PrivateTo::Team(0));
        let _ = black_box(game.set_private_state(room, only, number, bytes));
        game.delete_private_state(room, only, number);
        let _ = black_box(game.set_team(from, black_box(0)));
        let _ = black_box(game.teleport(from, room));
        let _ = black_box(game.kick(from, text));
        let _ = black_box(game.close_room(room, text));
        let _ = black_box(game.refuse(format_args!("{text}")));
        let _ = black_box(game.after(time, 0));
        if let Ok(timer) = game.every(time, 0) {
            game.cancel(timer);
        }
        black_box(Verdict::Pass)
    }
}
