//! The file in `--data` that carries a relay across a restart. Writing and reading it allocate nothing.

use std::ffi::CStr;
use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use roomlet_core::rules::Rules;
use roomlet_core::{Relay, RestoreError};
use rustix::fs::{self, Access, AtFlags, FlockOperation, Mode, OFlags};
use rustix::io::Errno;

use crate::options::Size;
use crate::{Error, setup};

const NAME: &str = "rooms.checkpoint";
const DRAFT: &CStr = c"rooms.checkpoint.new";
const LOCK: &CStr = c"rooms.lock";
/// The relay that has just been told to stop may still be writing.
const LOCK_TIME: Duration = Duration::from_secs(5);

pub(crate) struct CheckpointFile {
    pub path: PathBuf,
    folder: OwnedFd,
    /// Two relays in one folder would take each other's players.
    _lock: OwnedFd,
}

impl CheckpointFile {
    /// Fails unless the folder can be written, since at the stop it is too late to say so.
    pub fn open(data: &Path) -> Result<Self, Error> {
        let (folder, lock) = lock_folder(data).map_err(|error| {
            Error::Failed(match error.kind() {
                ErrorKind::WouldBlock => {
                    format!("another relay keeps its rooms in {data:?}; give each its own --data")
                }
                _ => format!(
                    "cannot keep rooms in {data:?}: {error}; \
                     with --data, name a folder that this user can write, as well as the files in it"
                ),
            })
        })?;
        Ok(Self { path: data.join(NAME), folder, _lock: lock })
    }

    /// A file that this run leaves alone would bring old bans and rooms back to a later one.
    pub fn warn_if_left(data: &Path) {
        let path = data.join(NAME);
        if path.exists() {
            log::warn!(
                "{path:?} has the rooms and bans of an earlier run; \
                 start with --keep-rooms to restore them, or delete it"
            );
        }
    }

    /// How long ago it was written, by the system's date.
    pub fn age(&self) -> Duration {
        let written = self.path.metadata().and_then(|it| it.modified());
        written.ok().and_then(|at| at.elapsed().ok()).unwrap_or_default()
    }

    /// Writes the file whole or not at all. Returns false if the relay cannot be saved.
    pub fn write(&self, relay: &mut Relay) -> Result<bool, Errno> {
        let outcome = self.write_draft(relay).and_then(|is_saved| {
            is_saved.then(|| fs::renameat(&self.folder, DRAFT, &self.folder, NAME)).transpose()
        });
        let _ = fs::unlinkat(&self.folder, DRAFT, AtFlags::empty());
        // The file is there even if this fails, and so the relay must not play on.
        let _ = fs::fsync(&self.folder);
        outcome.map(|renamed| renamed.is_some())
    }

    fn write_draft(&self, relay: &mut Relay) -> Result<bool, Errno> {
        // A new file is made each time, so that it has no other owner, mode or reader.
        let _ = fs::unlinkat(&self.folder, DRAFT, AtFlags::empty());
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(fs::openat(&self.folder, DRAFT, flags, Mode::RUSR | Mode::WUSR)?);
        let mut outcome = Ok(());
        let is_saved = relay.save(&mut |bytes| {
            if outcome.is_ok() {
                outcome = file.write_all(bytes);
            }
        });
        outcome.map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))?;
        fs::fsync(file).map(|()| is_saved)
    }

    /// Tries the file on a relay that is then thrown away. Returns whether there is one to restore.
    pub fn check(&self, trial: Relay) -> Result<bool, Error> {
        if !self.path.try_exists().map_err(|error| self.cannot("read", error))? {
            return Ok(false);
        }
        match self.read(trial, None)? {
            // The Rules come later, and are tried then.
            Ok(_) | Err(RestoreError::Rules) => Ok(true),
            Err(fault @ (RestoreError::Damaged | RestoreError::Newer)) => {
                let aside = format!("{NAME}.set-aside-{}", setup::wall_clock().as_millis() as u64);
                let moved = fs::renameat(&self.folder, NAME, &self.folder, &aside);
                moved.map_err(|errno| self.cannot("set aside", errno.into()))?;
                let path = &self.path;
                log::warn!(
                    "starting with no rooms: {path:?} cannot be used, since {fault}; it is now {aside}"
                );
                Ok(false)
            }
            Err(fault) => Err(self.refusal(fault)),
        }
    }

    /// Restores a relay, and deletes the file for good. Read twice, it would repeat events.
    pub fn take<'a>(
        &self,
        relay: Relay<'a>,
        rules: Option<&'a mut (dyn Rules + Send)>,
    ) -> Result<Relay<'a>, Error> {
        let relay = self.read(relay, rules)?.map_err(|fault| self.refusal(fault))?;
        let deleted = fs::unlinkat(&self.folder, NAME, AtFlags::empty());
        deleted.map_err(|errno| self.cannot("delete", errno.into()))?;
        // Some file systems cannot sync a folder.
        let _ = fs::fsync(&self.folder);
        Ok(relay)
    }

    fn read<'a>(
        &self,
        relay: Relay<'a>,
        rules: Option<&'a mut (dyn Rules + Send)>,
    ) -> Result<Result<Relay<'a>, RestoreError>, Error> {
        let file = fs::openat(&self.folder, NAME, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty());
        let mut file = File::from(file.map_err(|errno| self.cannot("read", errno.into()))?);
        let mut failure = None;
        let mut source = |bytes: &mut [u8]| {
            file.read_exact(bytes).map_err(|error| failure = Some(error)).is_ok()
        };
        let outcome = relay.restore(&mut source, rules);
        // A file that the disk cannot give now may be whole.
        match failure.filter(|error| error.kind() != ErrorKind::UnexpectedEof) {
            Some(error) => Err(self.cannot("read", error)),
            None => Ok(outcome),
        }
    }

    fn refusal(&self, fault: RestoreError) -> Error {
        let cure = match fault {
            RestoreError::MaxPlayers(count) => format!("--max-players {count}"),
            RestoreError::PoolBytes(bytes) => format!("--pool-size {}", as_typed(Size(bytes))),
            RestoreError::BacklogBytes(bytes) => {
                format!("--max-backlog {}", as_typed(Size(bytes)))
            }
            _ => "the program that wrote it".into(),
        };
        Error::Usage(format!(
            "cannot restore {:?}, since {fault}; start once with {cure}, or delete the file to lose its rooms and bans",
            self.path
        ))
    }

    fn cannot(&self, deed: &str, error: io::Error) -> Error {
        Error::Failed(format!("cannot {deed} {:?}: {error}", self.path))
    }
}

/// The size as one word that a flag takes.
fn as_typed(size: Size) -> String {
    size.to_string().trim_end_matches(" bytes").chars().filter(|&letter| letter != ' ').collect()
}

/// Makes the folder if it must, and returns it and its lock.
fn lock_folder(data: &Path) -> io::Result<(OwnedFd, OwnedFd)> {
    DirBuilder::new().recursive(true).mode(0o700).create(data)?;
    fs::access(data, Access::WRITE_OK)?;
    let folder =
        fs::open(data, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let flags = OFlags::RDWR | OFlags::CREATE | OFlags::CLOEXEC;
    let lock = fs::openat(&folder, LOCK, flags, Mode::RUSR | Mode::WUSR)?;
    let began = Instant::now();
    // Some file systems have no locks, and give another error.
    while let Err(errno @ Errno::WOULDBLOCK) =
        fs::flock(&lock, FlockOperation::NonBlockingLockExclusive)
    {
        if began.elapsed() > LOCK_TIME {
            return Err(errno.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok((folder, lock))
}
