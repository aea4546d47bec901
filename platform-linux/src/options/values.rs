//! Counts, sizes, times and addresses, as people type them.

use std::ffi::OsString;
use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::Parser;
use roomlet_internal::address::{self, Range};
use roomlet_internal::bounds::MAX_TEXT_BYTES;
use roomlet_internal::origin::Pattern;

use crate::Error;

/// This is just under the most that Linux takes for a keepalive time.
const MAX_TIME: &str = "9h";

/// The text given for a flag.
pub(super) struct Value<'f> {
    flag: &'f str,
    typed: String,
}

impl<'f> Value<'f> {
    pub fn new(flag: &'f str, typed: OsString) -> Self {
        let typed = typed.to_string_lossy().trim().to_owned();
        Self { flag, typed }
    }

    pub fn count(&self, range: RangeInclusive<usize>) -> Result<usize, Error> {
        let count = quantity(&self.typed, |unit| unit.is_empty().then_some(1));
        count.filter(|count| range.contains(count)).ok_or_else(|| {
            self.expected(format_args!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub fn millis(&self, max: Duration) -> Result<Duration, Error> {
        let millis = quantity(&self.typed, |unit| matches!(unit, "" | "ms").then_some(1));
        let time = millis.map(|millis| Duration::from_millis(millis as u64));
        time.filter(|&time| time <= max).ok_or_else(|| {
            self.expected(format_args!("whole milliseconds from 0 to {}", max.as_millis() as u64))
        })
    }

    pub fn size(&self, min: usize, max: usize) -> Result<usize, Error> {
        let bytes = quantity(&self.typed, |unit| match unit {
            "" | "b" => Some(1),
            "k" | "kb" | "kib" => Some(1 << 10),
            "m" | "mb" | "mib" => Some(1 << 20),
            _ => None,
        });
        bytes.filter(|bytes| (min..=max).contains(bytes)).ok_or_else(|| {
            let (min, max) = (Size(min), Size(max));
            self.expected(format_args!("a size from {min} to {max}, such as 8MiB"))
        })
    }

    pub fn time(&self) -> Result<Duration, Error> {
        self.time_up_to(MAX_TIME)
    }

    /// `max` is written as a user would write it.
    pub fn time_up_to(&self, max: &str) -> Result<Duration, Error> {
        let seconds = |text| {
            quantity(text, |unit| match unit {
                "" | "s" => Some(1),
                "m" | "min" => Some(60),
                "h" => Some(3600),
                "d" => Some(24 * 3600),
                _ => None,
            })
        };
        seconds(&self.typed)
            .filter(|&typed| typed >= 1 && Some(typed) <= seconds(max))
            .map(|seconds| Duration::from_secs(seconds as u64))
            .ok_or_else(|| {
                self.expected(format_args!("a time from 1s to {max}, such as 30s or 2m"))
            })
    }

    /// A name that goes in a ticket.
    pub fn name(self) -> Result<String, Error> {
        if !(1..=MAX_TEXT_BYTES).contains(&self.typed.len()) {
            return Err(self.expected(format_args!("text of 1 to {MAX_TEXT_BYTES} bytes")));
        }
        Ok(self.typed)
    }

    pub fn range(&self) -> Result<Range, Error> {
        address::parse_range(&self.typed).ok_or_else(|| {
            self.expected(format_args!("an IP address or a range, such as 172.17.0.0/16"))
        })
    }

    pub fn origin(&self) -> Result<String, Error> {
        let mut text = self.typed.clone();
        let pattern = Pattern::parse(&mut text).filter(Pattern::is_plain);
        pattern.map(|pattern| pattern.to_string()).ok_or_else(|| {
            self.expected(format_args!(
                "one site in ASCII, such as https://example.com or https://*.example.com"
            ))
        })
    }

    pub fn address(&self, default: SocketAddr) -> Result<SocketAddr, Error> {
        address::parse_listen(&self.typed, default).ok_or_else(|| {
            self.expected(format_args!(
                "a port up to 65535, an IP address, or both, such as 127.0.0.1:{}",
                default.port()
            ))
        })
    }

    /// A domain name or an IP address, which may have been pasted as a URL.
    pub fn host(&self) -> Result<String, Error> {
        let text = self.typed.to_ascii_lowercase();
        let text = text.split_once("://").map_or(&*text, |(_, rest)| rest).trim_end_matches('/');
        let as_address = |text: &str| text.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        let name = text.strip_suffix(":443").unwrap_or(text);
        if let Some(address) = as_address(text).or_else(|| as_address(name)) {
            return Ok(address.to_canonical().to_string());
        }
        let name = name.strip_suffix('.').unwrap_or(name);
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let is_number = name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        if name.len() > 253 || is_number || !name.split('.').all(is_label) {
            return Err(self.expected(format_args!(
                "one domain name in ASCII (xn-- for other scripts) or one IP address, with no \
                 wildcard, port or path"
            )));
        }
        Ok(name.into())
    }

    pub fn https_url(self) -> Result<String, Error> {
        // These are the characters that RFC 3986 allows.
        let is_allowed =
            |c: char| c.is_ascii_alphanumeric() || "-._~:/?[]@!$&'()*+,;=%".contains(c);
        match self.typed.split_once("://") {
            Some((scheme, rest))
                if scheme.eq_ignore_ascii_case("https") && rest.chars().all(is_allowed) =>
            {
                Ok(format!("https://{rest}"))
            }
            _ => Err(self.expected(format_args!("an https:// address"))),
        }
    }

    fn expected(&self, what: fmt::Arguments) -> Error {
        Error::Usage(format!("{} must be {what}, not {:?}", self.flag, self.typed))
    }
}

/// A flag whose path was left out must not take the next flag for it.
pub(super) fn path(flag: &str, parser: &mut Parser) -> Result<PathBuf, Error> {
    let path = parser.value()?;
    if path.as_encoded_bytes().starts_with(b"--") {
        return Err(Error::Usage(format!("{flag} needs a path before the next flag")));
    }
    Ok(path.into())
}

/// A whole number, times the `scale` of the unit after it.
fn quantity(typed: &str, scale: fn(&str) -> Option<usize>) -> Option<usize> {
    let text = typed.to_ascii_lowercase();
    let unit = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let number: usize = text.strip_suffix(unit)?.parse().ok()?;
    number.checked_mul(scale(unit.trim_start())?)
}

/// Shows bytes in the largest unit that divides them.
pub(crate) struct Size(pub usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.trailing_zeros() {
            _ if self.0 == 0 => f.write_str("0"),
            20.. => write!(f, "{} MiB", self.0 >> 20),
            10.. => write!(f, "{} KiB", self.0 >> 10),
            _ => write!(f, "{} bytes", self.0),
        }
    }
}
