//! A running `serve`, a blocking client for it, and the reviews to send.

pub mod client;
pub mod review;
pub mod server;
pub mod shapes;

#[expect(dead_code, reason = "the cluster suite uses the rest")]
#[path = "../../cluster/harness/pki.rs"]
pub mod pki;
#[expect(dead_code, reason = "the cluster suite uses the rest")]
#[path = "../../cluster/harness/process.rs"]
pub mod process;
#[path = "../../cluster/harness/wait.rs"]
pub mod wait;

use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The binary, with no setting inherited from whoever runs the tests.
pub fn program<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ingress-guard"));
    command.args(arguments).env_clear();
    command
}

/// A file, by its path from the project's folder.
pub fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap_or_else(|error| panic!("{path}: {error}"))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text:.3000}");
}
