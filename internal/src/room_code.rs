//! The codes by which players find rooms.

use core::fmt::{self, Write};

use heapless::Vec;

/// With no digits nothing looks alike, and with no vowels no code is a word.
const ALPHABET: &[u8; 19] = b"BCDFGHJKMNPQRSTVWXZ";
/// Six letters make 47 million codes.
const CODE_LETTERS: usize = 6;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code([u8; CODE_LETTERS]);

impl Code {
    pub fn from_random(mut random: u64) -> Self {
        Self(core::array::from_fn(|_| {
            let letter = ALPHABET[(random % ALPHABET.len() as u64) as usize];
            random /= ALPHABET.len() as u64;
            letter
        }))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_well_formed(&self) -> bool {
        self.0.iter().all(|letter| ALPHABET.contains(letter))
    }

    /// Reads a code in any letter case, with any spaces and hyphens.
    ///
    /// This is the form that tells a code from a name in a ticket. It must not widen, or the
    /// tickets for a room named `@BCDFGH` would stop working.
    pub fn parse(text: &str) -> Option<Self> {
        let is_plain = normalize(text.chars()).all(|letter| letter.is_ascii_alphanumeric());
        Self::from_pasted(text).filter(|_| is_plain)
    }

    /// Reads a code that a player typed or pasted. Chat apps and word processors add all kinds of
    /// marks, so only Latin letters and digits count.
    pub fn from_pasted(text: &str) -> Option<Self> {
        let mut letters = Vec::<u8, CODE_LETTERS>::new();
        for letter in text.chars().map(unstyled).filter(char::is_ascii_alphanumeric) {
            letters.push((letter as u8).to_ascii_uppercase()).ok()?;
        }
        letters.into_array().ok().map(Self)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&letter| f.write_char(letter.into()))
    }
}

/// Drops the spaces and hyphens from a typed code, and puts it in upper case.
pub fn normalize(typed: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let letters = typed.filter(|&letter| !letter.is_whitespace() && letter != '-');
    letters.map(|letter| letter.to_ascii_uppercase())
}

/// Returns the ASCII for a full-width character, or for a bold, italic or circled letter.
fn unstyled(character: char) -> char {
    let after = |first: char| u32::from(character) - u32::from(first);
    // Unicode has these styles as whole alphabets, one after another.
    let letter = |first| char::from(b'A' + (after(first) % 26) as u8);
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from(b'!' + after('\u{ff01}') as u8),
        '\u{24b6}'..='\u{24e9}' => letter('\u{24b6}'),
        '\u{1d400}'..='\u{1d6a3}' => letter('\u{1d400}'),
        _ => character,
    }
}
