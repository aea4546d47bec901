//! The start, and the loop.

use std::net::SocketAddr;
use std::time::Instant;

use roomlet_core::rules::Rules;
use roomlet_core::{Protocol, Relay};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::Receiver;
use tokio::task::{coop, yield_now};
use tokio::time::sleep_until;

use super::driver::Driver;
use super::events::Events;
use super::listener::Listener;
use super::{Signal, Signals};
use crate::control::Control;
use crate::keys::KeyFile;
use crate::web::Site;
use crate::{Error, Options, Visitor, banner, setup};

/// A relay on its sockets.
pub struct Server {
    driver: Driver,
    signals: Signals,
    control: Control,
    runtime: Runtime,
}

impl Server {
    /// Opens the ports.
    pub fn start(options: Options) -> Result<Self, Error> {
        let keys = options.key_file.as_ref().map(KeyFile::load).transpose()?;
        let runtime = Builder::new_current_thread().enable_all().build().map_err(Error::system)?;
        let _inside = runtime.enter();
        let (signals, events) = (Signals::take().map_err(Error::system)?, Events::new());
        let listeners = (0..options.ports.len()).map(|it| Listener::open(it, &options, &events));
        let listeners = listeners.collect::<Result<_, _>>()?;
        // macOS allows 256 at first. With too few, newcomers wait for one.
        let _ = rlimit::increase_nofile_limit(u64::MAX);

        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(Error::system)?;
        let mut relay = Relay::new(setup::take_storage()?, setup::limits(&options), seed);
        setup::configure(&mut relay, &options, keys);
        let driver = Driver::new(relay, events, listeners, Site::start(&options)?);
        let server = Self { driver, signals, control: Control::new(&options), runtime };
        let addresses = Vec::from_iter(server.addresses());
        banner::log_start(&options, server.driver.relay.limits(), &addresses);
        Ok(server)
    }

    /// Runs a game's own rules in the relay.
    pub fn with_rules(mut self, rules: impl Rules + Send + 'static) -> Self {
        self.driver.relay.set_rules(Box::leak(Box::new(rules)));
        self
    }

    /// The addresses that the relay listens on. Where the options gave port 0, this has the real port.
    pub fn addresses(&self) -> impl Iterator<Item = (Protocol, SocketAddr)> {
        self.driver.listeners.iter().map(|listener| (listener.protocol, listener.address))
    }

    /// Gives away the native port's HTTP requests whose paths pass a filter: `for_web` if the port has
    /// pages, and otherwise `for_plain`. This is only for `roomlet-hub`, and may change.
    #[doc(hidden)]
    pub fn take_visitors(
        &mut self,
        for_web: fn(&str) -> bool,
        for_plain: fn(&str) -> bool,
    ) -> Receiver<Visitor> {
        let site = &mut self.driver.site;
        site.add_api(if site.is_empty() { for_plain } else { for_web })
    }

    /// Serves until a signal or `--exit-when-empty` has stopped it.
    pub fn run(self) -> Result<(), Error> {
        let Self { driver, signals, control, runtime } = self;
        // When a task has used up its budget, tokio makes every socket look full or empty to it.
        runtime.block_on(coop::unconstrained(serve(driver, signals, control)));
        Ok(())
    }
}

async fn serve(mut driver: Driver, mut signals: Signals, mut control: Control) {
    let (started, mut events) = (Instant::now(), Vec::new());
    while !driver.relay.has_stopped() {
        // Only this lets tokio look at the sockets and the signals while there are events.
        yield_now().await;
        let deadline = driver.relay.poll_deadline().and_then(|time| started.checked_add(time));
        let signal = tokio::select! {
            biased;
            signal = signals.recv() => Some(signal),
            () = driver.events.wait(&mut events) => None,
            () = sleep_until(deadline.unwrap_or(started).into()), if deadline.is_some() => None,
        };
        let (now, relay) = (started.elapsed(), &mut driver.relay);
        relay.handle_time(now);
        relay.set_wall_clock(setup::wall_clock());
        match signal {
            Some(Signal::Reload) => control.reload(relay, false),
            Some(signal) => control.stop(relay, signal == Signal::Terminate),
            None => {}
        }
        events.drain(..).for_each(|event| driver.handle(event));
        driver.carry_out_actions();
        driver.relay.note_round(started.elapsed() - now);
    }
}
