//! Stops the faults, and checks that nothing is missing, that all agree, and that all works again.

mod agreement;
mod drills;

use agreement::check_all;

use super::World;
use super::clients::{BAN_TIME, Cast, Native};
use super::net::Flow;

pub fn check(world: &mut World, cast: &mut Cast) {
    world.is_calm = true;
    mend(world, cast);
    let for_bans = BAN_TIME * u32::from(world.has_bans());
    let time = for_bans.max(world.returns_by.saturating_sub(world.network.now));
    if !time.is_zero() {
        world.pass_time(time);
        mend(world, cast);
    }
    check_all(world, cast);
    // An order that has had no answer may yet be sent again.
    if !cast.natives.iter().any(Native::awaits_answers) {
        world.lift_sanctions();
    }
    // All that is open is well. From here on, only a new cause explains a close.
    for &link in &world.live {
        if !world.network.links[link].ended {
            world.wires[link].record.clear(world.moment);
        }
    }
    drills::run(world, cast);
    world.is_calm = false;
    world.tally.count("recoveries");
}

fn mend(world: &mut World, cast: &mut Cast) {
    let used: Vec<_> = cast.all().filter_map(|client| client.link()).collect();
    for link in world.live.iter().chain(&used).copied().collect::<Vec<_>>() {
        if used.contains(&link) && matches!(world.wires[link].flow, Flow::Open | Flow::Frozen) {
            world.mend(link);
        } else {
            world.reset(link);
        }
    }
    pump(world, cast);
    // A second time for one whose resume fails, and a third to send what is owed after a welcome.
    for _ in 0..3 {
        cast.all().for_each(|client| client.recover(world));
        pump(world, cast);
    }
}

/// Moves everything that is on its way, until nothing is.
pub fn pump(world: &mut World, cast: &mut Cast) {
    for _ in 0..1000 {
        world.wait_for_output();
        cast.all().for_each(|client| client.read(world, usize::MAX));
        let mut is_quiet = world.network.relay.poll_pause().is_zero();
        for link in cast.all().filter_map(|client| client.link()) {
            let socket = &world.network.links[link];
            is_quiet &= world.wires[link].is_idle() && socket.received.is_empty() && !socket.ended;
            world.transmit(link, usize::MAX);
            world.fly_all_up(link);
        }
        if is_quiet {
            return;
        }
    }
    panic!("the traffic never ends");
}
