//! The outer layer of a checkpoint: the 8 bytes `roomlet\0`, the version in 4, and then chunks.
//!
//! A chunk is its length in 2 bytes, up to 1,024 bytes of data, and a checksum in 8. An empty chunk is
//! the last. The checksum is SipHash-1-3, with a key of zeros, of all the lengths and data so far. These
//! numbers are little-endian.

use core::hash::Hasher;

use siphasher::sip::SipHasher13;

use super::{Unreadable, require};

const MAGIC: [u8; 8] = *b"roomlet\0";
/// A relay must go on reading every earlier version.
pub(crate) const VERSION: u32 = 1;
const MAX_DATA_BYTES: usize = 1024;
const LEN_BYTES: usize = 2;
const SUM_BYTES: usize = 8;

type Chunk = [u8; LEN_BYTES + MAX_DATA_BYTES + SUM_BYTES];

pub(crate) struct ChunkWriter<'s> {
    sink: &'s mut dyn FnMut(&[u8]),
    sum: SipHasher13,
    chunk: Chunk,
    len: usize,
}

impl<'s> ChunkWriter<'s> {
    pub fn new(sink: &'s mut dyn FnMut(&[u8])) -> Self {
        sink(&MAGIC);
        sink(&VERSION.to_le_bytes());
        Self { sink, sum: SipHasher13::new(), chunk: [0; _], len: 0 }
    }

    pub fn write(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.len == MAX_DATA_BYTES {
                self.flush();
            }
            let (now, later) = bytes.split_at(bytes.len().min(MAX_DATA_BYTES - self.len));
            self.chunk[LEN_BYTES + self.len..][..now.len()].copy_from_slice(now);
            (self.len, bytes) = (self.len + now.len(), later);
        }
    }

    /// Something must have been written.
    pub fn finish(mut self) {
        self.flush();
        self.flush();
    }

    fn flush(&mut self) {
        let len = core::mem::take(&mut self.len);
        self.chunk[..LEN_BYTES].copy_from_slice(&(len as u16).to_le_bytes());
        let (summed, rest) = self.chunk.split_at_mut(LEN_BYTES + len);
        self.sum.write(summed);
        rest[..SUM_BYTES].copy_from_slice(&self.sum.finish().to_le_bytes());
        (self.sink)(&self.chunk[..LEN_BYTES + len + SUM_BYTES]);
    }
}

pub(crate) struct ChunkReader<'s> {
    source: &'s mut dyn FnMut(&mut [u8]) -> bool,
    sum: SipHasher13,
    chunk: Chunk,
    /// The part of the chunk that has not been read.
    unread: core::ops::Range<usize>,
    /// Whether the last chunk has come, or a bad one. Nothing is read after either.
    end: Option<Result<(), Unreadable>>,
}

impl<'s> ChunkReader<'s> {
    /// Reads the header, and returns the version too.
    pub fn new(source: &'s mut dyn FnMut(&mut [u8]) -> bool) -> Result<(Self, u32), Unreadable> {
        let (mut magic, mut version) = ([0; MAGIC.len()], [0; 4]);
        require(source(&mut magic) && magic == MAGIC && source(&mut version))?;
        let reader =
            Self { source, sum: SipHasher13::new(), chunk: [0; _], unread: 0..0, end: None };
        Ok((reader, u32::from_le_bytes(version)))
    }

    pub fn read(&mut self, mut bytes: &mut [u8]) -> Result<(), Unreadable> {
        while !bytes.is_empty() {
            require(self.has_data())?;
            let (now, later) = bytes.split_at_mut(bytes.len().min(self.unread.len()));
            now.copy_from_slice(&self.chunk[self.unread.start..][..now.len()]);
            (self.unread.start, bytes) = (self.unread.start + now.len(), later);
        }
        Ok(())
    }

    /// Checks all the chunks that are left. Returns whether all their data had been read.
    pub fn finish(mut self) -> Result<bool, Unreadable> {
        let was_all_read = !self.has_data();
        while self.has_data() {
            self.unread = 0..0;
        }
        self.end.unwrap_or(Ok(())).map(|()| was_all_read)
    }

    fn has_data(&mut self) -> bool {
        if self.unread.is_empty() && self.end.is_none() {
            match self.next_chunk() {
                Ok(len @ 1..) => self.unread = LEN_BYTES..LEN_BYTES + len,
                last => self.end = Some(last.map(drop)),
            }
        }
        !self.unread.is_empty()
    }

    fn next_chunk(&mut self) -> Result<usize, Unreadable> {
        require((self.source)(&mut self.chunk[..LEN_BYTES]))?;
        let len = usize::from(u16::from_le_bytes([self.chunk[0], self.chunk[1]]));
        require(len <= MAX_DATA_BYTES)?;
        require((self.source)(&mut self.chunk[LEN_BYTES..][..len + SUM_BYTES]))?;
        let (summed, rest) = self.chunk.split_at(LEN_BYTES + len);
        self.sum.write(summed);
        require(rest[..SUM_BYTES] == self.sum.finish().to_le_bytes()).map(|()| len)
    }
}
