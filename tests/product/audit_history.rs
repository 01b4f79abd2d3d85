//! `audit --history` and `audit --verify`, and logs as collectors leave them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::audit_command::audit;
use crate::support::assert_has;

fn time(second: u32) -> String {
    format!("2020-03-01T00:{:02}:{:02}Z", second / 60, second % 60)
}

fn merged(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn event(second: u32, event: &str) -> Value {
    json!({"time": time(second), "phase": "replica", "event": event})
}

fn write(second: u32, phase: &str, operation: &str, old_version: u64, checksum: u32) -> Value {
    json!({
        "time": time(second), "phase": phase, "operation": operation, "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress", "namespace": "shop", "name": "web", "hosts": ["shop.test"], "objectUid": "u",
        "oldResourceVersion": old_version, "checksum": checksum,
    })
}

fn call(second: u32, user: &str, operation: &str, old_version: u64, checksum: u32) -> Value {
    merged(write(second, "validate", operation, old_version, checksum), json!({"user": user, "allowed": true}))
}

fn stored(second: u32, operation: &str, [old_version, version]: [u64; 2], checksum: u32) -> Value {
    merged(write(second, "stored", operation, old_version, checksum), json!({"resourceVersion": version}))
}

fn numbered(replica: &str, records: impl IntoIterator<Item = Value>) -> Vec<String> {
    let line = |(record, number)| format!("{}\n", merged(record, json!({"replica": replica, "sequence": number})));
    records.into_iter().zip(1..).map(line).collect()
}

/// Two replicas, of which the second takes over.
fn lines() -> Vec<String> {
    let moved = json!({
        "removedHosts": ["old.test"],
        "changes": [{"what": "route", "action": "changed", "name": "shop.test/", "before": "web:80", "after": "api:80"}],
    });
    let first = [
        event(0, "start"),
        merged(call(1, "dry", "CREATE", 0, 0), json!({"dryRun": true})),
        call(2, "ann", "CREATE", 0, 0),
        stored(3, "CREATE", [0, 10], 1),
        call(4, "failed", "UPDATE", 10, 2),
        merged(call(5, "bob", "UPDATE", 10, 2), moved),
        call(6, "outrun", "UPDATE", 10, 9),
        merged(call(6, "denied", "UPDATE", 10, 2), json!({"allowed": false})),
        merged(stored(7, "UPDATE", [10, 20], 2), json!({"removedHosts": ["old.test"]})),
        call(8, "forged", "UPDATE", 10, 2),
        stored(11, "UPDATE", [20, 30], 3),
        call(12, "forged", "UPDATE", 20, 3),
        event(13, "stop"),
    ];
    let second = [
        event(9, "start"),
        stored(10, "UPDATE", [20, 30], 3),
        call(14, "cy", "DELETE", 30, 0),
        stored(15, "DELETE", [30, 40], 3),
        call(16, "failed", "CREATE", 0, 0),
    ];
    [numbered("a", first), numbered("b", second)].concat()
}

fn users(log: &str, filters: &str) -> String {
    let arguments: Vec<_> = ["-", "--history", "--format=json"].into_iter().chain(filters.split_whitespace()).collect();
    let user = |line: &str| line.parse::<Value>().unwrap()["user"].as_str().unwrap_or("-").to_owned();
    audit(&arguments, log).out.lines().map(user).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_history_has_one_line_for_each_stored_change_in_whatever_order_the_records_come() {
    let expected = "\
TIME                  USER         OPERATION  KIND     NAMESPACE  NAME  CHANGES
2020-03-01T00:00:03Z  ann          CREATE     Ingress  shop       web   added host shop.test
2020-03-01T00:00:07Z  bob          UPDATE     Ingress  shop       web   removed host old.test; changed route shop.test/: web:80 -> api:80
2020-03-01T00:00:10Z  (no review)  UPDATE     Ingress  shop       web   (edits not recorded)
2020-03-01T00:00:15Z  cy           DELETE     Ingress  shop       web   removed host shop.test
";
    for seed in 0..10 {
        let mut lines = [lines(), lines().split_off(seed as usize)].concat();
        fastrand::Rng::with_seed(seed).shuffle(&mut lines);
        let run = audit(&["-", "--history"], lines.concat());
        assert_eq!((run.code, &*run.out, &*run.err), (0, expected, ""));
        assert_eq!(audit(&["-", "--verify"], lines.concat()).code, 0);
    }
}

#[test]
fn the_history_takes_the_filters() {
    for (filters, expected) in [
        ("--host old.test", "bob"),
        ("--host *.test -n shop --name web --kind ingress", "ann bob - cy"),
        ("-n blog", ""),
        ("--user cy --user failed", "cy"),
        ("--verdict allowed", "ann bob cy"),
        ("--verdict denied", ""),
        ("--since 2020-03-01T00:00:07Z --until 2020-03-01T00:00:15Z", "bob -"),
    ] {
        assert_eq!(users(&lines().concat(), filters), expected, "{filters}");
    }
    let hidden = numbered("c", [merged(stored(5, "CREATE", [0, 1], 1), json!({"omittedHosts": 1}))]).concat();
    assert_has(&audit(&["-", "--history", "--host=x.test"], hidden).err, "--host may have missed a change");
}

#[test]
fn where_nobody_was_watching_the_history_shows_admitted_calls_and_says_so() {
    let calls: String = lines().into_iter().filter(|line| line.contains(r#""allowed""#)).collect();
    assert_eq!(users(&calls, ""), "ann failed bob outrun forged forged cy failed");
    let run = audit(&["-", "--history"], calls);
    assert_has(&run.err, "these are admitted calls, which may not have been stored");
    assert_has(&run.out, "CREATE (admitted)");

    let log = lines().concat() + &numbered("c", [call(100, "late", "UPDATE", 50, 5)]).concat();
    assert_eq!(users(&log, ""), "ann bob - cy late");
    assert_has(&audit(&["-", "--history"], log).err, "no replica was watching at the time of 1 admitted call");
}

#[test]
fn a_call_that_failed_is_not_taken_for_a_later_change() {
    let held_up = |since| merged(stored(900, "DELETE", [0, 30], 1), json!({"since": time(since)}));
    let beta = |call| merged(call, json!({"apiVersion": "networking.k8s.io/v1beta1"}));
    let retry = |operation, version| merged(call(2, "bob", operation, version, 0), json!({"checksum": null}));
    let stale =
        |operation| vec![call(1, "ann", operation, 10, 1), call(2, "bob", operation, 10, 1), retry(operation, 20)];
    let mut repeated = stale("UPDATE");
    repeated[2]["time"] = "2020-03-01T00:00:02.2Z".into();
    for (records, expected) in [
        ([repeated, vec![stored(3, "UPDATE", [10, 20], 1)]].concat(), "bob"),
        ([stale("UPDATE"), vec![stored(3, "UPDATE", [10, 20], 1)]].concat(), "ann"),
        ([stale("DELETE"), vec![held_up(1)]].concat(), "ann"),
        (vec![call(1, "ann", "DELETE", 10, 0), stored(900, "DELETE", [10, 20], 1)], "-"),
        (vec![call(1, "ann", "UPDATE", 10, 2), stored(900, "UPDATE", [10, 20], 2)], "-"),
        (vec![call(1, "ann", "DELETE", 10, 0), held_up(800)], "-"),
        (vec![call(1, "ann", "DELETE", 10, 0), held_up(1)], "ann"),
        (
            vec![
                call(1, "ann", "UPDATE", 10, 2),
                beta(call(2, "bob", "UPDATE", 10, 7)),
                stored(3, "UPDATE", [10, 20], 2),
            ],
            "ann",
        ),
    ] {
        assert_eq!(users(&numbered("a", [vec![event(0, "start")], records].concat()).concat(), ""), expected);
    }
}

#[test]
fn a_call_just_before_a_lapse_may_have_been_stored() {
    let killed = numbered(
        "c",
        [
            event(20, "start"),
            call(21, "failed", "CREATE", 0, 0),
            call(200, "ann", "UPDATE", 50, 5),
            event(201, "alive"),
        ],
    );
    let log = [killed, numbered("d", [event(300, "start"), stored(301, "UPDATE", [60, 70], 1)])].concat().concat();
    assert_eq!(users(&log, ""), "ann -");
}

#[test]
fn a_change_that_a_restore_undoes_is_a_change() {
    let undone = merged(stored(9, "UPDATE", [20, 10], 1), json!({"afterGap": true}));
    let first = [event(0, "start"), stored(1, "CREATE", [0, 10], 1), stored(2, "UPDATE", [10, 15], 3)];
    let second = [call(3, "ann", "UPDATE", 15, 2), stored(4, "UPDATE", [15, 20], 2), undone];
    assert_eq!(users(&numbered("a", [first, second].concat()).concat(), ""), "- - ann -");
}

#[test]
fn only_the_history_and_verify_read_the_new_records() {
    let calls: String = lines().into_iter().filter(|line| line.contains(r#""allowed""#)).collect();
    for format in ["table", "wide", "json", "summary"] {
        let [all, alone] = [&lines().concat(), &calls].map(|log| audit(&["-", "--format", format], log));
        assert_eq!((all.out, all.err), (alone.out, alone.err));
    }
    assert_eq!(audit(&["-", "--host=old.test", "--format=json"], calls).out, lines()[5]);
}

#[test]
fn verify_fails_when_any_record_but_a_replica_s_first_or_last_is_removed() {
    let expected = "\
REPLICA  RECORDS  FIRST                 LAST                  GAPS  CLEAN-STOP
a        1 to 13  2020-03-01T00:00:00Z  2020-03-01T00:00:13Z  0     yes
b        1 to 5   2020-03-01T00:00:09Z  2020-03-01T00:00:16Z  0     no

No record is missing, and some replica covered all of 2020-03-01T00:00:00.000Z to 2020-03-01T00:00:16.000Z.
";
    assert_eq!(audit(&["-", "--verify"], lines().concat()).out, expected);
    for (replica, first, count) in [("a", 0, 13), ("b", 13, 5)] {
        for number in 1..=count {
            let mut lines = lines();
            lines.remove(first + number - 1);
            let (run, is_inner) = (audit(&["-", "--verify"], lines.concat()), number != 1 && number != count);
            assert_eq!(run.code, i32::from(is_inner), "{}", run.out);
            assert_eq!(run.out.contains(&format!("Record {number} of {replica} is missing")), is_inner);
        }
    }
}

#[test]
fn verify_names_each_period_that_nobody_covered() {
    let killed = numbered("c", [event(20, "start"), event(40, "alive")]);
    let never_ready = numbered("d", [event(41, "policy"), event(49, "stop")]);
    let log = [lines(), killed, never_ready, numbered("e", [event(50, "start"), event(55, "stop")])].concat().concat();
    for (period, expected) in
        [(None, vec![(16, 20), (40, 50)]), (Some((45, 70)), vec![(45, 50), (55, 70)]), (Some((1, 15)), vec![])]
    {
        let flags =
            period.map(|(since, until)| [format!("--since={}", time(since)), format!("--until={}", time(until))]);
        let arguments: Vec<_> =
            ["-", "--verify"].into_iter().chain(flags.iter().flatten().map(String::as_str)).collect();
        let run = audit(&arguments, &log);
        let found: Vec<_> = run.out.lines().filter(|line| line.starts_with("No replica")).collect();
        let words = |(from, to): &(u32, u32)| format!("No replica covered {} to {}.", time(*from), time(*to));
        assert_eq!(found.join("\n").replace(".000", ""), expected.iter().map(words).collect::<Vec<_>>().join("\n"));
        assert_eq!(run.code, i32::from(!expected.is_empty()));
    }
    let run = audit(&["-", "--verify"], call(1, "ann", "CREATE", 0, 0).to_string());
    assert_eq!((run.code, &*run.out), (1, "Nothing can be verified: no record has a sequence number.\n"));
}

#[test]
fn verify_is_not_content_with_logs_that_end_early_or_begin_late_or_lack_a_kind() {
    let gap = |kind| merged(event(30, "gap"), json!({"since": time(25), "kind": kind}));
    let with_gap = |replica, kind| numbered(replica, [event(0, "start"), gap(kind), event(900, "alive")]);
    let late = numbered("b", [event(300, "start"), event(360, "alive"), event(420, "alive")]).split_off(2);
    let since = format!("--since={}", time(901));
    for (log, flag, expected) in [
        (with_gap("b", "Gateway"), None, "No record is missing"),
        (with_gap("b", "Ingress"), None, "00:00:25.000Z to 2020-03-01T00:00:30.000Z, for the kind Ingress.\n"),
        (with_gap("b", "Gateway"), Some(&*since), "The logs have nothing from that period."),
        (late, None, "Records 1 to 2 of b are missing"),
        (numbered("b", [call(999, "ann", "CREATE", 0, 0)]), None, "00:15:00.000Z to 2020-03-01T00:16:39.000Z.\n"),
    ] {
        let arguments: Vec<_> = ["-", "--verify"].into_iter().chain(flag).collect();
        let run = audit(&arguments, [with_gap("a", "Ingress"), log].concat().concat());
        assert_has(&run.out, expected);
        assert_eq!(run.code, i32::from(expected != "No record is missing"));
    }
}

#[test]
fn a_user_s_text_is_not_taken_for_a_wrapper() {
    let user = "x stdout F y stdout P z";
    let record = format!(r#"{{"time":"{}","phase":"validate","user":"{user}","allowed":true,"sequence":1}}"#, time(0));
    for (start, end) in (8..record.len()).map(|at| record.split_at(at)) {
        let log = format!("{0} stdout P {start}\n{0} stdout F {end}\n", time(0));
        assert_eq!(audit(&["-", "--format=json"], log).out, record.clone() + "\n");
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Wraps a piece of a line. The second argument is the stream, and the third says whether the piece is the last.
type Wrapper = fn(&str, &str, bool) -> String;

#[test]
fn a_log_reads_the_same_however_a_collector_has_left_it() {
    fn cri(text: &str, stream: &str, is_last: bool) -> String {
        format!("2020-03-01T00:00:00.123456789+01:00 {stream} {} {text}", if is_last { "F" } else { "P" })
    }
    fn docker(text: &str, stream: &str, is_last: bool) -> String {
        json!({"log": text.to_owned() + if is_last { "\n" } else { "" }, "stream": stream, "time": time(0)}).to_string()
    }
    fn without_its_time(line: &str) -> String {
        let mut record: Value = line.parse().unwrap();
        let time = record.as_object_mut().unwrap().remove("time");
        format!("{}\n", json!({"jsonPayload": record, "timestamp": time}))
    }
    let wrappers: [Wrapper; 7] = [
        cri,
        docker,
        |text, stream, _| json!({"message": text, "stream": stream, "kubernetes": {"pod_name": "a"}}).to_string(),
        |text, _, _| json!({"labels": {}, "line": text, "timestamp": time(0)}).to_string(),
        |text, stream, is_last| json!({"log": cri(text, stream, is_last)}).to_string(),
        |text, stream, is_last| format!("{}\tkube.guard\t{}", time(0), docker(text, stream, is_last)),
        |text, stream, is_last| format!("kube.guard: [1583020800.5, {}]", docker(text, stream, is_last)),
    ];
    let clean = lines().concat();
    let mut logs = vec![
        clean.lines().map(|line| format!("{{\"log_processed\":{line},\"severity\":\"INFO\"}}\n")).collect(),
        clean.lines().map(without_its_time).collect(),
        clean.lines().map(|line| format!("{{\"time\":\"{}\",\"pod\":\"a\",{}\n", time(0), &line[1..])).collect(),
    ];
    for (wrap, piece_length) in wrappers.iter().flat_map(|wrap| [(wrap, 10_000), (wrap, 37)]) {
        let mut log = String::new();
        for line in clean.lines() {
            log +=
                &(wrap(&format!("{} WARN bad body {}", time(0), call(5, "x", "UPDATE", 10, 2)), "stderr", true) + "\n");
            let pieces: Vec<_> =
                line.as_bytes().chunks(piece_length).map(|piece| str::from_utf8(piece).unwrap()).collect();
            log.extend(pieces.iter().zip(1..).map(|(piece, n)| wrap(piece, "stdout", n == pieces.len()) + "\n"));
        }
        logs.push(log);
    }
    for arguments in [&["-", "--history"][..], &["-", "--verify"], &["-"]] {
        let expected = audit(arguments, &clean).out;
        for log in &logs {
            let (start, end) = log.as_bytes().split_at(log.len() / 2);
            for input in [log.clone().into_bytes(), [gzip(start), gzip(end)].concat()] {
                let run = audit(arguments, input);
                assert_eq!((run.code, &*run.out, &*run.err), (0, &*expected, ""), "{log}");
            }
        }
    }
    let compressed = gzip(clean.as_bytes());
    let run = audit(&["-"], &compressed[..compressed.len() - 20]);
    assert!(run.code == 2 && run.out.contains("ann") && run.err.contains("cannot read -"), "{}", run.err);
}
