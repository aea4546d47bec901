//! What the plain relay has in place of `tls/`: a type with no values, so that no socket has one.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::io::Result;

pub(crate) enum Tls {}

impl Tls {
    pub fn read(&mut self, _: BorrowedFd, _: &mut [u8]) -> Result<usize> {
        match *self {}
    }

    pub fn has_unread(&self) -> bool {
        match *self {}
    }

    pub fn take_work(&mut self) -> Option<Duration> {
        match *self {}
    }

    pub fn write(&mut self, _: BorrowedFd, _: &[u8]) -> Result<usize> {
        match *self {}
    }

    pub fn has_unsent(&self) -> bool {
        match *self {}
    }

    pub fn flush(&mut self, _: BorrowedFd) -> Result<()> {
        match *self {}
    }

    pub fn end_output(&mut self) {
        match *self {}
    }
}
