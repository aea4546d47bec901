//! The ids of records. They lie below the parts, so that one part can name a record of another
//! without being able to touch it.

use crate::containers::table::{Handle, Id};
use crate::wire::checkpoint::{Reader, Saveable, Unreadable, Writer};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Handle);

        impl Id for $name {
            fn from_handle(handle: Handle) -> Self {
                Self(handle)
            }

            fn handle(self) -> Handle {
                self.0
            }
        }
    };
}

macro_rules! id_for_rules {
    ($name:ident, $doc:literal) => {
        id! {
            #[doc = $doc]
            ///
            /// An id never names a later one, and calls that name one which is gone do nothing or fail.
            $name
        }

        impl $name {
            /// A number below `Game::slot_count` that no other live one has, to index the game's own
            /// array by. Low ones are used first, and used again.
            pub fn slot(self) -> usize {
                self.0.slot()
            }
        }

        /// An id names the same one after a restart.
        impl Saveable for $name {
            fn write(&self, data: &mut Writer) {
                data.write(&self.0.to_bits());
            }

            fn read(data: &mut Reader) -> Result<Self, Unreadable> {
                Ok(Self(Handle::from_bits(data.read()?)))
            }
        }
    };
}

id_for_rules!(PlayerId, "A player, in whatever room, for as long as its session lasts.");
id_for_rules!(RoomId, "A room.");
id_for_rules!(TimerId, "A timer.");

id! {
    /// Names a connection, and no later one that takes its slot.
    ConnectionId
}

impl ConnectionId {
    /// A small number that no other live connection has, to index the platform's own table by.
    pub fn slot(self) -> usize {
        self.0.slot()
    }

    /// The id as a poller's token. The top bit is never set, so the platform has those tokens to itself.
    pub fn to_bits(self) -> u64 {
        self.0.to_bits()
    }

    /// The reverse of [`to_bits`](Self::to_bits).
    pub fn from_bits(bits: u64) -> Self {
        Self(Handle::from_bits(bits))
    }
}
