//! The command line: one file a subcommand.

mod audit;
mod caller;
mod check;
mod doctor;
mod explain;
mod hosts;
mod init;
mod policy;
mod probe;
mod scan;
mod serve;
mod source;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A Kubernetes admission webhook that keeps each hostname with its namespace
#[derive(Parser)]
#[command(name = "ingress-guard", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the webhook
    Serve(Box<serve::Args>),
    /// Give the cluster's verdict on manifest files, with no cluster
    Check(check::Args),
    /// Judge every object stored in a cluster, as if it were new
    Scan(scan::Args),
    /// Draft a policy that admits all that is stored
    Init(init::Args),
    /// Show who holds each host
    Hosts(hosts::Args),
    /// Check that nothing in a cluster leaves a way around the guard
    Doctor(doctor::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Filter and summarise audit logs
    Audit(audit::Args),
    /// Exit 0 if a running webhook is ready
    Probe(probe::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Serve(args) => serve::run(*args),
        Command::Check(args) => check::run(args),
        Command::Scan(args) => scan::run(args),
        Command::Init(args) => init::run(args),
        Command::Hosts(args) => hosts::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Probe(args) => probe::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ingress-guard", &mut script);
            print(&script)
        }
    };
    result.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::from(2)
    })
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: &[u8]) -> anyhow::Result<ExitCode> {
    match io::stdout().write_all(text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
