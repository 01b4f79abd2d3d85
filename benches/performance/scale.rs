//! How the cost grows with what is stored and with what is sent.

use std::fs;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

use crate::Options;
use crate::figures::Figures;
use crate::harness::process;
use crate::load::{self, Trial};
use crate::objects::{self, Case};
use crate::report::{Samples, grouped, table};
use crate::standalone::Standalone;

const MOST_CHECK_ROUNDS: u16 = 3;

pub fn run(options: &Options, figures: &mut Figures) {
    reviews(options, figures);
    let rows = [10_000, 100_000].map(|count| check(options, options.ingresses(count)));
    table("`check --format json`, strict preset", "manifests | seconds | its range | manifests a second", rows);
    figures.binary_mb = Some(stripped_size(options) as f64 / 1e6);
}

fn reviews(options: &Options, figures: &mut Figures) {
    let (few, many) = (options.ingresses(1_000), options.ingresses(100_000));
    let (small, large) = (Standalone::guard(options, few), Standalone::guard(options, many));
    let mut trials = [
        Trial::new(&small, Case::create()),
        Trial::new(&large, Case::create()),
        Trial::new(&small, Case::paths(100)),
        Trial::new(&small, Case::paths(1_000)),
    ];
    load::interleave(options, &mut trials);

    let rows = [(few, 2), (many, 2), (few, 100), (few, 1_000)].into_iter().zip(&trials);
    table(
        "An allowed create, at scale",
        &format!("Ingresses stored | paths | {}", load::COLUMNS),
        rows.map(|((stored, paths), trial)| format!("{} | {} | {}", grouped(stored), grouped(paths), trial.cells())),
    );
    figures.more_stored = Some(trials[1].cpu() / trials[0].cpu());
    figures.more_paths = Some(trials[3].cpu() / trials[2].cpu());
}

fn check(options: &Options, count: usize) -> String {
    let dir = TempDir::with_prefix("ingress-guard-bench-").unwrap();
    fs::write(dir.path().join("policy.yaml"), "preset: strict\n").unwrap();
    let mut command = Command::new(&options.binary);
    command.current_dir(&dir).args(["check", "--policy=policy.yaml", "--format=json", "--fail-on=warn"]);
    command.arg(objects::write_manifests(dir.path(), count));
    let time = |_| {
        let began = Instant::now();
        let finished = process::run(&mut command, "");
        let seconds = began.elapsed().as_secs_f64();
        let report: Value = finished.ok().parse().unwrap();
        assert_eq!(
            report["results"].as_array().unwrap().iter().filter(|result| result["allowed"] == true).count(),
            count
        );
        seconds
    };
    let seconds: Samples = (0..options.rounds.min(MOST_CHECK_ROUNDS)).map(time).collect();
    let rate = (count as f64 / seconds.median()) as usize;
    format!("{} | {:.2} | {} | {}", grouped(count), seconds.median(), seconds.range(2), grouped(rate))
}

/// A build for profiling keeps its symbols.
fn stripped_size(options: &Options) -> u64 {
    let dir = TempDir::with_prefix("ingress-guard-bench-").unwrap();
    let copy = dir.path().join("stripped");
    process::run(Command::new("strip").arg("-o").arg(&copy).arg(&options.binary), "").ok();
    fs::metadata(copy).unwrap().len()
}
