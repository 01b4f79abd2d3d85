//! The benchmark that `scripts/bench` runs. Tables go to standard output, and progress to standard error.

#[expect(dead_code, reason = "much of the harness serves only the cluster suite")]
#[path = "../../tests/cluster/harness/mod.rs"]
mod harness;

// The parts.
mod adoption;
mod cluster;
mod history;
mod isolated;
mod kinds;
mod memory;
mod release;
mod scale;
mod servers;
mod worst;

mod figures;
mod floor;
mod installed;
mod load;
mod objects;
mod report;
mod server;
#[path = "../../tests/product/support/shapes.rs"]
mod shapes;
mod standalone;
mod worst_objects;

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum, value_parser};

use figures::Figures;

/// The product's allocator, so that the choice of one cannot beat the floor.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// The floor, ingress-guard and OPA under the same load
    Servers,
    /// More Ingresses, more paths, `check`, and the binary's size
    Scale,
    /// Write latency through a real API server
    Cluster,
    /// Memory and time to ready, watching a real API server
    Memory,
    /// This build beside the last release's
    Release,
    /// Routes beside a like Ingress, and memory with mixed kinds and with plain Services
    Kinds,
    /// The preset `isolated` beside `strict`
    Isolated,
    /// The costliest objects and stored shapes, a namespace that floods, and a start on large objects
    Worst,
    /// `init` and `hosts` beside `scan`, and a policy of pinned hosts
    Adoption,
    /// `audit --history` over a million records
    History,
}

/// Measures ingress-guard, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Options {
    /// What to run. The default is all of it
    parts: Vec<Part>,
    /// Each figure is the median of this many rounds
    #[arg(long, default_value = "5", default_value_if("quick", "true", "3"))]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    rounds: u16,
    /// How long each server is loaded for each case in a round
    #[arg(long, default_value = "2", default_value_if("quick", "true", "0.4"), value_parser = seconds)]
    seconds: Duration,
    /// 3 rounds of 0.4 seconds
    #[arg(long)]
    quick: bool,
    /// Divide the numbers of Ingresses by N, to try the benchmark itself
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u16).range(1..=500))]
    shrink: u16,
    /// The build of ingress-guard to measure
    #[arg(long, env = "INGRESS_GUARD_BIN", default_value = harness::BINARY, hide_default_value = true)]
    binary: PathBuf,
    /// `cargo bench` passes it, and `cargo test --all-targets` does not.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn ingresses(&self, full: usize) -> usize {
        full / usize::from(self.shrink)
    }
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn main() {
    if let Some(address) = env::var_os(floor::ADDRESS) {
        return floor::serve(&address.to_string_lossy());
    }
    if !env::args().any(|argument| argument == "--bench") {
        return;
    }
    let mut options = Options::parse();
    let binary = &options.binary;
    options.binary = binary.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", binary.display()));

    report::conditions(&options);
    let mut figures = Figures::default();
    for part in Part::value_variants().iter().filter(|part| options.parts.is_empty() || options.parts.contains(part)) {
        let began = Instant::now();
        match part {
            Part::Servers => servers::run(&options, &mut figures),
            Part::Scale => scale::run(&options, &mut figures),
            Part::Cluster => cluster::run(&options, &mut figures),
            Part::Memory => memory::run(&options, &mut figures),
            Part::Release => release::run(&options, &mut figures),
            Part::Kinds => kinds::run(&options, &mut figures),
            Part::Isolated => isolated::run(&options, &mut figures),
            Part::Adoption => adoption::run(&options, &mut figures),
            Part::History => history::run(&options, &mut figures),
            Part::Worst => worst::run(&options, &mut figures),
        }
        eprintln!("{part:?} took {:.0?}", began.elapsed());
    }
    figures.print();
}
