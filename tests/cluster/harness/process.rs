//! Child processes: ones that run to their end, and servers that die with their owner.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use serde_json::Value;

use super::wait;

/// A free address for a program that cannot take port 0. It lies below the ephemeral range, so that no outgoing
/// connection takes it before the program starts, or while it restarts.
pub fn free_address() -> SocketAddr {
    static NEXT: LazyLock<AtomicUsize> = LazyLock::new(|| AtomicUsize::new(fastrand::usize(..10_000)));
    loop {
        let port = 20_000 + NEXT.fetch_add(1, Ordering::Relaxed) % 10_000;
        if let Ok(listener) = TcpListener::bind(("127.0.0.1", port as u16)) {
            return listener.local_addr().unwrap();
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Standard output, of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

pub fn run(command: &mut Command, input: &str) -> Finished {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // A program may fill its output's pipe before it has read all of its input.
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()).unwrap());
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A server. It is killed on drop, and the end of its log is shown if the test is failing.
pub struct Process {
    child: Mutex<Child>,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Process {
    /// Output goes to `logs` with the extensions `out` and `err`.
    pub fn spawn(command: &mut Command, logs: &Path) -> Self {
        let (stdout, stderr) = (logs.with_extension("out"), logs.with_extension("err"));
        command.stdin(Stdio::null()).stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child: Mutex::new(child), stdout, stderr }
    }

    pub fn stdout(&self) -> JsonLines {
        JsonLines::open(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap_or_default()).into_owned()
    }

    /// Standard output, and then standard error.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap_or_default()).into_owned() + &self.stderr()
    }

    #[track_caller]
    pub fn assert_running(&self) {
        let status = self.child.lock().try_wait().unwrap();
        assert_eq!(status, None, "the process that writes {} has exited", self.stderr.display());
    }

    /// Sends SIGTERM and waits for the exit.
    pub fn terminate(&self) -> ExitStatus {
        self.assert_running();
        let id = self.child.lock().id().to_string();
        run(Command::new("sh").args(["-c", r#"kill -TERM "$0""#, &id]), "").ok();
        wait::value("an exit after SIGTERM", || self.child.lock().try_wait().unwrap())
    }

    pub fn kill(&self) {
        let mut child = self.child.lock();
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.stderr();
            eprintln!("---- end of {}", self.stderr.display());
            for line in log.lines().skip(log.lines().count().saturating_sub(15)) {
                eprintln!("{line:.400}");
            }
        }
    }
}

/// Follows a log of one JSON object a line.
pub struct JsonLines {
    reader: BufReader<File>,
    line: Vec<u8>,
}

impl JsonLines {
    pub fn open(path: &Path) -> Self {
        Self { reader: BufReader::new(File::open(path).unwrap()), line: Vec::new() }
    }

    /// The whole lines written since the last call.
    pub fn fresh(&mut self) -> Vec<Value> {
        let mut records = Vec::new();
        while self.reader.read_until(b'\n', &mut self.line).unwrap() > 0 && self.line.ends_with(b"\n") {
            records.push(serde_json::from_slice(&self.line).expect("a line of JSON"));
            self.line.clear();
        }
        records
    }
}
