//! `ingress-guard check`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use jiff::Timestamp;

use super::caller::CallerArgs;
use super::policy::PolicyFile;
use crate::json::Json;
use crate::manifests::{Change, Checker, Exclusion, Options, Reader, Report, Variables};
use crate::manifests::{assignment, ignore_closed_pipe, is_stdin, namespace_name};
use crate::policy::{Caller, Policy};

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of YAML or JSON, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyFile,
    /// Manifests to treat as already stored; may be repeated
    #[arg(long, value_name = "PATH")]
    existing: Vec<PathBuf>,
    /// Manifests of objects in --existing that the change removes; may be repeated
    #[arg(long, value_name = "PATH")]
    deleted: Vec<PathBuf>,
    /// Pass over the files and folders whose printed path matches; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = Exclusion::parse)]
    exclude: Vec<Exclusion>,
    /// Substitute ${NAME} as Flux does; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    var: Vec<(String, String)>,
    /// Variables as lines of NAME=VALUE, a YAML mapping, a ConfigMap, a Secret or a Flux Kustomization; may be repeated
    #[arg(long, value_name = "FILE")]
    vars: Vec<PathBuf>,
    /// The namespace of manifests that name none [default: that of their kustomization, or default]
    #[arg(short, long, value_name = "NS", value_parser = namespace_name)]
    namespace: Option<String>,
    #[command(flatten)]
    caller: CallerArgs,
    /// Print the manifests with defaults applied, and write the report to standard error
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    report: Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let from_stdin =
        [&args.paths, &args.existing, &args.deleted, &args.vars].into_iter().flatten().filter(|path| is_stdin(path));
    ensure!(from_stdin.count() <= 1, "- is named twice, but standard input can be read only once");

    let report = match args.policy.load() {
        Ok(policy) => check(&args, policy)?,
        Err(error) => Report::of_policy_error(&error),
    };
    if args.print {
        report.finish(&args.report, anstream::stderr())
    } else {
        report.finish(&args.report, anstream::stdout())
    }
}

fn read(args: &Args) -> anyhow::Result<Change> {
    let has_variables = !args.var.is_empty() || !args.vars.is_empty();
    let variables = has_variables.then(|| Variables::new(&args.vars, &args.var)).transpose()?;
    let reader = Reader {
        keeps_other_kinds: false,
        exclusions: &args.exclude,
        variables: variables.as_ref(),
        takes_namespaces_from_kustomizations: args.namespace.is_none(),
    };
    Ok(Change {
        existing: reader.read(&args.existing),
        deleted: reader.read(&args.deleted),
        applied: Reader { keeps_other_kinds: args.print, ..reader }.read(&args.paths),
        namespace: args.namespace.as_deref().unwrap_or("default").to_owned(),
    })
}

fn check(args: &Args, policy: Policy) -> anyhow::Result<Report> {
    let account = args.caller.account();
    let groups: Vec<&str> = account.iter().flat_map(|account| &account.groups).map(String::as_str).collect();
    let caller = account.as_ref().map(|account| Caller { user: &account.user, groups: &groups });
    let checker = Checker { change: &read(args)?, caller, now: Timestamp::now() };

    let mut out = BufWriter::new(io::stdout());
    let mut printed = Ok(());
    let (mut report, conflicts) = checker.run(&policy, |object| {
        if args.print && printed.is_ok() {
            printed = print(object, &mut out);
        }
    });
    printed.and_then(|()| out.flush()).or_else(ignore_closed_pipe).context("cannot print the manifests")?;
    if let Some((former, moves)) = policy.before_the_move() {
        let (before, old_conflicts) = checker.run(&former, |_| {});
        report.add_migration(moves, &former, (&before, &old_conflicts), &conflicts);
    }
    Ok(report)
}

fn print(object: &Json, out: &mut impl Write) -> io::Result<()> {
    write!(out, "---\n{}", serde_saphyr::to_string(object).map_err(io::Error::other)?)
}
