//! `ingress-guard hosts`

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use super::policy::PolicyArgs;
use super::source::Source;
use crate::glob::Globs;
use crate::hosts::{Tenancy, View};
use crate::manifests::Wanted;
use crate::model::names;
use crate::text::{self, Plain, Quoted};

#[derive(clap::Args)]
#[command(mut_arg("live_policy", |flag| flag.conflicts_with("existing")))]
pub struct Args {
    /// A host, or a glob in which * is any text [default: all]
    pattern: Option<String>,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    source: Source,
    /// What to print
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One row for each object on a host
    #[value(alias = "text")]
    Table,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let policy = args.policy.load(&args.source.cluster)?.0?;
    let mut listing = args.source.list(Wanted::Only(policy.families()), policy.reads_namespaces())?;
    if let Some(note) = listing.drop_unjudged(&policy) {
        writeln!(io::stderr(), "note: {note}")?;
    }
    let facts = listing.facts_with_holds(&policy);
    let (view, pattern) = (policy.view(&facts), names::canonical_host(args.pattern.as_deref().unwrap_or("*")));
    let mut hosts: Vec<Tenancy> = matching(&view, &pattern).iter().map(|host| view.tenancy(host)).collect();
    hosts.retain(|host| args.source.only().is_none_or(|only| host.objects.iter().any(|one| one.namespace == only)));
    let mut out = Vec::new();
    match args.format {
        Format::Json => writeln!(out, "{}", serde_json::json!({"hosts": hosts}))?,
        Format::Table if hosts.is_empty() => writeln!(out, "No stored host matches {}.", Quoted(&pattern))?,
        Format::Table => {
            let heads = ["HOST", "NAMESPACE", "OBJECT", "ROLE", "SHARED WITH", "POLICY"];
            text::table(heads, hosts.iter().flat_map(rows).collect(), &mut out)?;
        }
    }
    super::print(&out)
}

/// One host is shown even if nobody holds it, with the wildcards over it.
fn matching(view: &View, pattern: &str) -> Vec<Arc<str>> {
    if !pattern.contains(['*', '?']) {
        return [pattern.into()].into_iter().chain(view.stored_wildcards_over(pattern)).collect();
    }
    let glob = Globs::from(vec![pattern.to_owned()]);
    view.stored_hosts().into_iter().filter(|host| glob.matches(host)).cloned().collect()
}

fn rows(tenancy: &Tenancy) -> Vec<[String; 6]> {
    let cell = |text: &str| if text.is_empty() { "-".into() } else { Plain(text).to_string() };
    let shared = cell(&tenancy.shared_with.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(","));
    let entry =
        tenancy.entry.as_ref().map(|entry| format!("hosts[{}] {}: {}", entry.index, entry.name, entry.grantees));
    let row = |namespace: &str, object: &str, role: &str| {
        let entry = cell(entry.as_deref().unwrap_or_default());
        [cell(&tenancy.host), cell(namespace), cell(object), role.into(), shared.clone(), entry]
    };
    let objects = tenancy.objects.iter().map(|one| {
        let role = match one.held_until {
            Some(end) => &format!("held until {end}"),
            None if one.guest => "guest",
            None if tenancy.holders.first() == Some(&one.namespace) => "holder",
            None if tenancy.agreed => "sharer",
            None => "conflict",
        };
        row(&one.namespace, &format!("{}/{}", one.kind, one.name), role)
    });
    objects.chain(tenancy.objects.is_empty().then(|| row("", "", "free"))).collect()
}
