//! Gets a certificate from an authority by ACME, and renews it when half of its time has passed.

mod client;
mod order;
mod store;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::certificates::Certificates;
use super::pem::Certificate;
use crate::Error;
use crate::options::Acme;
use store::Store;

const RENEWAL_PERCENT: u32 = 50;
/// Each wait after a failure is four times the last. That keeps within the five failures in an hour
/// that Let's Encrypt allows.
const FIRST_RETRY: Duration = Duration::from_secs(15);
const LONGEST_RETRY: Duration = Duration::from_secs(3600);
/// The date is looked at this often, since a Raspberry Pi learns it only some time after it starts.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// The thread that orders certificates. It ends when this is dropped.
pub(super) struct Renewer(SyncSender<()>);

struct Worker {
    settings: Acme,
    store: Store,
    certificates: Arc<Certificates>,
    renew_at: SystemTime,
    /// After a failure, when to try again.
    retry_at: Option<Instant>,
    next_retry: Duration,
}

impl Renewer {
    pub fn start(settings: Acme, certificates: Arc<Certificates>) -> Result<Self, Error> {
        let store = Store::open(&settings)?;
        let mut renew_at = SystemTime::UNIX_EPOCH;
        if let Some(stored) = store.certificate().filter(|stored| !stored.has_expired()) {
            certificates.set(&stored);
            if settings.names.iter().all(|name| stored.covers(name)) {
                renew_at = stored.date_at(RENEWAL_PERCENT);
            }
        }
        let (retry_at, next_retry) = (None, FIRST_RETRY);
        let worker = Worker { settings, store, certificates, renew_at, retry_at, next_retry };
        let (wake, wakes) = sync_channel(1);
        let thread = thread::Builder::new().name("acme".into());
        thread.spawn(move || worker.run(&wakes)).map_err(Error::system)?;
        Ok(Self(wake))
    }

    /// Ends the wait after a failure.
    pub fn wake(&self) {
        let _ = self.0.try_send(());
    }
}

impl Worker {
    fn run(mut self, wakes: &Receiver<()>) {
        loop {
            let wait = self.time_until_due();
            if wait.is_zero() {
                self.renew();
                continue;
            }
            match wakes.recv_timeout(wait.min(LONGEST_SLEEP)) {
                Ok(()) => self.retry_at = None,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn time_until_due(&self) -> Duration {
        let retry = self.retry_at.map(|at| at.saturating_duration_since(Instant::now()));
        let renewal = self.renew_at.duration_since(SystemTime::now()).ok();
        retry.max(renewal).unwrap_or_default()
    }

    fn renew(&mut self) {
        let Acme { names, directory, .. } = &self.settings;
        let names = names.join(", ");
        log::info!(
            "ordering a certificate for {names} from {directory}, under its terms of service"
        );
        match self.order() {
            Ok(()) => (self.retry_at, self.next_retry) = (None, FIRST_RETRY),
            Err(fault) => {
                // The authority's words are in it, and must stay on one line.
                let fault = fault.replace(char::is_control, " ");
                let kept = self.certificates.current().map_or("", |_| "the old one stays, and ");
                let seconds = self.next_retry.as_secs();
                log::warn!(
                    "no new certificate for {names}; {kept}the next try is in {seconds} s: {fault}"
                );
                self.retry_at = Some(Instant::now() + self.next_retry);
                self.next_retry = LONGEST_RETRY.min(4 * self.next_retry);
            }
        }
    }

    fn order(&mut self) -> Result<(), String> {
        let pem = order::place(&self.settings, self.store.account_key(), &self.certificates);
        self.certificates.clear_challenges();
        let pem = pem?;
        let certificate = Certificate::parse(&pem, &pem)?;
        if let Err(fault) = self.store.save_certificate(&pem) {
            log::warn!("the next start must order a certificate again: {fault}");
        }
        self.certificates.set(&certificate);
        self.renew_at = certificate.date_at(RENEWAL_PERCENT);
        if self.renew_at <= SystemTime::now() {
            return Err("the newest is already due for renewal; check this machine's clock".into());
        }
        Ok(())
    }
}
