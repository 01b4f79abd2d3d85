//! What the webhook records of changes and of itself, and the recipe that keeps it.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::audit_command::audit;
use crate::support::process::Process;
use crate::support::review::{SNIPPET, annotated, create, ingress, update};
use crate::support::server::{Server, empty_folder, mount};
use crate::support::{assert_has, read, wait};

const ALIAS: &str = "nginx.ingress.kubernetes.io/server-alias";

fn delete(old: &Value) -> Value {
    let mut review = update(old, old);
    (review["request"]["operation"], review["request"]["object"]) = ("DELETE".into(), Value::Null);
    review
}

fn last_record(server: &Server, review: &Value) -> Value {
    server.validate(review);
    server.records().pop().unwrap()
}

#[test]
fn an_update_s_record_says_what_changed_and_has_no_annotation_s_value() {
    let (server, old) = (Server::start(""), annotated(json!({"example.com/token": "hunter1"})));
    let mut new = annotated(json!({"example.com/token": "hunter2"}));
    new["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] = "api".into();
    let expected = json!([
        {"what": "route", "action": "changed", "name": "blog.example.com/", "before": "web:80", "after": "api:80"},
        {"what": "annotation", "action": "changed", "name": "example.com/token"},
    ]);
    let record = last_record(&server, &update(&old, &new));
    assert_eq!((&record["changes"], record.get("removedHosts")), (&expected, None));
    assert!(!record.to_string().contains("hunter"));
}

#[test]
fn a_host_is_recorded_as_removed_wherever_it_was_written() {
    let server = Server::start("");
    let with = |pointer: &str, value: Value| {
        let mut object = ingress();
        object["spec"]["tls"] = json!([]);
        *object.pointer_mut(pointer).unwrap() = value;
        object
    };
    let conditions = json!([{"field": "host-header", "hostHeaderConfig": {"values": ["www.blog.example.com"]}}]);
    for old in [
        with("/spec/rules/0/host", json!("www.blog.example.com")),
        with("/spec/tls", json!([{"hosts": ["www.blog.example.com"]}])),
        annotated(json!({ALIAS: "www.blog.example.com"})),
        annotated(
            (0..10_000)
                .map(|number| (number.to_string(), ""))
                .chain([(ALIAS.into(), "www.blog.example.com")])
                .collect(),
        ),
        annotated(json!({"nginx.ingress.kubernetes.io/from-to-www-redirect": "true"})),
        annotated(json!({"external-dns.alpha.kubernetes.io/hostname": "www.blog.example.com"})),
        annotated(json!({"alb.ingress.kubernetes.io/conditions.web": conditions.to_string()})),
        annotated(json!({"cert-manager.io/issuer": "a", "cert-manager.io/alt-names": "www.blog.example.com"})),
    ] {
        assert_eq!(
            last_record(&server, &update(&old, &ingress()))["removedHosts"],
            json!(["www.blog.example.com"]),
            "{old}"
        );
    }
}

#[test]
fn a_delete_is_recorded_with_its_user_and_hosts_and_is_never_refused() {
    let (server, review) = (Server::start(""), delete(&annotated(json!({SNIPPET: "x"}))));
    server.connect().call("/deletes", &review).assert_allowed();
    let record = server.records().remove(0);
    assert_eq!(
        json!([record["operation"], record["user"], record["hosts"]]),
        json!(["DELETE", "dev", ["blog.example.com"]])
    );

    for flags in ["--audit-log /dev/full --audit-failure deny", "--max-body-size 500"] {
        let server = Server::start(flags);
        assert!(!server.validate(&create(&annotated(json!({"a": "x".repeat(500)})))).allowed);
        server.connect().call("/deletes", &review).assert_allowed();
    }
}

#[test]
fn a_flood_of_large_writes_does_not_crowd_out_the_record_of_a_delete() {
    let server = Server::start("--max-body-size 1MiB --max-in-flight 8MiB");
    let mut large = ingress();
    large["metadata"]["uid"] = "u".into();
    large["spec"]["rules"] = (0..10_000).map(|number| json!({"host": format!("{number}.example.com")})).collect();
    server.connect().call("/deletes", &delete(&large)).assert_allowed();
    std::thread::scope(|scope| {
        for mut connection in [(); 10].map(|()| server.connect()) {
            let review = create(&large);
            scope.spawn(move || connection.call("/validate", &review));
        }
        wait::until("the flood", || server.records().len() > 1);
        server.connect().call("/deletes", &delete(&large)).assert_allowed();
    });
    let deletes: Vec<_> = server.records().into_iter().filter(|record| record["operation"] == "DELETE").collect();
    assert_eq!(deletes[0]["omittedHosts"], 9900);
    assert_eq!(json!([deletes[1]["name"], deletes[1]["objectUid"]]), json!([large["metadata"]["name"], "u"]));
    assert!(deletes[1]["durationMicros"].as_u64() < Some(2_000_000), "{}", deletes[1]["durationMicros"]);
}

#[test]
fn a_replica_records_its_start_a_new_policy_and_its_stop_only_when_asked() {
    for (flag, expected) in [("--audit-stored", json!(["start", null, "policy", "stop"])), ("", json!([null]))] {
        let folder = empty_folder();
        mount(&folder, &[("policy.yaml", "preset: baseline")]);
        let server = Server::start_in(folder, &format!("--policy volume/policy.yaml {flag}"));
        wait::until("the start", || server.records().len() == usize::from(!flag.is_empty()));
        server.validate(&create(&ingress())).assert_allowed();
        mount(&server.folder, &[("policy.yaml", "preset: strict")]);
        wait::until("a reload", || server.log().matches("is in force").count() == 2);
        wait::until("its record", || server.records().len() == if flag.is_empty() { 1 } else { 3 });
        server.signal(Signal::TERM);
        wait::value("an exit", || server.exit_status());
        assert_eq!(server.records().iter().map(|record| record["event"].clone()).collect::<Value>(), expected);
        assert_eq!(audit(&[server.folder.path("stdout").to_str().unwrap(), "--verify"], "").code, 0);
    }
}

#[test]
fn the_wide_table_has_the_host_and_the_finding_and_only_a_cap_is_spoken_of_as_one() {
    for (policy, is_capped) in [("maxMode: warn", true), ("maxMode: deny", false)] {
        let server = Server::with_policy(policy);
        let report = |format| audit(&[server.folder.path("stdout").to_str().unwrap(), "--format", format], "").out;
        for object in [ingress(), annotated(json!({SNIPPET: "x"}))] {
            server.validate(&create(&object));
            assert_eq!(report("summary").contains("maxMode"), is_capped, "{}", report("summary"));
        }
        let message = server.records()[1]["findings"][0]["message"].take();
        let mode = if is_capped { "warn" } else { "deny" };
        assert_has(
            &report("wide"),
            &format!("blog.example.com          snippets ({mode}): {}\n", message.as_str().unwrap()),
        );
    }
}

#[test]
fn the_recipe_keeps_every_record_and_drops_what_is_too_old() {
    let values: Value = serde_saphyr::from_str(&read("examples/audit-archive.yaml")).unwrap();
    let script = values["extraContainers"][0]["command"][2].as_str().unwrap();
    let server = Server::start("--audit-stored --audit-log audit.log");
    let archive = server.folder.path("archive");
    fs::create_dir(&archive).unwrap();
    let old = fs::File::create(archive.join("old.log.gz")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut shell = Command::new("sh");
    shell
        .current_dir(server.folder.path(""))
        .args(["-c", &script.replace("/audit/", "./").replace("/archive", "archive")]);
    let _sidecar = Process::spawn(&mut shell, &server.folder.path("sidecar"));

    let (mut connection, mut calls) = (server.connect(), 0);
    wait::until("the first piece", || {
        connection.call("/validate", &create(&ingress())).assert_allowed();
        calls += 1;
        !archive.join("old.log.gz").exists()
    });
    drop(connection);
    server.signal(Signal::TERM);
    wait::within(wait::PATIENCE, "the last record", || {
        let files = fs::read_dir(&archive).unwrap().flat_map(|file| fs::read(file.unwrap().path()).unwrap());
        let run = audit(&["-", "--verify"], files.collect::<Vec<u8>>());
        if run.code == 0 && run.out.contains(&format!(" 1 to {} ", calls + 2)) { Ok(()) } else { Err(run.out) }
    });
}
