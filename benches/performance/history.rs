//! `audit --history --host` over a large log.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::Options;
use crate::figures::Figures;
use crate::harness::http::Client;
use crate::objects::{Case, Id};
use crate::report::{grouped, table};
use crate::standalone::{HOST, Standalone};

/// A change is a call, and a stored record from each of two replicas.
const RECORDS_A_CHANGE: usize = 3;

pub fn run(options: &Options, figures: &mut Figures) {
    let (changes, objects) = (options.ingresses(1_000_002) / RECORDS_A_CHANGE, options.ingresses(10_000));
    let guard = Standalone::guard(options, 2);
    Client::tls(guard.server.address, HOST, &guard.folder.ca).post("/validate", &Case::new_backend().review).ok();
    let log = guard.folder.path().join("audit.log");
    let call: Value = fs::read_to_string(&log).unwrap().parse().unwrap();
    let log = log.with_file_name("large.log");
    write_log(&log, &call, changes, objects);

    let cases = [(Id::stored(0).host(), changes.div_ceil(objects)), ("*".into(), changes)];
    let results = cases.each_ref().map(|(host, lines)| measure(&options.binary, &log, host, *lines));
    let rows = cases.iter().zip(results);
    table(
        &format!(
            "The history in {} records, {} MB",
            grouped(changes * RECORDS_A_CHANGE),
            log.metadata().unwrap().len() / 1_000_000
        ),
        "`--host` | changes | seconds | peak, MiB",
        rows.map(|((host, lines), [seconds, peak])| {
            format!("`{host}` | {} | {seconds:.1} | {peak:.0}", grouped(*lines))
        }),
    );
    figures.history_seconds = Some(results[0][0].max(results[1][0]));
    figures.history_mib = Some(results[0][1].max(results[1][1]));
}

/// No two changes are alike.
fn write_log(path: &Path, call: &Value, changes: usize, objects: usize) {
    let (mut out, mut numbers) = (BufWriter::new(File::create(path).unwrap()), [0, 0]);
    for change in 0..changes {
        let (mut record, id) = (call.clone(), Id::stored(change % objects));
        record["changes"][0]["after"] = format!("web-{change}:8080").into();
        let own = json!({
            "time": Timestamp::UNIX_EPOCH + SignedDuration::from_secs(change as i64), "namespace": id.namespace,
            "name": id.name, "hosts": [id.host()], "objectUid": format!("{:036}", change % objects),
            "oldResourceVersion": change, "checksum": change as u16,
        });
        let members = record.as_object_mut().unwrap();
        members.extend(own.as_object().unwrap().clone());
        for (index, replica) in [change % 2, 0, 1].into_iter().enumerate() {
            if index == 1 {
                let of_calls = [
                    "uid",
                    "dryRun",
                    "user",
                    "groups",
                    "peer",
                    "allowed",
                    "findings",
                    "patch",
                    "policy",
                    "durationMicros",
                ];
                members.retain(|key, _| !of_calls.contains(&key.as_str()));
                members.extend([("phase".into(), json!("stored")), ("resourceVersion".into(), json!(change + 1))]);
            }
            numbers[replica] += 1;
            members["replica"] = format!("ingress-guard-6f7c9d8b5-abcde-0000000{replica}").into();
            members["sequence"] = numbers[replica].into();
            serde_json::to_writer(&mut out, members).unwrap();
            writeln!(out).unwrap();
        }
    }
}

/// Seconds, and the peak of memory in MiB.
fn measure(binary: &Path, log: &Path, host: &str, expected_lines: usize) -> [f64; 2] {
    let (began, mut command) = (Instant::now(), Command::new(binary));
    let mut child =
        command.arg("audit").arg(log).args(["--history", "--host", host]).stdout(Stdio::piped()).spawn().unwrap();
    let (status, output) = (format!("/proc/{}/status", child.id()), BufReader::new(child.stdout.take().unwrap()));
    let (reviewed, peak) = std::thread::scope(|scope| {
        let reader = scope.spawn(|| output.lines().filter(|line| line.as_ref().unwrap().contains(" admin ")).count());
        let mut peak = 0.0;
        // An ended process has no such line.
        while let Some((_, rest)) = fs::read_to_string(&status).unwrap().split_once("VmHWM:") {
            peak = rest.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0;
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        (reader.join().unwrap(), peak)
    });
    assert!(child.wait().unwrap().success());
    assert_eq!(reviewed, expected_lines);
    [began.elapsed().as_secs_f64(), peak]
}
