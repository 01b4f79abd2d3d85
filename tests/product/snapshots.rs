//! Pins what people and their scripts read, so that a change of wording is a diff. See docs/testing.md.

use insta::assert_snapshot;
use serde_json::Value;

use crate::check::Folder;
use crate::support::server::Server;
use crate::support::{program, read, review};

const CHECK: &str = "--policy policy.yaml --existing stored.yaml";

fn inputs() -> Folder {
    let file = |name| (name, read(&format!("tests/product/snapshots/inputs/{name}")));
    Folder::with(&["policy.yaml", "stored.yaml", "manifests.yaml", "audit.log"].map(file))
}

/// The exit code and both streams.
fn transcript(arguments: &str) -> String {
    let folder = inputs();
    let output = program(arguments.split(' ')).current_dir(folder.path("")).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    format!("$ ingress-guard {arguments}\n{}\n---- stdout\n{stdout}---- stderr\n{stderr}", output.status)
}

#[test]
fn check_in_each_format() {
    for format in ["text", "json", "sarif", "github"] {
        let text = transcript(&format!("check {CHECK} --format {format} manifests.yaml"));
        // A line for each result keeps a diff readable.
        assert_snapshot!(format!("check-{format}"), text.replace(r#"{"file":"#, "\n{\"file\":"));
    }
    assert_snapshot!("check-print", transcript("check --policy policy.yaml --print stored.yaml"));
}

#[test]
fn explain() {
    let commands = ["explain", "explain host-ownership", "explain safe-path", "explain limits", "explain snipets"];
    assert_snapshot!("explain", commands.map(transcript).join("\n"));
}

#[test]
fn audit_reads_the_first_release_s_log() {
    let flags = ["--format table", "--summary", "--summary --rule snippets", "--verdict warned --format json"];
    assert_snapshot!("audit", flags.map(|flags| transcript(&format!("audit audit.log {flags}"))).join("\n"));
}

#[test]
fn answers_and_audit_records() {
    let server = Server::start_in(inputs(), CHECK);
    let manifests: Vec<Value> =
        serde_saphyr::from_multiple(&read("tests/product/snapshots/inputs/manifests.yaml")).unwrap();
    let mut answers = Vec::new();
    for manifest in &manifests {
        let review = review::create(manifest);
        let answer = server.validate(&server.mutate(&review).patched(&review));
        answers.push(format!("# {}", manifest["metadata"]["name"]));
        answers.push(if answer.allowed { "allowed".into() } else { answer.message });
        answers.extend(answer.warnings.iter().map(|warning| format!("Warning: {warning}")));
    }
    assert_snapshot!("answers", answers.join("\n"));

    let steady = |mut record: Value| {
        for key in ["time", "uid", "peer", "durationMicros", "replica"] {
            assert!(!record[key].is_null(), "no {key} in {record}");
            record[key] = "...".into();
        }
        record.to_string()
    };
    assert_snapshot!("records", server.records().into_iter().map(steady).collect::<Vec<_>>().join("\n"));
}
