//! The bytes of a checkpoint, which carries a relay across a restart. `relay/checkpoint.rs` says what
//! is in one.
//!
//! | File | Its job |
//! |---|---|
//! | `chunks` | The header and the checksums, which are checked before anything is parsed. |
//! | `values` | How each plain type is written, the same on every machine. |

pub(crate) mod chunks;
mod values;

use core::fmt;

/// Where [`Rules::save`](crate::rules::Rules::save) writes.
pub struct Writer<'w>(pub(crate) &'w mut dyn FnMut(&[u8]));

/// Gives back what a [`Writer`] was given, in the same order.
pub struct Reader<'r>(pub(crate) &'r mut dyn FnMut(&mut [u8]) -> Result<(), Unreadable>);

/// The data is not what its reader expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unreadable;

/// A value that can be saved: a number, a `bool`, a `Duration`, a `Position`, an id, or an `Option`
/// of one. Implement it for a type of your own by writing its fields.
pub trait Saveable: Sized {
    /// Writes the value.
    fn write(&self, data: &mut Writer);

    /// Reads what [`write`](Self::write) wrote.
    fn read(data: &mut Reader) -> Result<Self, Unreadable>;
}

impl Writer<'_> {
    /// Writes one value.
    pub fn write(&mut self, value: &impl Saveable) {
        value.write(self);
    }

    /// Writes bytes, but not their length.
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        (self.0)(bytes);
    }
}

impl Reader<'_> {
    /// Reads one value.
    pub fn read<T: Saveable>(&mut self) -> Result<T, Unreadable> {
        T::read(self)
    }

    /// Fills all of `bytes`.
    pub fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Unreadable> {
        (self.0)(bytes)
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("The saved data cannot be read.")
    }
}

impl core::error::Error for Unreadable {}

/// Why the relay's own part of a checkpoint cannot be restored.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Damaged,
    /// The limit that it does not fit.
    Players,
    Pool,
    Backlog,
}

impl From<Unreadable> for Fault {
    fn from(_: Unreadable) -> Self {
        Self::Damaged
    }
}

/// Refuses what no relay could have written, since the core's own code relies on that.
pub(crate) fn require(holds: bool) -> Result<(), Unreadable> {
    if holds { Ok(()) } else { Err(Unreadable) }
}

/// Implements [`Saveable`] for a struct, by writing the fields in this order. Those after `except` are read
/// as their defaults. Every field must be named, so a new one cannot be forgotten.
///
/// Changing a list changes the format, and needs a new [`chunks::VERSION`].
macro_rules! fields {
    ($name:ty: $($kept:ident),+ $(; except $($left:ident),+)?) => {
        const _: () = {
            use $crate::wire::checkpoint::{Saveable, Reader, Unreadable, Writer};

            impl Saveable for $name {
                fn write(&self, data: &mut Writer) {
                    $(data.write(&self.$kept);)+
                }

                fn read(data: &mut Reader) -> Result<Self, Unreadable> {
                    Ok(Self { $($kept: data.read()?,)+ $($($left: Default::default(),)+)? })
                }
            }
        };
    };
}
pub(crate) use fields;
