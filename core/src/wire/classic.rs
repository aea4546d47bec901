//! Frames of the classic protocol, as `docs/reference/classic.md` describes them.

use heapless::Vec;

use crate::reason::Reason;

pub(crate) const HEADER_BYTES: usize = 8;
pub(crate) const ID_BYTES: usize = 36;
const MAX_BODY_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 32;
/// The original game loses a frame that arrives in two reads, so a roster fits one TCP segment.
const MAX_ROSTER_BYTES: usize = 1199;

const RESPONSE_UUID: u32 = 2;
const GLOBAL_PLAYER_INFO: u32 = 3;
const SOME_ONE_JOIN: u32 = 4;
const SOME_ONE_QUIT: u32 = 5;
const GAME_UPDATE: u32 = 6;
const PLAYER_INFO_CERT: u32 = 7;
const CLIENT_READY: u32 = 8;

pub(crate) type Id = [u8; ID_BYTES];
/// Any frame that the relay writes about one player.
pub(crate) type Notice = Vec<u8, { HEADER_BYTES + ID_BYTES + MAX_NAME_BYTES }>;

/// A frame from a client.
pub(crate) enum Request<'f> {
    Roster,
    Ready { id: &'f Id, name: &'f [u8] },
    Update { id: &'f Id },
    Quit { id: &'f Id },
}

/// The length of the whole frame that a client's header starts.
pub(crate) fn frame_len(header: &[u8; HEADER_BYTES]) -> Result<usize, Reason> {
    let body_len = usize::from(u16::from_le_bytes([header[4], header[5]]));
    if !matches!(kind(header), SOME_ONE_QUIT..=CLIENT_READY) {
        Err(Reason::BadFrame)
    } else if body_len > MAX_BODY_BYTES {
        Err(Reason::TooLarge)
    } else {
        Ok(HEADER_BYTES + body_len)
    }
}

pub(crate) fn parse(frame: &[u8]) -> Result<Request<'_>, Reason> {
    let (header, body) = frame.split_first_chunk().ok_or(Reason::BadFrame)?;
    if kind(header) == PLAYER_INFO_CERT {
        return Ok(Request::Roster);
    }
    let (id, rest) = body.split_first_chunk().ok_or(Reason::ForgedId)?;
    match kind(header) {
        CLIENT_READY => Ok(Request::Ready { id, name: cut_name(rest) }),
        GAME_UPDATE => Ok(Request::Update { id }),
        SOME_ONE_QUIT => Ok(Request::Quit { id }),
        _ => Err(Reason::BadFrame),
    }
}

/// Turns a client's update into the one that its room-mates get.
pub(crate) fn rewrite_update(frame: &mut [u8]) {
    write_header(frame, GAME_UPDATE);
}

pub(crate) fn greeting(id: &Id) -> Notice {
    notice(RESPONSE_UUID, id, b"\0")
}

pub(crate) fn join(id: &Id, name: &[u8]) -> Notice {
    notice(SOME_ONE_JOIN, id, name)
}

pub(crate) fn quit(id: &Id) -> Notice {
    notice(SOME_ONE_QUIT, id, b"")
}

pub(crate) struct Roster(Vec<u8, MAX_ROSTER_BYTES>);

impl Roster {
    pub fn new() -> Self {
        Self(Vec::from_array([0; HEADER_BYTES]))
    }

    /// Adds a player, or returns false if the frame is full.
    pub fn add(&mut self, id: &Id, name: &[u8]) -> bool {
        let separator: &[u8] = if self.0.len() > HEADER_BYTES { b"@" } else { b"" };
        let fits = self.0.len() + separator.len() + id.len() + name.len() <= MAX_ROSTER_BYTES;
        if fits {
            self.0.extend(separator.iter().chain(id).chain(name).copied());
        }
        fits
    }

    pub fn finish(&mut self) -> &[u8] {
        write_header(&mut self.0, GLOBAL_PLAYER_INFO);
        &self.0
    }
}

fn kind(header: &[u8; HEADER_BYTES]) -> u32 {
    u32::from_le_bytes([header[0], header[1], header[2], header[3]])
}

/// `@` would split a roster entry, and NUL would end the game's string.
fn cut_name(sent: &[u8]) -> &[u8] {
    let kept = sent.iter().take(MAX_NAME_BYTES).take_while(|byte| !matches!(byte, b'@' | 0));
    &sent[..kept.count()]
}

fn notice(kind: u32, id: &Id, rest: &[u8]) -> Notice {
    let mut frame: Notice = [0; HEADER_BYTES].iter().chain(id).chain(rest).copied().collect();
    write_header(&mut frame, kind);
    frame
}

/// Going out, the length counts the header too, and the game reads it and the padding as one i32.
fn write_header(frame: &mut [u8], kind: u32) {
    let len = frame.len() as u32;
    frame[..4].copy_from_slice(&kind.to_le_bytes());
    frame[4..HEADER_BYTES].copy_from_slice(&len.to_le_bytes());
}
