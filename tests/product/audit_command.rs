//! `ingress-guard audit`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

fn spawn(args: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ingress-guard"));
    command.arg("audit").args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

pub fn audit(args: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut child = spawn(args);
    // A refused flag ends the program before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), out, err }
}

fn finding(rule: &str, mode: &str) -> Value {
    json!({"rule": rule, "mode": mode, "field": "spec", "message": "m", "help": "h"})
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

/// A call on the given day of March 2020, which is also its uid.
fn record(day: u8, ingress: &str, user: &str, findings: &[Value]) -> Value {
    let (namespace, name) = ingress.split_once('/').unwrap();
    json!({
        "time": format!("2020-03-{day:02}T00:00:00.25Z"), "phase": "validate", "uid": day.to_string(),
        "operation": "CREATE", "dryRun": false, "user": user, "groups": [], "namespace": namespace, "name": name,
        "allowed": findings.iter().all(|finding| finding["mode"] != "deny"), "findings": findings, "patch": [],
    })
}

fn log() -> String {
    let tls = || finding("require-tls", "warn");
    let patch = json!([{"op": "add", "path": "/spec/ingressClassName", "value": "nginx"}]);
    let records = [
        with(with(record(1, "shop/web", "ann", &[]), "phase", json!("mutate")), "patch", patch),
        record(2, "shop/web", "ann", &[tls(), tls(), with(tls(), "existing", json!(true))]),
        record(3, "blog/web", "bob", &[finding("snippets", "deny"), finding("require-tls", "audit")]),
        record(4, "shop/old", "bob", &[with(tls(), "existing", json!(true))]),
        record(5, "legacy/app", "cy", &[with(tls(), "override", json!("moving"))]),
        json!({"time": "2020-03-06T00:00:00Z", "phase": "validate", "uid": "6", "allowed": false, "error": "too big"}),
    ];
    records.map(|record| format!("{record}\n")).concat()
}

#[test]
fn the_table_has_a_row_for_each_call() {
    let run = audit(&["-"], log());
    let expected = "\
TIME                  PHASE     OPERATION     NAMESPACE     INGRESS           USER              VERDICT  KIND       DETAILS
2020-03-01T00:00:00Z  mutate    CREATE        shop          web               ann               allowed  Ingress    patched
2020-03-02T00:00:00Z  validate  CREATE        shop          web               ann               allowed  Ingress    require-tls (warn), require-tls (warn, existing)
2020-03-03T00:00:00Z  validate  CREATE        blog          web               bob               denied   Ingress    snippets (deny), require-tls (audit)
2020-03-04T00:00:00Z  validate  CREATE        shop          old               bob               allowed  Ingress    require-tls (warn, existing)
2020-03-05T00:00:00Z  validate  CREATE        legacy        app               cy                allowed  Ingress    require-tls (warn)
2020-03-06T00:00:00Z  validate  -             -             -                 -                 denied   Ingress    error: too big
";
    assert_eq!((run.code, &*run.out, &*run.err), (0, expected, ""));
}

#[test]
fn the_summary_says_who_would_be_denied() {
    let expected = "\
5 calls: 3 allowed, 2 denied.

require-tls: deny mode would refuse 2 further calls by 2 users, to 2 Ingresses in 2 namespaces.
NAMESPACE  INGRESS  USER  WOULD-DENY  DENIED  OVERRIDDEN  EXISTING  KIND
blog       web      bob   1           0       0           0         Ingress
legacy     app      cy    0           0       1           0         Ingress
shop       old      bob   0           0       0           1         Ingress
shop       web      ann   1           0       0           0         Ingress

snippets: deny mode would refuse no further call.
NAMESPACE  INGRESS  USER  WOULD-DENY  DENIED  OVERRIDDEN  EXISTING  KIND
blog       web      bob   0           1       0           0         Ingress
";
    assert_eq!(audit(&["-", "--summary"], log()).out, expected);
    let one = audit(&["-", "--format", "summary", "--rule", "require-tls"], log()).out;
    assert!(one.contains("2 further calls") && !one.contains("snippets"), "{one}");
}

#[test]
fn filters_combine() {
    for (filter, expected) in [
        ("-n shop", "124"),
        ("-n blog --namespace legacy", "35"),
        ("--user bob -n shop", "4"),
        ("--rule snippets", "3"),
        ("--kind Ingress", "123456"),
        ("--kind HTTPRoute", ""),
        ("--verdict allowed", "1245"),
        ("--verdict warned", "245"),
        ("--verdict denied", "36"),
        ("--since 2020-03-06", "6"),
        ("--since 2020-03-02T01:00:00+02:00 --until 2020-03-06", "2345"),
        ("--since 1h", ""),
        ("--until 7d", "123456"),
    ] {
        let args: Vec<_> = ["-", "--format", "json"].into_iter().chain(filter.split(' ')).collect();
        let run = audit(&args, log());
        let uid = |line| serde_json::from_str::<Value>(line).unwrap()["uid"].as_str().unwrap().to_owned();
        assert_eq!((run.code, &*run.out.lines().map(uid).collect::<String>()), (0, expected), "{filter}");
    }
}

#[test]
fn records_are_found_in_kubectl_logs_and_printed_unchanged() {
    let log = log();
    let first = log.lines().next().unwrap();
    let (pod, time) = ("[pod/ingress-guard-1/webhook] ", "2020-03-01T00:00:00.123456789Z ");
    let prefixes = ["\u{feff}".to_owned(), pod.into(), time.into(), format!("{pod}{time}"), "\0\0".into(), "".into()];
    let mut input = Vec::new();
    for (prefix, line) in prefixes.iter().zip(log.lines()) {
        write!(input, "{prefix}{line} \r\n\r\n{time} WARN bad body {first}\n{{\"level\":\"info\"}}\n").unwrap();
        input.extend(b"\xff\xfe\n");
    }
    write!(input, "{}\n{pod}{}", &first[..30], &first[..90]).unwrap();
    let run = audit(&["-", "--format", "json"], input);
    assert_eq!((run.code, run.out, &*run.err), (0, log, "Passed over 2 torn records.\n"));
}

#[test]
fn users_text_stays_text() {
    let evil = "x\n\x1b[2J\u{202e}";
    let mut record = record(1, &format!("{evil}/{evil}"), evil, &[finding(evil, evil)]);
    for key in ["error", "operation", "phase"] {
        record[key] = evil.into();
    }
    for (format, lines) in [("table", 2), ("summary", 5)] {
        let out = audit(&["-", "--format", format], record.to_string()).out;
        assert!(out.contains(r"x\n\u{1b}[2J\u{202e}") && !out.contains(['\x1b', '\u{202e}']), "{out}");
        assert_eq!(out.lines().count(), lines, "{out}");
    }
}

#[test]
fn an_unreadable_file_is_named_and_does_not_stop_the_others() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log()).unwrap();
    let run = audit(&["missing.log", file.path().to_str().unwrap(), "--format", "json"], "");
    assert_eq!((run.code, run.out), (2, log()));
    assert!(run.err.contains("cannot read missing.log: No such file"), "{}", run.err);
}

#[test]
fn an_empty_answer_or_a_bad_time_is_explained() {
    for (args, input, code, message) in [
        (&["-"][..], "hello\n".to_owned(), 0, "Found no audit records."),
        (&["-", "--user", "dee"], log(), 0, "Read 6 records, and none matches."),
        (&["-", "--rule", "snipets"], log(), 0, "Did you mean \"snippets\"?"),
        (&["-", "--since", "2020-03-01T12:00:00"], log(), 2, "expected a time with its zone"),
        (&["-", "--since", "1h", "--until", "2h"], log(), 2, "must be earlier than --until"),
    ] {
        let run = audit(args, input);
        assert_eq!((run.code, &*run.out), (code, ""), "{args:?}");
        assert!(run.err.contains(message), "{args:?}: {}", run.err);
    }
}

#[test]
fn a_followed_log_is_printed_as_it_comes_and_a_closed_pipe_is_no_error() {
    let mut child = spawn(&["-", "--format", "json"]);
    let mut input = child.stdin.take().unwrap();
    input.write_all(log().as_bytes()).unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(log().starts_with(&first));
    while input.write_all(log().as_bytes()).is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}
