//! Starting `serve`, and the small commands beside it.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::check::Folder;
use crate::support::client::Connection;
use crate::support::process::{Finished, run};
use crate::support::review::{Answer, create, ingress};
use crate::support::server::{Server, refusal, serve};
use crate::support::{assert_has, pki, program, read};

pub fn command(arguments: &str) -> Finished {
    run(&mut program(arguments.split(' ')), "")
}

#[test]
fn the_printed_curl_line_works() {
    let server = Server::start("");
    let line = server.logged_after("  curl ").unwrap();
    let between = |start, end| line.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let trust = pki::connector(&fs::read_to_string(between("--cacert '", '\'')).unwrap());
    let body = read(between("--data-binary @", ' '));
    let url = line.split_once(" https://").unwrap().1;
    let (address, route) = url.split_at(url.find('/').unwrap());

    let reply = Connection::open(address.parse().unwrap(), Some(trust.config())).unwrap().post(route, &body).unwrap();
    let answer = Answer::to(&body.parse::<Value>().unwrap(), route, &reply);
    answer.assert_denied_by("annotation-values");
    assert_has(&answer.message, "Ingress blog/web breaks 1 rule:\n- metadata.annotations[nginx.");
    assert_has(&answer.message, "\"60\"");
}

#[test]
fn flags_come_from_the_environment_and_the_command_line_wins() {
    let folder = Folder::with(&[("strict.yaml", "preset: strict")]);
    let mut command = serve(&folder, "--audit-log flag.log");
    command.env("INGRESS_GUARD_POLICY", "strict.yaml").env("INGRESS_GUARD_AUDIT_LOG", "env.log");
    command.env("INGRESS_GUARD_IN_CLUSTER", "false");
    let server = Server::run(command, folder);
    server.validate(&create(&ingress())).assert_denied_by("require-tls");
    assert_eq!(server.records_in("flag.log").len(), 1);
    assert!(!server.folder.path("env.log").exists());
}

#[test]
fn every_flag_has_its_variable() {
    let help = command("serve --help").ok();
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let flags: Vec<String> = flags.map(|flag| flag.to_uppercase().replace('-', "_")).collect();
    assert!(flags.len() > 20, "{help}");
    flags.iter().for_each(|flag| assert_has(&help, &format!("[env: INGRESS_GUARD_{flag}=]")));
}

#[test]
fn a_bad_policy_stops_start_up_with_its_file_and_line() {
    for (policy, place, cause) in [
        ("version: 1\nrules:\n  snipets: {mode: deny}\n", "policy.yaml:3:3: ", "\"snippets\""),
        ("version: 1\npreset: stirct\n", "policy.yaml:2:9: ", "\"strict\""),
        ("rules:\n  snippets:\n    mode: off\n", "policy.yaml:3:11: ", "ignore"),
        ("preset: strict\n\npreset: none\n", "policy.yaml:3:", "twice"),
    ] {
        let log = refusal(&[("policy.yaml", policy)], "--policy policy.yaml");
        assert_has(&log, place);
        assert_has(&log, cause);
    }
}

#[test]
fn whatever_else_stops_start_up_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    for (arguments, cause) in [
        ("--policy gone.yaml", "gone.yaml: cannot read the policy"),
        ("--existing gone.yaml", "gone.yaml"),
        ("--tls-cert gone.crt --tls-key gone.key", "gone.crt"),
        ("--tls-cert gone.crt", "--tls-key"),
        ("--client-ca gone.pem", "gone.pem"),
        ("--tls-secret ca", "--tls-secret needs --in-cluster or --kubeconfig"),
        ("--audit-log gone/audit.log", "gone/audit.log"),
        ("--max-body-size much", "--max-body-size"),
        (&format!("--listen {}", taken.local_addr().unwrap()), "(--listen): Address already in use"),
    ] {
        assert_has(&refusal(&[], arguments), cause);
    }
}

#[test]
fn the_log_says_whether_ownership_is_checked() {
    assert_has(&Server::start("").log(), "host ownership is not checked");

    let server = Server::start_in(Folder::with(&[("web.json", ingress().to_string())]), "--existing web.json");
    assert_has(&server.log(), "checking ownership against 1 Ingress\n");
    assert!(!server.log().contains("not checked"));
    assert_eq!((server.metric("index_ingresses"), server.metric("index_hosts")), (1, 1));
    let mut thief = ingress();
    thief["metadata"]["namespace"] = json!("shop");
    server.validate(&create(&thief)).assert_denied_by("host-ownership");
}

#[test]
fn each_listener_has_only_its_own_routes() {
    let server = Server::start("");
    assert_eq!(["/healthz", "/readyz", "/metrics"].map(|route| server.admin(route).code), [200; 3]);
    assert_eq!(server.admin("/validate").code, 404);
    assert_eq!(server.connect().get("/validate").unwrap().code, 405);
    let reply = server.connect().get("/metrics").unwrap();
    assert_eq!(
        (reply.code, &*reply.text),
        (404, "the routes are POST /validate, POST /mutate, POST /deletes and POST /policy\n")
    );
}

#[test]
fn probe_succeeds_only_against_a_ready_server() {
    let server = Server::start("");
    assert_eq!(command(&format!("probe {}", server.admin_address())).ok(), "ok\n");
    assert_ne!(command(&format!("probe {}", server.address())).code, Some(0));
    let failed = command("probe 127.0.0.1");
    assert_eq!(failed.code, Some(2));
    assert_has(&failed.stderr, "cannot connect to 127.0.0.1");
}

#[test]
fn explain_has_a_manual_for_each_rule_that_it_lists() {
    let overview = command("explain").ok();
    let rules: Vec<_> = overview.lines().skip(1).map_while(|line| Some(line.split_once(' ')?.0)).collect();
    assert!(rules.contains(&"schema") && rules.contains(&"backend-ports"), "{overview}");
    for rule in rules {
        let manual = command(&format!("explain {rule}")).ok();
        [rule, "\nBaseline: ", "\nFails:\n", "\nPasses:\n"].iter().for_each(|part| assert_has(&manual, part));
    }
    assert_has(&command("explain limits").ok(), "10,000 paths");
    assert_has(&command("explain schema/team").ok(), "house rule");
    let slip = command("explain safe-paths");
    assert_eq!(slip.code, Some(2));
    assert_has(&slip.stderr, "Did you mean safe-path?");
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = command(&format!("completions {shell}")).ok();
        ["ingress-guard", "scan", "shutdown-delay", "fail-on"].iter().for_each(|word| assert_has(&script, word));
    }
}
