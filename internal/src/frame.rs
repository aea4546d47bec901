//! The layout of a native frame, which is the same in both directions.
//! See `docs/reference/protocol.md`.

pub const VERSION: u64 = 1;
pub const HEADER_BYTES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Session = 1,
    Control,
    Event,
    Unreliable,
    State,
    DeleteState,
    Ack,
    Ping,
    Pong,
    Record,
}

impl Kind {
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Self> {
        Some(match byte {
            1 => Self::Session,
            2 => Self::Control,
            3 => Self::Event,
            4 => Self::Unreliable,
            5 => Self::State,
            6 => Self::DeleteState,
            7 => Self::Ack,
            8 => Self::Ping,
            9 => Self::Pong,
            10 => Self::Record,
            _ => return None,
        })
    }
}

/// A header with nothing checked, because a relay refuses an unknown kind and a client skips it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawHeader {
    pub kind: u8,
    pub mode: u8,
    pub channel: u16,
    pub peer: u32,
    pub body_len: u32,
}

impl RawHeader {
    #[inline]
    pub fn from_bytes(bytes: &[u8; HEADER_BYTES]) -> Self {
        let [kind, mode, c0, c1, p0, p1, p2, p3, l0, l1, l2, l3] = *bytes;
        Self {
            kind,
            mode,
            channel: u16::from_le_bytes([c0, c1]),
            peer: u32::from_le_bytes([p0, p1, p2, p3]),
            body_len: u32::from_le_bytes([l0, l1, l2, l3]),
        }
    }

    #[inline]
    pub fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let [c0, c1] = self.channel.to_le_bytes();
        let [p0, p1, p2, p3] = self.peer.to_le_bytes();
        let [l0, l1, l2, l3] = self.body_len.to_le_bytes();
        [self.kind, self.mode, c0, c1, p0, p1, p2, p3, l0, l1, l2, l3]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_little_endian() {
        let bytes = [3, 2, 1, 2, 3, 0, 0, 4, 5, 6, 0, 0];
        let header =
            RawHeader { kind: 3, mode: 2, channel: 0x201, peer: 0x400_0003, body_len: 0x605 };
        assert_eq!((RawHeader::from_bytes(&bytes), header.to_bytes()), (header, bytes));
    }

    #[test]
    fn each_kind_is_read_from_the_byte_that_it_is_written_as() {
        for byte in 0..=u8::MAX {
            let expected = (1..=Kind::Record as u8).contains(&byte).then_some(byte);
            assert_eq!(Kind::from_byte(byte).map(|kind| kind as u8), expected);
        }
    }
}
