//! `ingress-guard doctor`

use std::io::Write;
use std::process::ExitCode;

use super::caller::CallerArgs;
use super::source::ClusterArgs;
use crate::doctor::{Item, Status, examine};

#[derive(clap::Args)]
#[command(mut_arg("user", |flag| flag.help("Ask what this tenant may write [default: the roles edit and admin]")))]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    tenant: CallerArgs,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let connection = args.cluster.connect()?;
    let (items, mut out) = (connection.run(examine(&connection.client, args.tenant.account().as_ref()))?, Vec::new());
    match args.format {
        Format::Json => writeln!(out, "{}", serde_json::json!({"items": items}))?,
        Format::Text => {
            for Item { id, status, notes } in &items {
                writeln!(out, "{id}: {}", serde_json::json!(status).as_str().unwrap_or_default())?;
                notes.iter().try_for_each(|note| writeln!(out, "  {note}"))?;
            }
        }
    }
    super::print(&out)?;
    Ok(ExitCode::from(match items.iter().map(|item| item.status).max() {
        Some(Status::Open) => 1,
        Some(Status::Unknown) => 2,
        _ => 0,
    }))
}
