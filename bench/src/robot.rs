//! One player: a link, a dialect, and what it has heard.

use anyhow::Result;

use crate::dialect::{Dialect, Ear};
use crate::link::Link;
use crate::tally::{Inbox, Tally};

pub struct Robot {
    pub link: Link,
    pub dialect: Box<dyn Dialect>,
    pub inbox: Inbox,
    pub updates_sent: u32,
    /// The start of a message whose end has not come.
    unparsed: Vec<u8>,
    /// What the socket has not taken. A robot never waits for the server.
    unsent: Vec<u8>,
}

impl Robot {
    pub fn new(link: Link, dialect: Box<dyn Dialect>, inbox: Inbox) -> Self {
        Self { link, dialect, inbox, updates_sent: 0, unparsed: Vec::new(), unsent: Vec::new() }
    }

    pub fn say(&mut self, what: impl FnOnce(&mut dyn Dialect, &mut Vec<u8>)) -> Result<()> {
        what(self.dialect.as_mut(), &mut self.unsent);
        self.flush()
    }

    /// `buffer` is shared by all robots, so that it stays in the cache.
    pub fn read(&mut self, buffer: &mut Vec<u8>, tally: &mut Tally) -> Result<()> {
        let kept = self.unparsed.len();
        anyhow::ensure!(kept < buffer.len() / 2, "the server speaks another protocol");
        buffer[..kept].copy_from_slice(&self.unparsed);
        let end = kept + self.link.read(buffer, kept)?;
        let ear = &mut Ear(&mut self.inbox, tally);
        let parsed = self.dialect.parse(&buffer[..end], ear, &mut self.unsent)?;
        self.unparsed.clear();
        self.unparsed.extend(&buffer[parsed..end]);
        self.flush()
    }

    pub fn go_offline(&mut self) {
        self.unparsed.clear();
        self.unsent.clear();
        self.dialect.go_offline();
    }

    pub fn read_datagrams(&mut self, tally: &mut Tally) -> Result<()> {
        self.dialect.read_datagrams(&mut Ear(&mut self.inbox, tally))
    }

    fn flush(&mut self) -> Result<()> {
        if self.unsent.is_empty() { Ok(()) } else { self.link.write(&mut self.unsent) }
    }
}
