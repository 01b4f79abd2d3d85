//! `ingress-guard scan`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::ensure;

use super::policy::PolicyArgs;
use super::source::{ClusterArgs, Connection};
use crate::manifests::{Options, PolicyUsed, Report, Wanted, namespace_name, publish, replay};
use crate::policy::Policy;
use crate::rules::BACKEND_EXISTS;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    /// The namespace to judge [default: the context's]
    #[arg(short, long, value_name = "NS", value_parser = namespace_name)]
    namespace: Option<String>,
    /// Judge every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Print the tables and the totals, and not each finding
    #[arg(long, conflicts_with = "format")]
    summary: bool,
    /// Only the findings of this rule; may be repeated
    #[arg(long, value_name = "ID")]
    rule: Vec<String>,
    /// Count by this label of each object's Namespace, such as its team
    #[arg(long, value_name = "KEY")]
    by_label: Option<String>,
    /// Also read the certificates that the objects refer to, and report those that name another namespace's host
    #[arg(long)]
    secrets: bool,
    /// Keep a Report in each namespace that has findings. The exit code then says only whether that worked
    #[arg(long, conflicts_with_all = ["rule", "fail_on", "fail_on_empty"])]
    publish: bool,
    #[command(flatten)]
    report: Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(args.policy.is_given() || !args.publish, "--publish needs --live-policy, --policy or --values");
    let (policy, origin) = match args.policy.load(&args.cluster)? {
        (Ok(policy), origin) => (policy, origin),
        (Err(error), _) => return Report::of_policy_error(&error).finish(&args.report, anstream::stdout()),
    };
    args.rule.iter().try_for_each(|id| policy.check_rule_id(id)).map_err(anyhow::Error::msg)?;
    let connection = args.cluster.connect()?;
    let only = (!args.all_namespaces).then(|| args.namespace.as_deref().unwrap_or(connection.default_namespace()));
    let used = PolicyUsed { origin, hash: policy.hash().into() };
    let report = Report { policy: Some(used), ..scan(&args, &connection, only, policy)? };
    let code = report.finish(&args.report, anstream::stdout())?;
    if !args.publish || !report.errors.is_empty() {
        return Ok(code);
    }
    writeln!(io::stderr(), "{}", connection.run(publish(&connection.client, &report, only))?)?;
    Ok(ExitCode::SUCCESS)
}

fn scan(args: &Args, connection: &Connection, only: Option<&str>, policy: Policy) -> anyhow::Result<Report> {
    let mut listing = connection.list(Wanted::Only(policy.families()), only)?;
    let note = if policy.may_use(BACKEND_EXISTS) { connection.add_services(&mut listing, only)? } else { None };
    let certificates = args.secrets.then(|| connection.certificates(&listing, only)).transpose()?;
    let judge = |policy: &Policy| {
        let mut report = replay(policy, &listing, only, args.by_label.as_deref());
        certificates.iter().for_each(|certificates| certificates.add_findings(&mut report, policy, &listing));
        report
    };

    let mut report = judge(&policy);
    report.notes.extend(note.into_iter().chain(certificates.iter().flat_map(|read| read.notes.iter().cloned())));
    if let Some((former, moves)) = policy.before_the_move() {
        let (before, conflicts) = (judge(&former), report.conflicts().to_vec());
        report.add_migration(moves, &former, (&before, before.conflicts()), &conflicts);
    }
    if !args.rule.is_empty() {
        report.keep_only(&args.rule);
    }
    report.survey.iter_mut().for_each(|survey| survey.is_summary = args.summary);
    Ok(report)
}
