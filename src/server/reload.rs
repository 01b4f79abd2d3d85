//! Reloads the policy when its file, or a schema file that it names, changes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::App;
use crate::audit::journal::Event;
use crate::metrics::Metrics;
use crate::policy::{Policy, Sources};
use crate::text;

/// Contents are compared, so a ConfigMap volume's symlink swap counts as any other change does.
const POLL: Duration = Duration::from_secs(1);
/// An editor truncates before it writes, and an empty file is a valid policy.
const SETTLE: Duration = Duration::from_millis(100);

pub fn announce(policy: &Policy, metrics: &Metrics) {
    metrics.policy_loaded(policy.hash());
    tracing::info!("policy {} is in force", policy.hash());
    for (id, versions) in policy.schemas() {
        tracing::info!("{id} applies to {}", text::list(versions, "and"));
    }
    policy.warnings().for_each(|warning| tracing::warn!("{warning}"));
}

pub async fn follow_policy(app: Arc<App>, path: PathBuf, mut sources: Sources) {
    loop {
        tokio::time::sleep(POLL).await;
        let (app, path, known) = (app.clone(), path.clone(), sources.clone());
        if let Ok(Some(read)) = tokio::task::spawn_blocking(move || reload(&app, &path, &known)).await {
            sources = read;
        }
    }
}

/// Returns the files as they were read, if there was a change to act on.
fn reload(app: &App, path: &std::path::Path, known: &Sources) -> Option<Sources> {
    if !known.have_changed() {
        return None;
    }
    let sources = Sources::default();
    let loaded = Policy::load_from(path, &sources);
    std::thread::sleep(SETTLE);
    if sources.have_changed() {
        return None;
    }
    match loaded {
        Ok(policy) => {
            let policy = Arc::new(policy);
            if app.policy.swap(policy.clone()).assignments() != policy.assignments() {
                read_again(app, &policy);
            }
            announce(&policy, &app.metrics);
            if let Some(journal) = &app.journal {
                journal.note(Event::Policy, policy.hash());
            }
        }
        Err(error) => {
            app.metrics.policy_reload_failures.inc();
            app.metrics.policy_last_reload_successful.set(0);
            tracing::error!("the new policy is refused, and {} stays in force: {error}", app.policy.load().hash());
        }
    }
    Some(sources)
}

/// What a stored object holds depends on which kinds are judged, and on who serves it.
fn read_again(app: &App, policy: &Policy) {
    if let Some(cluster) = &app.cluster {
        return cluster.read_again();
    }
    match app.existing.load(policy) {
        Ok(facts) => app.facts.replace(facts),
        Err(error) => tracing::error!("--existing cannot be read again, and counts as it did: {error}"),
    }
}
