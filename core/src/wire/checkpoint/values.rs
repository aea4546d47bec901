//! How the plain types are written. Everything is made of whole numbers and bytes, and a whole number
//! of any size is LEB128: seven bits to a byte, the lowest first, with the top bit set if more follow.

use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use heapless::{LenType, Vec};

use super::{Reader, Saveable, Unreadable, Writer, fields};
use crate::wire::notice::Settings;
use crate::wire::operator::GameVersion;
use crate::wire::position::Position;
use crate::wire::request::Text;
use crate::wire::tokens::Code;

/// Every field comes here, so inlining these would add much code.
impl Saveable for u64 {
    #[inline(never)]
    fn write(&self, data: &mut Writer) {
        let mut rest = *self;
        while rest >= 0x80 {
            data.write_bytes(&[rest as u8 | 0x80]);
            rest >>= 7;
        }
        data.write_bytes(&[rest as u8]);
    }

    #[inline(never)]
    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        let (mut number, mut byte) = (0, [0]);
        for shift in (0..u64::BITS).step_by(7) {
            data.read_bytes(&mut byte)?;
            number |= u64::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 {
                return Ok(number);
            }
        }
        Err(Unreadable)
    }
}

/// Writes a type as another, to which `to` converts it. `from` gives `None` for a value that is no good.
macro_rules! written_as {
    ($($name:ty => $other:ty, $to:expr, $from:expr;)+) => {$(
        impl Saveable for $name {
            fn write(&self, data: &mut Writer) {
                let to: fn(Self) -> $other = $to;
                data.write(&to(*self));
            }

            fn read(data: &mut Reader) -> Result<Self, Unreadable> {
                let from: fn($other) -> Option<Self> = $from;
                from(data.read()?).ok_or(Unreadable)
            }
        }
    )+};
}

written_as! {
    u8 => u64, u64::from, |number| number.try_into().ok();
    u16 => u64, u64::from, |number| number.try_into().ok();
    u32 => u64, u64::from, |number| number.try_into().ok();
    usize => u64, |number| number as u64, |number| number.try_into().ok();
    bool => u64, u64::from, |number| (number <= 1).then_some(number == 1);
    i32 => u32, i32::cast_unsigned, |bits| Some(bits.cast_signed());
    i64 => u64, i64::cast_unsigned, |bits| Some(bits.cast_signed());
    f32 => u32, f32::to_bits, |bits| Some(f32::from_bits(bits));
    f64 => u64, f64::to_bits, |bits| Some(f64::from_bits(bits));
    u128 => (u64, u64), |bits| ((bits >> 64) as u64, bits as u64),
        |(high, low)| Some(u128::from(high) << 64 | u128::from(low));
    Duration => (u64, u32), |time| (time.as_secs(), time.subsec_nanos()),
        |(seconds, nanos)| (nanos < 1_000_000_000).then(|| Duration::new(seconds, nanos));
    Position => (f32, f32), |Position { x, y }| (x, y), |(x, y)| Position { x, y }.checked().ok();
}

impl<A: Saveable, B: Saveable> Saveable for (A, B) {
    fn write(&self, data: &mut Writer) {
        data.write(&self.0);
        data.write(&self.1);
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Ok((data.read()?, data.read()?))
    }
}

impl<T: Saveable> Saveable for Option<T> {
    fn write(&self, data: &mut Writer) {
        data.write(&self.is_some());
        self.iter().for_each(|value| data.write(value));
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        data.read::<bool>()?.then(|| data.read()).transpose()
    }
}

impl Writer<'_> {
    /// Writes bytes after their length.
    pub(crate) fn write_slice(&mut self, bytes: &[u8]) {
        self.write(&bytes.len());
        self.write_bytes(bytes);
    }
}

impl Reader<'_> {
    pub(crate) fn read_vec<const N: usize, L: LenType>(
        &mut self,
    ) -> Result<Vec<u8, N, L>, Unreadable> {
        let mut bytes = Vec::new();
        bytes.resize_default(self.read()?).map_err(|_| Unreadable)?;
        self.read_bytes(&mut bytes).map(|()| bytes)
    }
}

#[doc(hidden)]
impl Saveable for Text {
    fn write(&self, data: &mut Writer) {
        data.write_slice(self.as_bytes());
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Self::from_utf8(data.read_vec()?).map_err(|_| Unreadable)
    }
}

#[doc(hidden)]
impl Saveable for Code {
    fn write(&self, data: &mut Writer) {
        data.write_slice(self.as_bytes());
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        Self::parse(&data.read::<Text>()?).ok_or(Unreadable)
    }
}

#[doc(hidden)]
impl Saveable for SocketAddr {
    fn write(&self, data: &mut Writer) {
        match self.ip() {
            IpAddr::V4(address) => data.write_slice(&address.octets()),
            IpAddr::V6(address) => data.write_slice(&address.octets()),
        }
        data.write(&self.port());
    }

    fn read(data: &mut Reader) -> Result<Self, Unreadable> {
        let octets: Vec<u8, 16> = data.read_vec()?;
        let v4 = <[u8; 4]>::try_from(&octets[..]).map(IpAddr::from);
        let address = v4.or(<[u8; 16]>::try_from(&octets[..]).map(IpAddr::from));
        Ok((address.map_err(|_| Unreadable)?, data.read::<u16>()?).into())
    }
}

fields!(GameVersion: game, version);
fields!(Settings: max_players, max_spectators, private, locked, join_after_start, host_migration,
    host_grace_ms, cell_size, tick_rate, standing, dedicated, host_only, guarded);
