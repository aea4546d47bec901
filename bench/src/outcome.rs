//! What a run measured, and whether it counts.

use std::fmt;

use hdrhistogram::Histogram;

/// Past this, the delays say more about the robots than about the server.
pub const MAX_ROBOTS_LAG_MS: f64 = 10.0;
/// No game is playable with a p99 over this.
const BEHIND_MS: f64 = 1000.0;

pub struct Outcome {
    pub is_state: bool,
    /// The age that State reaches from the rate of its updates alone.
    pub expected_age_ms: f64,
    pub deliveries_a_second: f64,
    pub missing: u64,
    pub out_of_order: u64,
    /// The delays of events, or the ages of State.
    pub delays: Histogram<u64>,
    /// The delay until an update arrives. State that was lost or replaced never does.
    pub arrival_p99_ms: f64,
    pub server: Option<ServerUse>,
    /// Shares of one core.
    pub robots_cpu: f64,
    pub robots_lag_ms: f64,
}

#[derive(Clone, Copy)]
pub struct ServerUse {
    pub cpu: f64,
    pub main_thread_cpu: f64,
    pub peak_mib: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Good,
    OutOfOrder,
    Void,
    Missing,
    Behind,
}

impl Outcome {
    /// What a server used that was started here.
    pub fn used(&self) -> ServerUse {
        self.server.expect("a server that was started here has a process")
    }

    pub fn delay_ms(&self, quantile: f64) -> f64 {
        self.delays.value_at_quantile(quantile) as f64 / 1000.0
    }

    pub fn verdict(&self) -> Verdict {
        if self.out_of_order > 0 {
            Verdict::OutOfOrder
        } else if self.robots_lag_ms > MAX_ROBOTS_LAG_MS {
            Verdict::Void
        } else if self.missing > 0 {
            Verdict::Missing
        } else if self.delay_ms(0.99) > BEHIND_MS + self.expected_age_ms {
            Verdict::Behind
        } else {
            Verdict::Good
        }
    }
}

impl Verdict {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Good => 0,
            Self::Void => 3,
            _ => 1,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Good => "all arrived",
            Self::OutOfOrder => "out of order",
            Self::Void => "void: the robots fell behind",
            Self::Missing => "not all arrived",
            Self::Behind => "falls behind",
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { deliveries_a_second, missing, out_of_order, robots_cpu, robots_lag_ms, .. } =
            self;
        writeln!(f, "result      {}", self.verdict())?;
        writeln!(
            f,
            "deliveries  {deliveries_a_second:.0} a second, {missing} missing, {out_of_order} out of order"
        )?;
        let [median, p99, p999, most] = [0.5, 0.99, 0.999, 1.0].map(|at| self.delay_ms(at));
        let what = if self.is_state { "age" } else { "delay" };
        writeln!(
            f,
            "{what:11} median {median:.2} ms, p99 {p99:.2}, p99.9 {p999:.2}, max {most:.2}"
        )?;
        if let Some(ServerUse { cpu, main_thread_cpu, peak_mib }) = self.server {
            let [all, main] = [cpu, main_thread_cpu].map(|share| 100.0 * share);
            writeln!(
                f,
                "server      {all:.1}% of a core ({main:.1}% on its main thread), peak {peak_mib:.1} MiB"
            )?;
        }
        writeln!(
            f,
            "robots      {:.1}% of a core, lag p99 {robots_lag_ms:.2} ms",
            100.0 * robots_cpu
        )
    }
}
