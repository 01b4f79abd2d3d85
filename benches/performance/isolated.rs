//! The preset `isolated` beside `strict`.

use crate::Options;
use crate::figures::Figures;
use crate::load::{self, Trial};
use crate::objects::{Case, TENANTS};
use crate::report::{grouped, table};
use crate::standalone::Standalone;

pub fn run(options: &Options, figures: &mut Figures) {
    let names = ["Ingress", "HTTPRoute", "IngressRoute"];
    let cases = [Case::create(), Case::create_route(names[1]), Case::create_route(names[2])];
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for namespaces in [TENANTS, 5000] {
        let under = |preset| Standalone::guard_under(&options.binary, preset, options.ingresses(10_000), namespaces);
        let servers = ["strict", "isolated"].map(under);
        let mut trials: Vec<Trial> =
            cases.iter().flat_map(|case| servers.iter().map(|server| Trial::new(server, case.clone()))).collect();
        load::interleave(options, &mut trials);
        for (name, pair) in names.iter().zip(trials.chunks(2)) {
            let (strict, isolated, ratio) = (pair[0].cpu(), pair[1].cpu(), pair[1].cpu_against(&pair[0]));
            rows.push(format!("{name} | {} | {strict:.1} | {isolated:.1} | {ratio:.2}×", grouped(namespaces)));
            ratios.push(ratio);
        }
    }
    table("CPU for an allowed create, by preset", "kind | namespaces | strict, µs | isolated, µs | ratio", rows);
    figures.isolated_to_strict = ratios.into_iter().reduce(f64::max);
}
