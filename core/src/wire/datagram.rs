//! A datagram: a header and frames, with the protection that its kind of path needs.

use aes::Aes128;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use chacha20::rand_core::Rng;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::native::{self, Kind};

/// The most bytes that a datagram has. Any path on the internet carries this much in one piece.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
pub(crate) const HEADER_BYTES: usize = 20;
const MAC_BYTES: usize = 12;
const IV_BYTES: usize = 16;
pub(crate) const HAS_CIPHER: bool = cfg!(feature = "encrypted-udp");

pub(crate) type Key = [u8; 16];

/// The kinds of path that a client can ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathKind {
    Udp,
    EncryptedUdp,
    WebTransport,
}

impl PathKind {
    /// The name of its field in a `hello` and a `welcome`.
    pub fn field(self) -> &'static str {
        match self {
            Self::Udp => "udp",
            Self::EncryptedUdp => "encryptedUdp",
            Self::WebTransport => "webTransport",
        }
    }

    /// The most bytes of frames in one datagram.
    pub fn max_frames_bytes(self) -> u16 {
        match self {
            Self::Udp => (MAX_DATAGRAM_BYTES - HEADER_BYTES - MAC_BYTES) as u16,
            // Some browsers take only 1,024 bytes. One size for both keeps a game alike on both.
            Self::EncryptedUdp | Self::WebTransport => 1000,
        }
    }
}

/// The secrets of one path. They are sent in the `welcome`, so they are only as secret as its stream.
#[derive(Clone, Copy)]
pub(crate) struct Keys {
    pub kind: PathKind,
    /// It makes the MAC. On WebTransport, which needs none, a client shows it once to claim the path.
    pub key: Key,
    cipher_key: Key,
}

/// Counts the frames that a datagram must not overtake, in one direction of a connection's stream.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    barriers: u32,
    states: u32,
}

impl Marks {
    /// Counts a frame of the stream, by its first byte.
    pub fn count(&mut self, kind: u8) {
        if is_barrier(kind) {
            self.barriers = self.barriers.wrapping_add(1);
        } else if kind == Kind::State as u8 || kind == Kind::DeleteState as u8 {
            self.states = self.states.wrapping_add(1);
        }
    }
}

pub(crate) fn is_barrier(kind: u8) -> bool {
    kind == Kind::Control as u8 || kind == Kind::Unreliable as u8
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// A client names its connection here. The relay writes zero, so that its own datagrams cannot
    /// be sent back to it.
    pub id: u32,
    pub counter: u32,
    /// The last counter that the sender has had from the other side.
    pub heard: u32,
    pub marks: Marks,
}

impl Header {
    /// Reads a header that has yet to be verified.
    pub fn parse(datagram: &[u8]) -> Option<Self> {
        let (words, _) = datagram.as_chunks();
        let [id, counter, heard, barriers, states] = words.first_chunk()?.map(u32::from_le_bytes);
        Some(Self { id, counter, heard, marks: Marks { barriers, states } })
    }

    fn write(self, datagram: &mut [u8]) {
        let words = [self.id, self.counter, self.heard, self.marks.barriers, self.marks.states];
        datagram[..HEADER_BYTES].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    }
}

impl Keys {
    pub fn new(kind: PathKind, random: &mut impl Rng) -> Self {
        let key = random_block(random);
        let cipher_key =
            if kind == PathKind::EncryptedUdp { random_block(random) } else { [0; 16] };
        Self { kind, key, cipher_key }
    }

    pub fn cipher_key(&self) -> Option<Key> {
        (HAS_CIPHER && self.kind == PathKind::EncryptedUdp).then_some(self.cipher_key)
    }

    /// Finishes a datagram that has `len` bytes of frames after the space for its header. Returns its
    /// whole length.
    pub fn seal(
        &self,
        header: Header,
        datagram: &mut [u8; MAX_DATAGRAM_BYTES],
        mut len: usize,
        random: &mut impl Rng,
    ) -> usize {
        header.write(datagram);
        if let Some(key) = self.cipher_key().filter(|_| len > 0) {
            len = encrypt(key, random_block(random), &mut datagram[HEADER_BYTES..], len);
        }
        if self.kind == PathKind::WebTransport {
            return HEADER_BYTES + len;
        }
        let (signed, rest) = datagram.split_at_mut(HEADER_BYTES + len);
        rest[..MAC_BYTES].copy_from_slice(&self.mac(signed).finalize().as_bytes()[..MAC_BYTES]);
        signed.len() + MAC_BYTES
    }

    /// The frames of a datagram, if it was made with these keys.
    pub fn open<'d>(&self, datagram: &'d mut [u8]) -> Option<&'d mut [u8]> {
        if datagram.len() > MAX_DATAGRAM_BYTES {
            return None;
        } else if self.kind == PathKind::WebTransport {
            return datagram.get_mut(HEADER_BYTES..);
        }
        let (signed, tag) = datagram.split_last_chunk_mut::<MAC_BYTES>()?;
        self.mac(signed).verify_truncated_left(tag).ok()?;
        let body = signed.get_mut(HEADER_BYTES..)?;
        match self.cipher_key() {
            Some(key) if !body.is_empty() => decrypt(key, body),
            _ => Some(body),
        }
    }

    fn mac(&self, signed: &[u8]) -> Hmac<Sha256> {
        let mac = Hmac::new_from_slice(&self.key).expect("HMAC takes a key of any length");
        mac.chain_update(signed)
    }
}

/// The id and key with which a WebTransport session claims a path.
pub(crate) fn parse_claim(datagram: &[u8]) -> Option<(u32, Key)> {
    let (id, key) = datagram.split_first_chunk()?;
    Some((u32::from_le_bytes(*id), key.try_into().ok()?))
}

/// Takes the first frame off `frames`, if it is whole and of a kind that a datagram may carry.
pub(crate) fn next_frame<'d>(frames: &mut &'d mut [u8]) -> Option<(native::Header, &'d mut [u8])> {
    let first = frames.first_chunk()?;
    let (header, len) = (native::Header::parse(first).ok()?, native::frame_len(first).ok()?);
    let frame = frames.split_off_mut(..len)?;
    let may_be_lost = matches!(header.kind, Kind::Unreliable | Kind::State);
    (may_be_lost && header.private_to().is_none()).then_some((header, frame))
}

fn random_block(random: &mut impl Rng) -> [u8; 16] {
    let mut block = [0; 16];
    random.fill_bytes(&mut block);
    block
}

/// Replaces the first `len` bytes of `body` with `iv` and their ciphertext, and returns the new length.
/// The mode is CBC, since Godot has no other that is safe. The MAC covers the result.
fn encrypt(key: Key, iv: [u8; IV_BYTES], body: &mut [u8], len: usize) -> usize {
    body.copy_within(..len, IV_BYTES);
    body[..IV_BYTES].copy_from_slice(&iv);
    let cipher = cbc::Encryptor::<Aes128>::new(&key.into(), &iv.into());
    let padded = cipher.encrypt_padded::<Pkcs7>(&mut body[IV_BYTES..], len);
    IV_BYTES + padded.map_or(0, <[u8]>::len)
}

fn decrypt(key: Key, body: &mut [u8]) -> Option<&mut [u8]> {
    let (iv, text) = body.split_first_chunk_mut::<IV_BYTES>()?;
    let cipher = cbc::Decryptor::<Aes128>::new(&key.into(), &(*iv).into());
    let len = cipher.decrypt_padded::<Pkcs7>(text).ok()?.len();
    text.get_mut(..len)
}
