//! A server under measurement, and what Linux and its own metrics say of it.

use std::collections::HashMap;
use std::fs;
use std::io::{Read, Seek};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::{panicking, sleep};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::harness::http::Client;
use crate::harness::pki::Identity;

pub const PATIENCE: Duration = Duration::from_secs(300);

/// A temporary folder that holds `tls.crt` and `tls.key`.
pub struct Folder {
    pub ca: String,
    dir: TempDir,
}

impl Folder {
    pub fn with_certificate(name: &str) -> Self {
        let Identity { ca, cert, key } = Identity::new(name);
        let folder = Self { ca, dir: TempDir::with_prefix("ingress-guard-bench-").unwrap() };
        folder.write("tls.crt", &cert);
        folder.write("tls.key", &key);
        folder
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_all(&self, files: &[(String, String)]) {
        for (name, content) in files {
            fs::create_dir_all(self.path().join(name).parent().unwrap()).unwrap();
            self.write(name, content);
        }
    }
}

/// It is killed on drop. The harness's `Process` does not tell its id, which `/proc` needs.
pub struct Server {
    pub address: SocketAddr,
    /// From the start of the process until it was ready.
    pub startup: Duration,
    admin: Option<Client>,
    child: Child,
    stderr: fs::File,
}

/// Nanoseconds on a CPU, by thread. `/proc/PID/stat` counts in steps of 10 ms, too coarse for a short round.
pub struct CpuTimes(HashMap<PathBuf, u64>);

impl Server {
    /// Returns when `admin` says that it is ready, or with no `admin`, when it listens.
    pub fn start(command: &mut Command, address: SocketAddr, admin: Option<SocketAddr>) -> Self {
        let stderr = tempfile::tempfile().unwrap();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(stderr.try_clone().unwrap());
        let began = Instant::now();
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut server = Self { address, startup: Duration::ZERO, admin: admin.map(Client::plain), child, stderr };
        while !server.is_ready() {
            assert_eq!(server.child.try_wait().unwrap(), None, "{command:?} has exited");
            assert!(began.elapsed() < PATIENCE, "{command:?} is not ready");
            sleep(Duration::from_millis(5));
        }
        server.startup = began.elapsed();
        server
    }

    pub fn is_ready(&self) -> bool {
        match &self.admin {
            Some(admin) => admin.get("/readyz").is_ok(),
            None => TcpStream::connect(self.address).is_ok(),
        }
    }

    /// The sum of the series `ingress_guard_NAME` that have all of `labels`, each written as `key="value"`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> usize {
        sum_of_series(self.admin.as_ref().expect("ingress-guard"), &format!("ingress_guard_{name}"), labels)
    }

    pub fn cpu_times(&self) -> CpuTimes {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        let times = threads.filter_map(|thread| {
            let path = thread.ok()?.path().join("schedstat");
            let nanoseconds = fs::read_to_string(&path).ok()?.split(' ').next()?.parse().ok()?;
            Some((path, nanoseconds))
        });
        CpuTimes(times.collect())
    }

    pub fn cpu_since(&self, before: &CpuTimes) -> Duration {
        let now = self.cpu_times().0;
        let spent = now.iter().map(|(thread, time)| time - before.0.get(thread).unwrap_or(&0)).sum();
        assert!(spent > 0, "this kernel keeps no /proc/PID/task/TID/schedstat");
        Duration::from_nanos(spent)
    }

    pub fn resident_mib(&self) -> f64 {
        self.status_mib("VmRSS:")
    }

    pub fn peak_mib(&self) -> f64 {
        self.status_mib("VmHWM:")
    }

    fn status_mib(&self, key: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let kib = status.split_once(key).and_then(|(_, rest)| rest.split_whitespace().next());
        kib.expect("a running process").parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let mut log = String::new();
        if panicking() && self.stderr.rewind().and_then(|()| self.stderr.read_to_string(&mut log)).is_ok() {
            eprintln!("---- log of the server on {}\n{log}", self.address);
        }
    }
}

pub fn sum_of_series(client: &Client, name: &str, labels: &[&str]) -> usize {
    let page = client.get("/metrics");
    assert!(page.is_ok(), "{page:?}");
    let series = page.text.lines().filter_map(|line| line.strip_prefix(name));
    let chosen = series.filter(|rest| rest.starts_with([' ', '{']) && labels.iter().all(|label| rest.contains(label)));
    chosen.map(|rest| rest.rsplit(' ').next().unwrap().parse::<f64>().unwrap() as usize).sum()
}
