//! Runs `helm template` and finds things in its output.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::tools;

pub const VALIDATING: &str = "ValidatingWebhookConfiguration";
pub const MUTATING: &str = "MutatingWebhookConfiguration";
/// The chart only passes a certificate on, so its shape is enough.
pub const PEM: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The release is `ingress-guard`, in the namespace `guard` unless `arguments` name another.
pub fn template(values: &Value, arguments: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, values.to_string()).unwrap();
    let mut helm = tools::command("helm");
    helm.args(["template", "ingress-guard", "charts/ingress-guard", "--namespace=guard", "--values"]);
    helm.arg(file.path()).args(arguments).current_dir(repository()).output().unwrap()
}

pub fn render(values: &Value) -> Manifests {
    render_with(values, &[])
}

pub fn render_with(values: &Value, arguments: &[&str]) -> Manifests {
    Manifests::parse(stdout(template(values, arguments)))
}

pub fn succeed(command: &mut Command) -> String {
    stdout(command.output().unwrap())
}

fn stdout(output: Output) -> String {
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    text
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list"))
}

pub fn selects(labels: &Value, object: &Value) -> bool {
    labels.as_object().unwrap().iter().all(|(key, value)| object["metadata"]["labels"][key] == *value)
}

pub struct Manifests {
    pub text: String,
    pub objects: Vec<Value>,
}

impl Manifests {
    pub fn parse(text: String) -> Self {
        Self { objects: serde_saphyr::from_multiple(&text).unwrap(), text }
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.objects.iter().filter(|object| object["kind"] == kind).collect()
    }

    pub fn one(&self, kind: &str) -> &Value {
        let found = self.all(kind);
        assert_eq!(found.len(), 1, "objects of kind {kind}");
        found[0]
    }

    pub fn named(&self, kind: &str, name: &str) -> &Value {
        let found = self.all(kind).into_iter().find(|object| object["metadata"]["name"] == name);
        found.unwrap_or_else(|| panic!("no {kind} is named {name}"))
    }

    pub fn webhook(&self, kind: &str) -> &Value {
        &self.one(kind)["webhooks"][0]
    }

    pub fn pod(&self) -> &Value {
        &self.one("Deployment")["spec"]["template"]["spec"]
    }

    pub fn container(&self) -> &Value {
        &self.pod()["containers"][0]
    }

    pub fn flag(&self, name: &str) -> Option<&str> {
        let prefix = format!("--{name}=");
        items(&self.container()["args"]).iter().find_map(|argument| argument.as_str()?.strip_prefix(&prefix))
    }

    /// The volume that holds the file a flag names. It must be mounted whole, or the file would never change.
    pub fn volume_of(&self, flag: &str) -> &Value {
        let folder = Path::new(self.flag(flag).unwrap()).parent().unwrap().to_str().unwrap();
        let mount = items(&self.container()["volumeMounts"]).iter().find(|mount| mount["mountPath"] == folder).unwrap();
        assert_eq!(mount.get("subPath"), None);
        items(&self.pod()["volumes"]).iter().find(|volume| volume["name"] == mount["name"]).unwrap()
    }
}
