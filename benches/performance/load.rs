//! Times servers with h2load.

use std::fs;
use std::process::Command;

use crate::Options;
use crate::harness::process::run;
use crate::objects::Case;
use crate::report::{Samples, grouped};
use crate::standalone::Standalone;

const CONNECTIONS: usize = 16;
/// With fewer, the noise in its handshakes would decide a round.
const FEWEST_REVIEWS: usize = 2000;

pub const COLUMNS: &str = "CPU a review, µs | its range | reviews a second | p50, µs | p99, µs | memory, MiB";

/// One server and one case.
pub struct Trial<'a> {
    target: &'a Standalone,
    case: Case,
    rounds: Vec<Round>,
}

struct Round {
    cpu_micros: f64,
    rate: f64,
    p50: f64,
    p99: f64,
    resident_mib: f64,
}

/// Each round runs every trial, so that a change in the machine's speed touches them all.
pub fn interleave(options: &Options, trials: &mut [Trial]) {
    let seconds = options.seconds.as_secs_f64();
    let mut rates: Vec<f64> = trials.iter().map(|trial| trial.warm_up(seconds / 4.0)).collect();
    for round in 1..=options.rounds {
        eprintln!("round {round} of {}", options.rounds);
        for (trial, rate) in trials.iter_mut().zip(&mut rates) {
            let round = trial.measure(FEWEST_REVIEWS.max((*rate * seconds) as usize));
            *rate = round.rate;
            trial.rounds.push(round);
        }
    }
}

impl<'a> Trial<'a> {
    pub fn new(target: &'a Standalone, case: Case) -> Self {
        Self { target, case, rounds: Vec::new() }
    }

    pub fn cpu(&self) -> f64 {
        self.samples(|round| round.cpu_micros).median()
    }

    /// The median of each round's ratio. The machine's speed changes less between neighbours than between rounds.
    pub fn cpu_against(&self, other: &Trial) -> f64 {
        let rounds = self.rounds.iter().zip(&other.rounds);
        rounds.map(|(own, other)| own.cpu_micros / other.cpu_micros).collect::<Samples>().median()
    }

    /// Under [`COLUMNS`].
    pub fn cells(&self) -> String {
        let median = |figure| self.samples(figure).median();
        format!(
            "{:.1} | {} | {} | {} | {} | {:.1}",
            self.cpu(),
            self.samples(|round| round.cpu_micros).range(1),
            grouped(median(|round| round.rate) as usize),
            grouped(median(|round| round.p50) as usize),
            grouped(median(|round| round.p99) as usize),
            median(|round| round.resident_mib),
        )
    }

    fn samples(&self, figure: fn(&Round) -> f64) -> Samples {
        self.rounds.iter().map(figure).collect()
    }

    /// Returns the reviews a second.
    fn warm_up(&self, seconds: f64) -> f64 {
        let mut count = FEWEST_REVIEWS;
        loop {
            let rate = self.measure(count).rate;
            if count as f64 / rate >= seconds {
                return rate;
            }
            count *= 4;
        }
    }

    /// The API server keeps its connections, so the CPU for opening them is measured apart and taken off.
    fn measure(&self, count: usize) -> Round {
        let (round, opening) = (self.send(count), self.send(CONNECTIONS));
        let cpu_micros = round.cpu_micros * count as f64 - opening.cpu_micros * CONNECTIONS as f64;
        Round { cpu_micros: cpu_micros / (count - CONNECTIONS) as f64, ..round }
    }

    /// A round is a number of requests, not a time, so that every one of them can be accounted for.
    fn send(&self, count: usize) -> Round {
        let Standalone { server, folder, .. } = self.target;
        // h2load appends to its log.
        let log = folder.write("h2load.log", "");
        folder.write("body.json", &self.case.review.to_string());
        let mut h2load = Command::new("h2load");
        h2load
            .current_dir(folder.path())
            .args(["--h1", "--data=body.json", "--header=content-type: application/json", "--log-file=h2load.log"])
            .args([format!("--clients={CONNECTIONS}"), format!("--requests={count}")])
            .arg(format!("https://{}{}", server.address, self.target.route(&self.case)));

        let answer = self.target.check(&self.case);
        let before = server.cpu_times();
        let summary = self.target.accounting_for(&self.case, count, || run(&mut h2load, "").ok());
        let cpu = server.cpu_since(&before);
        assert_eq!(self.target.check(&self.case), answer);
        // The bytes show that each answer was as long as the right one.
        for expected in [format!("status codes: {count} 2xx"), format!("({}) data", count * answer.len())] {
            assert!(summary.contains(&expected), "no {expected:?} in:\n{summary}");
        }

        let rate = summary.split_once(" req/s").and_then(|(head, _)| head.rsplit(' ').next()).expect("a rate");
        let log = fs::read_to_string(log).unwrap();
        let latencies: Samples = log.lines().map(|line| line.split('\t').nth(2).unwrap().parse().unwrap()).collect();
        Round {
            cpu_micros: cpu.as_secs_f64() * 1e6 / count as f64,
            rate: rate.parse().unwrap(),
            p50: latencies.median(),
            p99: latencies.quantile(0.99),
            resident_mib: server.resident_mib(),
        }
    }
}
