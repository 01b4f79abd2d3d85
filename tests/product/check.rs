//! `check` as its users run it: inputs, formats and exit codes.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Folder {
        let folder = TempDir::new().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        Folder(folder)
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    /// A file named `stdin` is the standard input.
    pub fn check(&self, arguments: &str) -> Run {
        self.run(&format!("check {arguments}"))
    }

    pub fn run(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ingress-guard"));
        command.args(arguments.split(' ')).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        let output =
            command.stdin(fs::File::open(self.path("stdin")).map_or(Stdio::null(), Stdio::from)).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn report(&self, arguments: &str) -> Value {
        self.check(&format!("--format json {arguments}")).json()
    }

    /// `namespace/name rule:mode ...` for each Ingress.
    fn verdicts(&self, arguments: &str) -> Vec<String> {
        let report = self.report(arguments);
        assert_eq!(report["errors"], json!([]));
        let line = |result: &Value| {
            let findings = items(&result["findings"]).iter().map(|one| format!(" {}:{}", one["rule"], one["mode"]));
            format!("{}/{}{}", result["namespace"], result["name"], findings.collect::<String>()).replace('"', "")
        };
        items(&report["results"]).iter().map(line).collect()
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The path is on line 11, at column 19.
fn ingress(namespace: &str, name: &str, host: &str, path: &str) -> String {
    format!(
        "apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {name}
  namespace: {namespace}
spec:
  rules:
    - host: {host}
      http:
        paths:
          - path: {path}
            pathType: Prefix
            backend: {{service: {{name: web, port: {{number: 80}}}}}}
"
    )
}

fn web(path: &str) -> String {
    ingress("shop", "web", "shop.example.com", path)
}

fn annotated(annotations: &str) -> String {
    web("/").replace("spec:", &format!("  annotations: {annotations}\nspec:"))
}

mod formats;
mod inputs;
mod migration;
mod repositories;
mod variables;
mod verdicts;
