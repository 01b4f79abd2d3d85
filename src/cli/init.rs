//! `ingress-guard init`

use std::io::{self, Write};
use std::process::ExitCode;

use super::source::Source;
use crate::adoption::{Wishes, draft};
use crate::manifests::Wanted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Also write down the owner of every other host
    #[arg(long)]
    pin: bool,
    /// The preset to start from
    #[arg(long, default_value = "baseline", value_parser = ["baseline", "strict", "isolated"])]
    preset: String,
    /// What to print
    #[arg(long, value_enum, default_value = "policy")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A policy file
    Policy,
    /// The chart's values
    Values,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let listing = args.source.list(Wanted::All, false)?;
    let draft = draft(&listing, &Wishes { preset: &args.preset, pin: args.pin, only: args.source.only() })?;
    for object in &draft.past_a_limit {
        writeln!(io::stderr(), "note: {object} is past a limit, so no policy lets it be created again")?;
    }
    let policy = draft.to_string();
    let text = match args.format {
        Format::Policy => policy,
        Format::Values => {
            let indented = policy.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("  {line}\n") });
            "audit:\n  stored: true\npolicy:\n".to_owned() + &indented.collect::<String>()
        }
    };
    super::print(text.as_bytes())
}
