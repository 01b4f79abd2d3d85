//! Finds the programs that the suite runs: where a variable points, or where `scripts/tools` put them.

use std::env;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kubernetes {
    Current,
    /// The last release that serves `extensions/v1beta1`.
    Old,
}

impl Kubernetes {
    /// This release's `kube-apiserver` or `kubectl`.
    pub fn command(self, program: &str) -> Command {
        match self {
            Self::Current => locate(program, "k8s-1.34.3", "TEST_"),
            Self::Old => locate(program, "k8s-1.21.2", "TEST_OLD_"),
        }
    }
}

pub fn command(program: &str) -> Command {
    match program {
        "etcd" | "helm" => locate(program, "common", "TEST_"),
        "traefik" | "nginx" | "pcregrep" | "flux" => locate(program, program, "TEST_"),
        "promtool" => locate(program, "prometheus", "TEST_"),
        _ => Kubernetes::Current.command(program),
    }
}

/// A binary that `scripts/past-release` builds: that of the `first` release or of the `last`.
pub fn past_release(which: &str) -> PathBuf {
    let variable = format!("TEST_{}_RELEASE", which.to_uppercase());
    env::var_os(&variable).unwrap_or_else(|| panic!("{variable}, as scripts/cluster-test sets it")).into()
}

fn locate(program: &str, set: &str, prefix: &str) -> Command {
    let variable = format!("{prefix}{}", program.to_uppercase().replace('-', "_"));
    let path = env::var_os(&variable).filter(|path| !path.is_empty()).map(PathBuf::from).unwrap_or_else(|| {
        let cache = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let cache = cache.unwrap_or_else(|| env::home_dir().expect("a home folder").join(".cache"));
        cache.join("ingress-guard/tools").join(set).join("bin").join(program)
    });
    assert!(path.is_file(), "{} is missing: run `scripts/tools {set}`, or set {variable}", path.display());
    let mut command = Command::new(path);
    // No test may reach the cluster of whoever runs the suite.
    command.env("KUBECONFIG", "/dev/null");
    command
}
