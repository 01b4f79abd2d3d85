//! The floor, ingress-guard and OPA, side by side.

use crate::Options;
use crate::figures::Figures;
use crate::load::{self, Trial};
use crate::objects::Case;
use crate::report::{grouped, table};
use crate::standalone::Standalone;

pub fn run(options: &Options, figures: &mut Figures) {
    let stored = options.ingresses(10_000);
    let servers = [
        ("floor", Standalone::floor()),
        ("ingress-guard", Standalone::guard(options, stored)),
        ("lean OPA", Standalone::lean_opa(stored)),
        ("OPA", Standalone::opa(stored)),
    ];
    let cases = [
        ("allowed create", Case::create()),
        ("update", Case::update()),
        ("denial", Case::taken_host()),
        ("mutation", Case::mutation()),
    ];
    let (mut names, mut trials) = (Vec::new(), Vec::new());
    for (case_name, case) in &cases {
        for (server_name, server) in servers.iter().filter(|(name, _)| *name != "lean OPA" || case.phase == "validate")
        {
            names.push(format!("{case_name} | {server_name}"));
            trials.push(Trial::new(server, case.clone()));
        }
    }
    load::interleave(options, &mut trials);

    table(
        &format!("Servers, with {} Ingresses stored", grouped(stored)),
        &format!("case | server | {}", load::COLUMNS),
        names.iter().zip(&trials).map(|(name, trial)| format!("{name} | {}", trial.cells())),
    );
    let [floor, guard, lean_opa] = [0, 1, 2].map(|server| trials[server].cpu());
    figures.cpu_to_floor = Some(guard / floor);
    figures.opa_to_ours = Some(lean_opa / guard);
}
