//! One relay, clients of every kind, and a network that misbehaves.
//!
//! | Where | Its job |
//! |---|---|
//! | `setup` | Chooses a run's limits and how often faults happen. |
//! | `clients/` | One kind of client each: what it sends, and what it checks of all it hears. |
//! | `net/` | Carries their bytes, breaks links, and lets time pass. |
//! | `model/` | What the relay owes: messages, classic seats, and a cause for each close or refusal. |
//! | `recovery/` | Stops the faults now and then, and checks that all is whole and works. |
//! | `restart` | Saves the relay at any step, and goes on with one that has read that. |
//! | `ending` | Ends the run, at times with a drain, and checks that nothing is left behind. |
//! | `worlds/` | Runs of another kind, with their own clients and checks, for worlds and Rules. |
//! | `strangers/` | Runs in which one address does its worst, and a search for that. |
//!
//! The model sees only what a platform and the clients can: which bytes reached the relay in what
//! order, what came back, and the relay's `stats`. A broken promise is a panic.

mod clients;
mod dice;
mod ending;
mod model;
mod net;
mod recovery;
mod replay;
mod restart;
mod setup;
pub mod strangers;
mod tally;
pub mod worlds;

use std::time::Duration;

use clients::Cast;
use dice::Dice;
use model::{ClassicRooms, Ledger, Pressure, Sanction};
use net::Wire;
use setup::Setup;
pub use tally::Tally;

use crate::network::restart::{SpareMemory, Spares};
use crate::{Memory, Network};

/// About 6,000 steps.
const CHOICES_PER_SEED: usize = 48_000;
/// Requests are numbered through a whole run, in 16 bits.
const MAX_STEPS: u64 = 30_000;
/// A block that has lost its owner stays lost, so looking now and then finds it.
const STEPS_PER_AUDIT: u64 = 64;

/// One run, from an empty relay to an empty relay, with choices from `seed`.
pub fn run_seed(seed: u64, tally: &mut Tally) {
    let mut choices = vec![0; CHOICES_PER_SEED];
    fastrand::Rng::with_seed(seed).fill(&mut choices);
    replay::with_seed("", seed, || run(&choices, tally));
}

/// One run, for as long as `choices` last.
pub fn run(choices: &[u8], tally: &mut Tally) {
    let (choices, last_choices) = choices.split_at(choices.len() - choices.len() / 16);
    let (mut dice, mut memory) = (Dice::new(choices), Memory::new());
    let setup = Setup::new(&mut dice);
    let (network, mut spare_memory) = (setup.network(&mut memory), SpareMemory::default());
    let mut world = World {
        pressure: Pressure::new(network.relay.limits()),
        network,
        spares: Box::new(spare_memory.lend()),
        returns_by: Duration::ZERO,
        setup,
        dice,
        tally,
        steps: 0,
        wires: Vec::new(),
        live: Vec::new(),
        moment: 0,
        is_calm: false,
        stop: None,
        sanctions: Vec::new(),
        ledger: Ledger::default(),
        classic: ClassicRooms::default(),
    };
    let mut cast = Cast::new(&mut world);
    play(&mut world, &mut cast);
    world.dice = Dice::new(last_choices);
    recovery::check(&mut world, &mut cast);
    ending::check(world, cast);
}

/// Takes steps until the choices are spent.
fn play(world: &mut World, cast: &mut Cast) {
    while !world.dice.is_spent() && world.steps < MAX_STEPS {
        world.steps += 1;
        world.tally.steps += 1;
        replay::note_step(world.steps);
        step(world, cast);
        if world.steps.is_multiple_of(STEPS_PER_AUDIT) {
            world.network.audit();
        }
    }
}

/// The relay, and all that is known of it.
struct World<'a> {
    network: Network<'a>,
    spares: Spares<'a, &'a mut Memory>,
    /// When those who have not returned from the last restart are shown as away.
    returns_by: Duration,
    setup: Setup,
    dice: Dice<'a>,
    tally: &'a mut Tally,
    steps: u64,
    /// By link.
    wires: Vec<Wire>,
    /// The links that the relay has yet to close.
    live: Vec<usize>,
    /// Counts what has reached the relay, and so gives the one true order.
    moment: u64,
    /// Whether the faults have stopped.
    is_calm: bool,
    /// The moment at which the relay was told to stop, and the time by which it must.
    stop: Option<(u64, Duration)>,
    pressure: Pressure,
    sanctions: Vec<Sanction>,
    ledger: Ledger,
    classic: ClassicRooms,
}

/// One thing happens: a fault, a wait, or one client's turn.
fn step(world: &mut World, cast: &mut Cast) {
    if world.dice.one_in(world.setup.fault_odds) {
        return world.break_something();
    }
    match world.dice.below(1024) {
        0 if world.stop.is_none() && world.dice.one_in(2) => recovery::check(world, cast),
        0..4 => {
            let seconds = world.setup.longest_wait.min(1 << world.dice.below(7));
            world.pass_time(Duration::from_secs(seconds));
        }
        4..70 => {
            let millis = 1 << world.dice.below(8);
            world.pass_time(Duration::from_millis(millis));
        }
        70..120 => world.stir(),
        120..122 if world.setup.restarts => world.restart(),
        _ => take_turn(world, cast),
    }
}

/// A client reads, acts and sends, or does only some of that, so that much is on its way at once.
fn take_turn(world: &mut World, cast: &mut Cast) {
    let client = cast.pick(&mut world.dice);
    let (reads, acts, sends) = world.dice.pick(&[
        (true, true, true),
        (true, true, true),
        (false, true, true),
        (false, true, false),
        (false, false, true),
        (true, false, true),
        (true, false, false),
        (true, false, false),
    ]);
    let most = if world.dice.one_in(5) { 1 + world.dice.below(200) } else { usize::MAX };
    if reads {
        client.read(world, most);
    }
    if acts {
        client.act(world);
    }
    if let Some(link) = client.link().filter(|_| sends) {
        world.transmit(link, most);
        world.fly_up(link);
        // A platform may read several sockets before it writes to any.
        if !world.dice.one_in(4) {
            world.flush();
        }
    }
}
