use std::io::Write;
use std::net::{SocketAddr, TcpStream};

use roomlet_sim::classic::{Game, Heard};

use super::{dial, read_some};

/// A classic player on a real socket. Its [`Game`] checks every frame that it reads.
pub struct Player {
    pub stream: TcpStream,
    pub game: Game,
}

impl Player {
    /// Connects, and reads nothing yet.
    pub fn dial(address: SocketAddr) -> Self {
        Self { stream: dial(address), game: Game::default() }
    }

    /// Connects, and gets an id.
    pub fn connect(address: SocketAddr) -> Self {
        let mut player = Self::dial(address);
        assert_eq!(player.hear(), Heard::Id);
        player
    }

    /// Sends both steps in one write, so that when the roster is back the player is ready too.
    pub fn join(address: SocketAddr, name: impl AsRef<[u8]>) -> Self {
        let mut player = Self::connect(address);
        let handshake = [player.game.cert(), player.game.ready(name.as_ref())].concat();
        player.send(&handshake);
        assert_eq!(player.hear(), Heard::Roster);
        player
    }

    pub fn id(&self) -> String {
        self.game.id.clone()
    }

    pub fn ask_for_roster(&mut self) {
        let cert = self.game.cert();
        self.send(&cert);
        assert_eq!(self.hear(), Heard::Roster);
    }

    pub fn say_ready(&mut self, name: &str) {
        let ready = self.game.ready(name.as_bytes());
        self.send(&ready);
    }

    pub fn send(&self, bytes: &[u8]) {
        (&self.stream).write_all(bytes).unwrap();
    }

    pub fn update(&self, bytes: &[u8]) {
        self.send(&self.game.update(bytes));
    }

    /// The next frame, or `None` at a clean end of the stream. A reset fails the test.
    #[track_caller]
    pub fn try_hear(&mut self) -> Option<Heard> {
        loop {
            if let Some(heard) = self.game.next_frame() {
                return Some(heard);
            }
            self.game.feed(&read_some(&self.stream)?);
        }
    }

    #[track_caller]
    pub fn hear(&mut self) -> Heard {
        self.try_hear().expect("the relay closed the connection")
    }

    #[track_caller]
    pub fn hear_until_closed(&mut self) -> Vec<Heard> {
        std::iter::from_fn(|| self.try_hear()).collect()
    }

    pub fn wait_for_mates(&mut self, count: usize) {
        while self.game.view.len() != count {
            self.hear();
        }
    }

    /// Checks that the very next thing that `other` hears is an update sent now.
    #[track_caller]
    pub fn assert_reaches(&self, other: &mut Player) {
        self.update(b"marker");
        assert_eq!(other.hear(), Heard::Update(self.id(), b"marker".into()));
    }
}
