//! Argon2id on a few threads of its own, behind a short queue, so that a burst takes bounded
//! memory.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Code, Fatal, Result};
use crate::random;

/// Each thread takes 19 MiB while it hashes.
const MAX_THREADS: usize = 4;
/// A full queue is a few seconds of work. A login that finds it full gets `unavailable`.
const MAX_WAITING: usize = 128;
pub const MIN_CHARACTERS: usize = 8;
pub const MAX_BYTES: usize = 256;

type Job = Box<dyn FnOnce() + Send>;

pub struct Hasher {
    queue: SyncSender<Job>,
    /// A login with an unknown name is checked against this hash, so that it takes the usual time.
    decoy: String,
}

impl Hasher {
    pub fn start() -> Result<Self, Fatal> {
        let (queue, jobs) = sync_channel::<Job>(MAX_WAITING);
        let jobs = Arc::new(Mutex::new(jobs));
        // Hashing takes only half of the cores, since a relay may share the machine.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        for _ in 0..(cores / 2).clamp(1, MAX_THREADS) {
            let jobs = Arc::clone(&jobs);
            let next = move || jobs.lock().recv().ok();
            thread::spawn(move || std::iter::from_fn(next).for_each(|job| job()));
        }
        let decoy =
            hash(&random::secret()).ok_or(Fatal::Failed("cannot hash a password".into()))?;
        Ok(Self { queue, decoy })
    }

    pub async fn hash_new(&self, password: &str) -> Result<String> {
        let password = normalized(password)?;
        if password.chars().count() < MIN_CHARACTERS {
            return Err(Code::WeakPassword.into());
        }
        Ok(self.run(move || hash(&password)).await?.ok_or(Code::Unavailable)?)
    }

    pub async fn matches(&self, password: &str, stored: Option<&str>) -> Result<bool> {
        let (password, stored) = (normalized(password)?, stored.unwrap_or(&self.decoy).to_owned());
        self.run(move || {
            PasswordHash::new(&stored).is_ok_and(|stored| {
                Argon2::default().verify_password(password.as_bytes(), &stored).is_ok()
            })
        })
        .await
    }

    async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (done, result) = oneshot::channel();
        let job = Box::new(move || {
            if !done.is_closed() {
                let _ = done.send(work());
            }
        });
        self.queue.try_send(job).map_err(|_| Code::Unavailable)?;
        Ok(result.await.map_err(|_| Code::Unavailable)?)
    }
}

fn hash(password: &str) -> Option<String> {
    Argon2::default().hash_password(password.as_bytes()).ok().map(|hash| hash.to_string())
}

/// Keyboards differ in how they write an accent.
fn normalized(password: &str) -> Result<String> {
    if password.len() > MAX_BYTES {
        return Err(Code::TooLong.because(format!("A password may have {MAX_BYTES} bytes.")));
    }
    Ok(password.nfkc().collect())
}
