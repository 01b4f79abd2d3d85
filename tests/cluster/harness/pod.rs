//! The kubelet's part: turns the stored Deployment into a command line and folders.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::cluster::Cluster;
use super::release::{self, NAMESPACE};

pub struct Pod {
    /// Stands for `/` in the container.
    root: PathBuf,
    spec: Value,
}

impl Pod {
    pub fn create(cluster: &Cluster) -> Self {
        Self::of(cluster, release::pod_template(cluster)["spec"].take())
    }

    pub fn of(cluster: &Cluster, spec: Value) -> Self {
        let pod = Self { root: cluster.unique_path("pod"), spec };
        fs::create_dir(&pod.root).unwrap();
        pod.sync_volumes(cluster);
        pod
    }

    /// The container's own arguments and environment. Only listen addresses, mount paths and `--in-cluster` change.
    pub fn command(&self, binary: &Path, cluster: &Cluster, api_server: SocketAddr) -> Command {
        let kubeconfig = self.root.join("kubeconfig");
        let token = cluster.token(NAMESPACE, text(&self.spec["serviceAccountName"]));
        fs::write(&kubeconfig, cluster.kubeconfig(api_server, &token).to_string()).unwrap();

        let mut command = Command::new(binary);
        command.env_clear().env("KUBECONFIG", &kubeconfig).current_dir(&self.root);
        for variable in items(&self.container()["env"]) {
            command.env(text(&variable["name"]), self.outside(text(&variable["value"])));
        }
        for argument in items(&self.container()["args"]).map(text) {
            command.arg(match argument.split_once('=') {
                Some((flag @ ("--listen" | "--admin-listen"), _)) => format!("{flag}=127.0.0.1:0"),
                Some((flag, value)) => format!("{flag}={}", self.outside(value)),
                None if argument == "--in-cluster" => format!("--kubeconfig={}", kubeconfig.display()),
                None => argument.to_owned(),
            });
        }
        command
    }

    /// The path of the `readinessProbe` or `livenessProbe`.
    pub fn probe(&self, kind: &str) -> &str {
        text(&self.container()[kind]["httpGet"]["path"])
    }

    /// Brings each mounted ConfigMap and Secret up to date.
    pub fn sync_volumes(&self, cluster: &Cluster) {
        for mount in items(&self.container()["volumeMounts"]) {
            let volume = items(&self.spec["volumes"]).find(|volume| volume["name"] == mount["name"]).unwrap();
            let (resource, name) = match volume.get("secret") {
                Some(secret) => ("secrets", text(&secret["secretName"])),
                None => ("configmaps", text(&volume["configMap"]["name"])),
            };
            let source = cluster.api.get(&format!("/api/v1/namespaces/{NAMESPACE}/{resource}/{name}")).ok();
            let files = source["data"].as_object().into_iter().flatten().map(|(name, value)| match resource {
                "secrets" => (name.as_str(), BASE64_STANDARD.decode(text(value)).unwrap()),
                _ => (name.as_str(), text(value).into()),
            });
            project(self.outside(text(&mount["mountPath"])).as_ref(), files);
        }
    }

    fn container(&self) -> &Value {
        &self.spec["containers"][0]
    }

    /// Where a path under one of the mounts is on this machine. Other text is unchanged.
    fn outside(&self, value: &str) -> String {
        let mounted = items(&self.container()["volumeMounts"]).any(|at| value.starts_with(text(&at["mountPath"])));
        if mounted { format!("{}{value}", self.root.display()) } else { value.to_owned() }
    }
}

/// Writes a volume as the kubelet does: each file is a link through `..data`, which one rename moves to a new folder.
fn project<'a>(volume: &Path, files: impl Iterator<Item = (&'a str, Vec<u8>)>) {
    let generation = format!("..{}", fastrand::u64(..));
    fs::create_dir_all(volume.join(&generation)).unwrap();
    let names: Vec<_> = files
        .map(|(name, bytes)| fs::write(volume.join(&generation).join(name), bytes).map(|()| name).unwrap())
        .collect();

    let previous = fs::read_link(volume.join("..data"));
    symlink(&generation, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
    for name in names.into_iter().filter(|name| !volume.join(name).is_symlink()) {
        symlink(Path::new("..data").join(name), volume.join(name)).unwrap();
    }
    if let Ok(previous) = previous {
        fs::remove_dir_all(volume.join(previous)).unwrap();
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().expect("a pod spec that the stand-in for the kubelet understands")
}
