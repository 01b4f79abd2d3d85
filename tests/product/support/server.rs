//! `ingress-guard serve` on free ports, in a folder of its own.

use std::fs::{self, File};
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use rustls::ClientConfig;
use serde_json::Value;

use super::client::{Connection, Reply};
use super::process::JsonLines;
use super::review::Answer;
use super::{pki, program, wait};
use crate::check::Folder;

/// It is killed on drop, and its log is shown if the test is failing.
pub struct Server {
    child: Mutex<Child>,
    pub folder: Folder,
}

/// Takes `arguments` apart at spaces. Standard output goes to the file `stdout`.
pub fn serve(folder: &Folder, arguments: &str) -> Command {
    let mut command = program(["serve"].into_iter().chain(arguments.split_whitespace()));
    command.env("INGRESS_GUARD_LISTEN", "127.0.0.1:0").env("INGRESS_GUARD_ADMIN_LISTEN", "127.0.0.1:0");
    command.current_dir(folder.path("")).env("TMPDIR", folder.path(""));
    command.stdin(Stdio::null()).stdout(File::create(folder.path("stdout")).unwrap());
    command
}

pub fn empty_folder() -> Folder {
    Folder::with::<&str>(&[])
}

/// Fills `volume/` as the kubelet does: a new folder, then one symlink renamed.
pub fn mount(folder: &Folder, files: &[(&str, &str)]) {
    let volume = folder.path("volume");
    fs::create_dir_all(&volume).unwrap();
    let data = tempfile::tempdir_in(&volume).unwrap().keep();
    for (name, text) in files {
        fs::write(data.join(name), text).unwrap();
        if !volume.join(name).is_symlink() {
            symlink(format!("..data/{name}"), volume.join(name)).unwrap();
        }
    }
    symlink(data, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
}

/// The log of a `serve` that must refuse to start.
#[track_caller]
pub fn refusal(files: &[(&str, &str)], arguments: &str) -> String {
    let folder = Folder::with(files);
    let server = Server::spawn(serve(&folder, arguments), folder);
    let status = wait::value("a refusal to start", || {
        assert!(!server.log().contains("listening"));
        server.exit_status()
    });
    assert_eq!(status.code(), Some(2));
    server.log()
}

impl Server {
    pub fn start(arguments: &str) -> Self {
        Self::start_in(empty_folder(), arguments)
    }

    pub fn with_policy(policy: &str) -> Self {
        Self::start_in(Folder::with(&[("policy.yaml", policy)]), "--policy policy.yaml")
    }

    pub fn start_in(folder: Folder, arguments: &str) -> Self {
        Self::run(serve(&folder, arguments), folder)
    }

    /// Returns once it listens.
    pub fn run(command: Command, folder: Folder) -> Self {
        let server = Self::spawn(command, folder);
        wait::until("the server to listen", || {
            assert_eq!(server.exit_status(), None);
            server.logged_after("webhook listening on ").is_some()
        });
        server
    }

    fn spawn(mut command: Command, folder: Folder) -> Self {
        let child = command.stderr(File::create(folder.path("stderr")).unwrap()).spawn().unwrap();
        Self { child: Mutex::new(child), folder }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path("stderr")).unwrap()).into_owned()
    }

    /// The rest of the first whole line that has `prefix`.
    pub fn logged_after(&self, prefix: &str) -> Option<String> {
        Some(self.log().split_once(prefix)?.1.split_once('\n')?.0.to_owned())
    }

    #[track_caller]
    pub fn wait_for_log(&self, part: &str) -> String {
        wait::value(part, || self.logged_after(part))
    }

    pub fn address(&self) -> SocketAddr {
        self.logged_after("webhook listening on https://").unwrap().parse().unwrap()
    }

    pub fn admin_address(&self) -> SocketAddr {
        self.logged_after("admin listening on http://").unwrap().parse().unwrap()
    }

    /// Trusts the throwaway CA.
    pub fn trust(&self) -> Arc<ClientConfig> {
        pki::connector(&fs::read_to_string(self.logged_after("CA file: ").unwrap()).unwrap()).config().clone()
    }

    pub fn try_connect(&self) -> io::Result<Connection> {
        Connection::open(self.address(), Some(&self.trust()))
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        self.try_connect().unwrap()
    }

    #[track_caller]
    pub fn validate(&self, review: &Value) -> Answer {
        self.connect().call("/validate?timeout=5s", review)
    }

    #[track_caller]
    pub fn mutate(&self, review: &Value) -> Answer {
        self.connect().call("/mutate?timeout=5s", review)
    }

    pub fn admin(&self, route: &str) -> Reply {
        Connection::open(self.admin_address(), None).unwrap().get(route).unwrap()
    }

    /// `series` is written as `/metrics` has it, less the prefix.
    #[track_caller]
    pub fn metric(&self, series: &str) -> u64 {
        let (page, start) = (self.admin("/metrics").text, format!("ingress_guard_{series} "));
        let value = page.lines().find_map(|line| line.strip_prefix(&start));
        value.unwrap_or_else(|| panic!("no {series} in:\n{page}")).parse().unwrap()
    }

    #[track_caller]
    pub fn refused(&self, reason: &str) -> u64 {
        self.metric(&format!("refused_total{{reason=\"{reason}\"}}"))
    }

    /// The audit records on standard output.
    pub fn records(&self) -> Vec<Value> {
        self.records_in("stdout")
    }

    pub fn records_in(&self, file: &str) -> Vec<Value> {
        JsonLines::open(&self.folder.path(file)).fresh()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child.lock()), signal).unwrap();
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.lock().try_wait().unwrap()
    }

    /// The most memory that it has ever held.
    pub fn peak_mebibytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.lock().id())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let child = self.child.get_mut();
        let _ = child.kill();
        let _ = child.wait();
        if std::thread::panicking() {
            eprintln!("---- the server's log\n{:.4000}", self.log());
        }
    }
}
