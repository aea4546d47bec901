//! The directory of a hub that is alone.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Lease;

#[derive(Default)]
pub struct Memory(Mutex<HashMap<String, Set>>);

/// When each member lapses, by member and by time.
#[derive(Default)]
struct Set {
    ends: HashMap<String, Instant>,
    by_end: BTreeSet<(Instant, String)>,
}

impl Set {
    fn drop_lapsed(&mut self, now: Instant) {
        while let Some((_, member)) = self.by_end.first().filter(|(end, _)| *end <= now).cloned() {
            self.remove(&member);
        }
    }

    fn remove(&mut self, member: &str) {
        if let Some((member, end)) = self.ends.remove_entry(member) {
            self.by_end.remove(&(end, member));
        }
    }

    fn add(&mut self, lease: &Lease) {
        let end = Instant::now() + lease.life;
        for member in &lease.members {
            self.remove(member);
            self.ends.insert(member.clone(), end);
            self.by_end.insert((end, member.clone()));
        }
    }

    fn fits(&self, lease: &Lease) -> bool {
        let is_unleased = |member: &&String| !self.ends.contains_key(*member);
        let newcomers = lease.members.iter().filter(is_unleased);
        let newcomers = newcomers.filter(|member| !lease.present.contains(member)).count();
        let size = self.ends.len() + lease.present.iter().filter(is_unleased).count();
        newcomers == 0 || size + newcomers <= lease.limit
    }
}

impl Memory {
    pub fn take_first(&self, leases: &[Lease]) -> Option<usize> {
        let mut sets = self.0.lock();
        leases.iter().position(|lease| {
            let set = sets.entry(lease.set.clone()).or_default();
            set.drop_lapsed(Instant::now());
            set.fits(lease).then(|| set.add(lease)).is_some()
        })
    }

    pub fn put(&self, lease: &Lease) {
        let mut set = Set::default();
        set.add(lease);
        self.0.lock().insert(lease.set.clone(), set);
    }

    pub fn release(&self, lease: &Lease) {
        self.with(&lease.set, |set| lease.members.iter().for_each(|member| set.remove(member)));
    }

    pub fn members(&self, set: &str) -> Vec<String> {
        self.with(set, |set| set.by_end.iter().map(|(_, member)| member.clone()).collect())
    }

    pub fn count(&self, set: &str) -> usize {
        self.with(set, |set| set.ends.len())
    }

    pub fn time_to_first_lapse(&self, set: &str) -> Duration {
        let left = |&(end, _): &(Instant, String)| end.saturating_duration_since(Instant::now());
        self.with(set, |set| set.by_end.first().map(left).unwrap_or_default())
    }

    /// Returns every lease's set, member and time left. A set's leases are in the order of their lapse.
    pub fn all(&self) -> Vec<(String, String, Duration)> {
        let (mut all, now) = (Vec::new(), Instant::now());
        for (name, set) in self.0.lock().iter() {
            for (end, member) in &set.by_end {
                all.push((name.clone(), member.clone(), end.saturating_duration_since(now)));
            }
        }
        all
    }

    pub fn tidy(&self) {
        let now = Instant::now();
        self.0.lock().retain(|_, set| set.by_end.last().is_some_and(|(end, _)| *end > now));
    }

    fn with<T: Default>(&self, name: &str, work: impl FnOnce(&mut Set) -> T) -> T {
        let mut sets = self.0.lock();
        let Some(set) = sets.get_mut(name) else { return T::default() };
        set.drop_lapsed(Instant::now());
        work(set)
    }
}
