//! `init` and `hosts` beside `scan`, and what a policy of pinned hosts costs a review.

use std::process::Command;
use std::time::Instant;

use crate::Options;
use crate::figures::Figures;
use crate::harness::process;
use crate::load::{self, Trial};
use crate::memory::{cluster_with_tenants, store_each};
use crate::objects::{Case, Id};
use crate::report::{Samples, grouped, table};
use crate::standalone::Standalone;

pub fn run(options: &Options, figures: &mut Figures) {
    let ((cluster, _), count) = (cluster_with_tenants(), options.ingresses(10_000));
    store_each(&cluster, 0..count, |number| (Id::stored(number).collection(), Id::stored(number).applied()));
    let (commands, mut seconds, mut drafted) =
        (["scan -A --summary", "hosts", "init --pin"], [const { Vec::new() }; 3], String::new());
    for (index, arguments) in (0..options.rounds).flat_map(|_| commands.iter().enumerate()) {
        let (mut command, began) = (Command::new(&options.binary), Instant::now());
        command.env_clear().env("KUBECONFIG", cluster.path("kubeconfig")).args(arguments.split(' '));
        drafted = process::run(&mut command, "").ok();
        seconds[index].push(began.elapsed().as_secs_f64());
    }
    drop(cluster);
    let seconds = seconds.map(|all| Samples::from_iter(all).median());
    let rows = commands.iter().zip(seconds).map(|(command, seconds)| format!("`{command}` | {seconds:.2}"));
    table(&format!("Commands on {} Ingresses", grouped(count)), "command | seconds", rows);
    figures.init_to_scan = Some(seconds[1].max(seconds[2]) / seconds[0]);

    let pins = &drafted[drafted.find("\nhosts:").expect("pinned hosts")..];
    let servers = [Standalone::guard(options, count), Standalone::guard_with(&options.binary, pins, count)];
    let mut trials = servers.each_ref().map(|server| Trial::new(server, Case::create()));
    load::interleave(options, &mut trials);
    let rows =
        [0, count].into_iter().zip(&trials).map(|(pins, trial)| format!("{} | {}", grouped(pins), trial.cells()));
    table("An allowed create", &format!("pinned hosts | {}", load::COLUMNS), rows);
    figures.pinned_to_plain = Some(trials[1].cpu() / trials[0].cpu());
}
