//! This build beside the last release's.

use crate::Options;
use crate::figures::Figures;
use crate::harness::tools;
use crate::load::{self, Trial};
use crate::objects::Case;
use crate::report::table;
use crate::standalone::Standalone;

pub fn run(options: &Options, figures: &mut Figures) {
    let stored = options.ingresses(10_000);
    let servers =
        [Standalone::guard_with(&tools::past_release("last"), "", stored), Standalone::guard(options, stored)];
    let names = ["allowed create", "update", "denial", "mutation", "a new backend", "a new path", "a new host"];
    let cases = [Case::create(), Case::update(), Case::taken_host(), Case::mutation()];
    let cases = [&cases[..], &[Case::new_backend(), Case::new_path(), Case::new_host()]].concat();
    let mut trials: Vec<Trial> =
        cases.iter().flat_map(|case| servers.iter().map(|server| Trial::new(server, case.clone()))).collect();
    load::interleave(options, &mut trials);

    let pairs = || trials.chunks(2).map(|pair| (pair[0].cpu(), pair[1].cpu(), pair[1].cpu_against(&pair[0])));
    table(
        "CPU a review, beside the last release",
        "case | last release, µs | this build, µs | ratio",
        names
            .iter()
            .zip(pairs())
            .map(|(name, (old, new, ratio))| format!("{name} | {old:.1} | {new:.1} | {ratio:.2}×")),
    );
    let ratios = || pairs().map(|(_, _, ratio)| ratio);
    figures.to_last_release = ratios().take(4).reduce(f64::max);
    figures.rerouting_to_last_release = ratios().skip(4).reduce(f64::max);
}
