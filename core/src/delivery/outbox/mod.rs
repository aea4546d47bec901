//! What one connection has yet to be sent: a queue of references for its stream, another for its
//! datagrams, and one for what comes later.

mod datagrams;
mod entry;
mod later;

use super::items::{Item, ItemQueue, KeyRange};
use crate::memory::{BLOCK_BYTES, Buffer, Exhausted, Pool, WordQueue};
use crate::wire::datagram::Marks;
use crate::wire::websocket;
pub(super) use entry::Entry;
pub(crate) use entry::Reliability;
pub(crate) use later::Lookup;

#[derive(Default)]
pub(super) struct Outbox {
    /// A message that the socket has taken part of, and how much. It must go out whole and unchanged.
    started: Option<((Reliability, Buffer), usize)>,
    stream_queue: WordQueue,
    datagram_queue: WordQueue,
    datagram_bytes: usize,
    /// What one datagram of its path can carry.
    pub max_datagram_frames_bytes: u16,
    /// The keys that are being sent, and all that comes after them and after the stream's queue.
    keys: Option<KeyRange>,
    later: ItemQueue,
    /// How far the stream has come. It is counted only if the connection has a path for datagrams.
    pub marks: Option<Marks>,
    /// A page's body, which follows the stream's queue. It is the platform's memory, not the pool's.
    pub page: &'static [u8],
    backlog_bytes: usize,
    pub is_websocket: bool,
}

impl Outbox {
    pub fn is_stream_empty(&self) -> bool {
        self.started.is_none() && self.stream_queue.is_empty() && self.page.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.is_stream_empty() && !self.has_later()
    }

    /// The pool memory of the waiting messages, shared or not.
    #[inline(always)]
    pub fn backlog_bytes(&self) -> usize {
        self.backlog_bytes + self.later.bytes()
    }

    /// The most that emptying the outbox could free. An entry can be all that keeps a deleted key's slot.
    pub fn weight(&self, pool: &Pool) -> usize {
        let started = self.started.map_or(0, |((_, message), _)| pool.footprint(message));
        let words = self.stream_queue.len() + self.datagram_queue.len() + self.later.word_count();
        started + self.backlog_bytes().max(words * BLOCK_BYTES)
    }

    /// The memory that the counted messages would take in a history.
    pub fn packed_bytes(&self, pool: &Pool) -> usize {
        let packed = self.counted(pool).map(|message| Item::packed_bytes(pool, message));
        packed.sum::<usize>() + self.later.bytes()
    }

    /// Queues an item behind all the others, with a reference of its own.
    pub fn push(&mut self, pool: &mut Pool, item: &Item) -> Result<(), Exhausted> {
        match *item {
            Item::Entry(entry) if !self.has_later() => self.push_to_stream(pool, entry),
            Item::Entry(entry) => self.later.push(pool, item).map(|()| pool.retain(entry.buffer())),
            _ => {
                self.move_datagrams_to_stream(pool);
                self.later.push(pool, item)
            }
        }
    }

    #[inline(always)]
    pub fn push_to_stream(&mut self, pool: &mut Pool, entry: Entry) -> Result<(), Exhausted> {
        self.stream_queue.push(pool, entry.to_bits())?;
        pool.retain(entry.buffer());
        self.backlog_bytes += entry.backlog_bytes(pool);
        Ok(())
    }

    /// Copies as many whole messages as fit, or part of the first if not even that does.
    pub fn copy_to(&self, pool: &Pool, out: &mut [u8]) -> usize {
        let mut filled =
            self.started.map_or(0, |(first, sent)| self.copy_part(pool, first, sent, out));
        for run in self.stream_queue.runs(pool) {
            for &word in run {
                let entry = Entry::from_bits(u32::from_ne_bytes(word));
                let Some(next @ (reliability, message)) =
                    entry.and_then(|entry| entry.message(pool))
                else {
                    continue;
                };
                if filled + self.wire_len(pool, next) > out.len() {
                    return if filled > 0 { filled } else { self.copy_part(pool, next, 0, out) };
                }
                if self.wraps(reliability) {
                    filled +=
                        copy(&websocket::binary_header(pool.len(message)), &mut out[filled..]);
                }
                filled += pool.read_whole(message, &mut out[filled..]);
            }
        }
        filled + copy(self.page, &mut out[filled..])
    }

    /// Forgets the first `count` bytes, and gives `keep` a reference to each counted message that
    /// they begin.
    pub fn advance(
        &mut self,
        pool: &mut Pool,
        mut count: usize,
        mut keep: impl FnMut(&mut Pool, Buffer),
    ) {
        if let Some((first, sent)) = self.started.take() {
            let Some(rest) = (sent + count).checked_sub(self.wire_len(pool, first)) else {
                return self.started = Some((first, sent + count));
            };
            count = rest;
            pool.release(first.1);
        }
        let mut entries = core::mem::take(&mut self.stream_queue);
        entries.pop_while(pool, |pool, bits| {
            let Some(entry) = Entry::from_bits(bits) else {
                return true;
            };
            // A key that has not begun to go out stays open to newer values.
            if count == 0 && entry.message(pool).is_some() {
                return false;
            }
            if let Some(next) = self.take(pool, entry) {
                let len = self.wire_len(pool, next);
                if count < len {
                    pool.retain(next.1);
                    self.started = Some((next, count));
                }
                count = count.saturating_sub(len);
                match next {
                    (Reliability::Counted, message) => keep(pool, message),
                    (_, message) => pool.release(message),
                }
            }
            true
        });
        self.stream_queue = entries;
        self.page = &self.page[count..];
    }

    /// Drops what has not begun to go out, up to the next counted message, and gives that.
    pub fn pop_counted(&mut self, pool: &mut Pool) -> Option<Item> {
        (self.keys, self.page) = (None, &[]);
        loop {
            let entry = self.stream_queue.pop(pool).and_then(Entry::from_bits);
            self.backlog_bytes -= entry.map_or(0, |entry| entry.backlog_bytes(pool));
            match entry.map(Item::Entry).or_else(|| self.later.pop(pool))? {
                item if item.is_counted() => return Some(item),
                item => item.release(pool),
            }
        }
    }

    /// Drops all that has not begun to go out.
    pub fn truncate(&mut self, pool: &mut Pool) {
        while let Some(item) = self.pop_counted(pool) {
            item.release(pool);
        }
    }

    /// Visits each counted message that has not begun to go out, and leaves the outbox as it is.
    pub fn for_each_counted(&self, pool: &mut Pool, visit: &mut dyn FnMut(&mut Pool, Item)) {
        let mut visit = |pool: &mut Pool, item: Item| {
            if item.is_counted() {
                visit(pool, item);
            }
        };
        let mut words = self.stream_queue.cursor();
        while let Some(entry) = words.next(pool).and_then(Entry::from_bits) {
            visit(pool, Item::Entry(entry));
        }
        self.later.for_each(pool, &mut visit);
    }

    pub fn clear(&mut self, pool: &mut Pool) {
        self.truncate(pool);
        if let Some(((_, message), _)) = self.started.take() {
            pool.release(message);
        }
    }

    #[cfg(feature = "audit")]
    pub fn audit(&self, audit: &mut crate::memory::Audit) {
        self.started.inspect(|((_, message), _)| audit.share(*message));
        for queue in [&self.stream_queue, &self.datagram_queue] {
            audit.own(queue.blocks());
            queue
                .iter(audit.pool)
                .filter_map(Entry::from_bits)
                .for_each(|it| audit.share(it.buffer()));
        }
        self.later.audit(audit);
    }

    fn counted(&self, pool: &Pool) -> impl Iterator<Item = Buffer> {
        self.stream_queue.iter(pool).filter_map(|bits| match Entry::from_bits(bits)? {
            Entry::Message(Reliability::Counted, message) => Some(message),
            _ => None,
        })
    }

    /// Turns an entry that was taken off the stream's queue into a reference to its message.
    #[inline(always)]
    fn take(&mut self, pool: &mut Pool, entry: Entry) -> Option<(Reliability, Buffer)> {
        let next = entry.message(pool);
        if let Entry::Message(_, message) = entry {
            self.backlog_bytes -= pool.footprint(message);
        } else {
            next.inspect(|&(_, value)| pool.retain(value));
            self.discard(pool, entry);
        }
        let (reliability, message) = next?;
        if let Some(marks) = self.marks.as_mut().filter(|_| reliability != Reliability::Raw) {
            marks.count(pool.first_byte(message));
        }
        next
    }

    fn discard(&mut self, pool: &mut Pool, entry: Entry) {
        self.backlog_bytes -= entry.backlog_bytes(pool);
        entry.release(pool);
    }

    fn wraps(&self, reliability: Reliability) -> bool {
        self.is_websocket && reliability != Reliability::Raw
    }

    #[inline(always)]
    fn wire_len(&self, pool: &Pool, (reliability, message): (Reliability, Buffer)) -> usize {
        let len = pool.len(message);
        len + if self.wraps(reliability) { websocket::binary_header(len).len() } else { 0 }
    }

    /// Copies a message, less its first `skip` bytes, as far as it fits.
    fn copy_part(
        &self,
        pool: &Pool,
        part: (Reliability, Buffer),
        skip: usize,
        out: &mut [u8],
    ) -> usize {
        let header = websocket::binary_header(pool.len(part.1));
        let header = if self.wraps(part.0) { &header[..] } else { &[] };
        let filled = copy(header.get(skip..).unwrap_or_default(), out);
        filled + pool.read(part.1, skip.saturating_sub(header.len()), &mut out[filled..])
    }
}

fn copy(from: &[u8], to: &mut [u8]) -> usize {
    let count = from.len().min(to.len());
    to[..count].copy_from_slice(&from[..count]);
    count
}
