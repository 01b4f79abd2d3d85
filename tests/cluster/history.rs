//! The audit trail against what an independent watch of the API server saw.

use std::collections::{BTreeMap, HashMap};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::http::{Client, Reply};
use crate::harness::link::{Fault, Traffic};
use crate::harness::process::{self, Finished, Process};
use crate::harness::release::{Release, VALIDATING, Version};
use crate::harness::replica::{self, Replica};
use crate::harness::wait;
use crate::objects::Object;
use crate::support::{self, Ingress, SNIPPET, ingresses};

const USERS: [&str; 3] = ["ann", "bob", "cy"];
/// A write with this label is admitted, and then refused by another webhook.
const DOOMED: &str = "doomed";

fn audit(logs: &str, arguments: &str) -> Finished {
    process::run(Command::new(replica::binary()).args(["audit", "-"]).args(arguments.split_whitespace()), logs)
}

fn log_of(replica: &Replica) -> String {
    replica.process.stdout().fresh().iter().map(|record| format!("{record}\n")).collect()
}

fn logs_of<'r>(replicas: impl IntoIterator<Item = &'r Replica>) -> String {
    replicas.into_iter().map(log_of).collect()
}

fn history(logs: &str, filters: &str) -> Vec<Value> {
    let printed = audit(logs, &format!("--history --format json {filters}")).ok();
    printed.lines().map(|line| line.parse().unwrap()).collect()
}

/// Each line as its user, operation and name.
#[track_caller]
fn wait_for_history(release: &Release, expected: &[&str]) {
    wait::within(wait::PATIENCE, "the history", || {
        let words = |line: &Value| ["user", "operation", "name"].map(|key| line[key].as_str().unwrap_or("-")).join(" ");
        let found: Vec<_> = history(&logs_of(&release.replicas), "").iter().map(words).collect();
        if found == expected { Ok(()) } else { Err(format!("{found:?}")) }
    });
}

fn client_of(cluster: &Cluster, user: &str) -> Client {
    cluster.api.post("/api/v1/namespaces/default/serviceaccounts", &json!({"metadata": {"name": user}})).ok();
    let binding = json!({
        "metadata": {"name": user}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": user}],
    });
    cluster.api.post("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", &binding).ok();
    let client =
        Client::tls(cluster.address, "127.0.0.1", &cluster.identity.ca).with_token(&cluster.token("default", user));
    wait::until("the binding", || client.get("/api/v1/namespaces").is_ok());
    client
}

/// A second webhook that nothing answers. The API server calls all validating webhooks before it gives up.
fn doom_some_writes(cluster: &Cluster) {
    let webhook = json!({
        "name": "doom.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"url": format!("https://{}", process::free_address())},
        "objectSelector": {"matchLabels": {DOOMED: "yes"}},
        "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE", "UPDATE"]}],
    });
    let configuration = json!({"metadata": {"name": "doom"}, "webhooks": [webhook]});
    cluster.api.post("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", &configuration).ok();
    let probe = Ingress::new("shop/probe", &["probe.invalid"]).labelled(DOOMED, "yes");
    wait::until("the second webhook", || cluster.dry_run(&probe).text.contains("doom.example.com"));
}

/// kubectl's own watch of one kind.
struct Watch {
    kind: &'static str,
    kubectl: Process,
}

/// A change of one object, as its operation and resourceVersion.
type Changes = BTreeMap<String, Vec<(String, u64)>>;

impl Watch {
    fn start(cluster: &Cluster, kind: &'static str) -> Watch {
        let collection = object_of(kind, "/x", 0).collection();
        let version = cluster.api.get(&collection).ok()["metadata"]["resourceVersion"].take();
        let url = format!("{collection}?watch=true&timeoutSeconds=3000&resourceVersion={}", version.as_str().unwrap());
        Watch { kind, kubectl: cluster.spawn_kubectl(&["get", "--raw", &url]) }
    }

    fn add_changes(&self, changes: &mut Changes) {
        let mut contents = HashMap::new();
        for event in self.kubectl.stdout().fresh() {
            let metadata = &event["object"]["metadata"];
            let content = json!([event["object"]["spec"], metadata["annotations"]]);
            let is_same = contents.insert(metadata["uid"].clone(), content.clone()) == Some(content);
            let operation = match event["type"].as_str().unwrap() {
                "ADDED" => "CREATE",
                "DELETED" => "DELETE",
                _ if is_same => continue,
                _ => "UPDATE",
            };
            changes.entry(id_of(self.kind, metadata)).or_default().push((operation.into(), version_of(metadata)));
        }
    }
}

fn id_of(kind: &str, metadata: &Value) -> String {
    format!("{kind} {}/{}", metadata["namespace"].as_str().unwrap(), metadata["name"].as_str().unwrap())
}

fn version_of(metadata: &Value) -> u64 {
    metadata["resourceVersion"].as_str().unwrap().parse().unwrap()
}

fn object_of(kind: &str, id: &str, variant: u8) -> Object {
    let host = format!("{}-{}.{}.example.com", id.replace('/', "-"), variant % 2, kind.to_lowercase());
    match kind {
        "Middleware" => Object::new(kind, id, json!({"stripPrefix": {"prefixes": [format!("/{variant}")]}})),
        "TLSOption" => Object::new(kind, id, json!({"minVersion": format!("VersionTLS1{}", variant % 4)})),
        "Gateway" => {
            let listener = json!({"name": "web", "port": 80, "protocol": "HTTP", "hostname": host});
            Object::new(kind, id, json!({"gatewayClassName": "edge", "listeners": [listener]}))
        }
        _ => Object::route(kind, id, &host, &format!("/{variant}")),
    }
}

struct Writer {
    rng: fastrand::Rng,
    kinds: &'static [&'static str],
    clients: Vec<Client>,
    /// For each object, who made each of its changes. `None` where no review can have seen it.
    authors: BTreeMap<String, Vec<Option<String>>>,
    /// What is stored.
    contents: HashMap<String, Value>,
    outcomes: BTreeMap<&'static str, usize>,
}

impl Writer {
    fn write(&mut self, cluster: &Cluster) {
        let (rng, user) = (&mut self.rng, self.outcomes.values().sum::<usize>() % USERS.len());
        let (kind, namespace) =
            (*rng.choice(self.kinds).unwrap(), rng.choice(["shop", "blog", "kube-system"]).unwrap());
        let mut object = object_of(kind, &format!("{namespace}/o{}", rng.u8(..6)), rng.u8(..4));
        object.0["metadata"]["annotations"] = json!({"note": format!("<hunter{}> é", rng.u8(..3))});
        let (id, path, client) = (id_of(kind, &object.0["metadata"]), object.path(), &self.clients[user]);
        let exists = self.contents.contains_key(&id);
        let send = |client: &Client, object: &Object, query: &str| match exists {
            true => client.patch(&format!("{path}{query}"), &object.0),
            false => client.post(&format!("{}{query}", object.collection()), &object.0),
        };
        let is_reviewed = namespace != "kube-system";
        let refused = |reply: Reply, words: &str| assert!(reply.text.contains(words), "{id}: {reply:?}");
        let outcome = match rng.u8(..20) {
            0 | 1 => {
                send(client, &object, "?dryRun=All").ok();
                "dry run"
            }
            2 if exists => {
                client.delete(&format!("{path}?dryRun=All")).ok();
                "dry run"
            }
            3 if is_reviewed && kind == "Ingress" => {
                object.0["metadata"]["annotations"][SNIPPET] = "x".into();
                assert!(send(client, &object, "").is_denied_by("snippets"));
                "denied"
            }
            4 if exists && kind == "Ingress" => {
                let status =
                    json!({"status": {"loadBalancer": {"ingress": [{"hostname": format!("lb{}", rng.u8(..))}]}}});
                client.patch(&format!("{path}/status"), &status).ok();
                "status"
            }
            5 if exists => {
                client.patch(&path, &json!({"metadata": {"labels": {"round": rng.u8(..).to_string()}}})).ok();
                "labels"
            }
            6..10 if exists => {
                let has_finalizer = rng.u8(..4) == 0;
                if has_finalizer {
                    cluster.api.patch(&path, &json!({"metadata": {"finalizers": ["example.com/wait"]}})).ok();
                }
                client.delete(&path).ok();
                if has_finalizer {
                    cluster.api.delete(&path).ok();
                    cluster.api.patch(&path, &json!({"metadata": {"finalizers": null}})).ok();
                }
                self.contents.remove(&id);
                self.authors.entry(id).or_default().push(is_reviewed.then(|| USERS[user].into()));
                "deleted"
            }
            sort => {
                // Another user's very same write fails first.
                if sort > 16 {
                    let doomed = object.clone().with("metadata/labels", json!({DOOMED: "yes"}));
                    refused(send(&cluster.api, &doomed, ""), "doom.example.com");
                }
                if sort == 19 {
                    "failed"
                } else {
                    let stored = send(client, &object, "").ok();
                    let content = json!([stored["spec"], stored["metadata"]["annotations"]]);
                    if self.contents.insert(id.clone(), content.clone()) != Some(content) {
                        self.authors.entry(id).or_default().push(is_reviewed.then(|| USERS[user].into()));
                    }
                    if is_reviewed { "stored" } else { "unreviewed" }
                }
            }
        };
        *self.outcomes.entry(outcome).or_default() += 1;
    }
}

#[test]
fn the_history_equals_what_a_watch_saw() {
    let (cluster, has_crds) = (support::cluster(), cfg!(feature = "shared-tests"));
    let (mut kinds, mut families): (&[&str], &[&str]) = (&["Ingress"], &["ingress"]);
    if has_crds {
        cluster.install_crds();
        cluster.fill_watch_caches();
        families = &["ingress", "gateway-api", "traefik", "traefik-parts"];
        kinds = &[
            "Ingress",
            "Ingress",
            "HTTPRoute",
            "GRPCRoute",
            "TLSRoute",
            "Gateway",
            "IngressRoute",
            "IngressRouteTCP",
            "TLSOption",
            "Middleware",
        ];
    }
    let values = json!({"audit": {"stored": true}, "shutdownDelay": "1s", "policy": {"kinds": families}});
    let mut release = Release::install(cluster, &values);
    doom_some_writes(&release.cluster);
    let clients = USERS.iter().map(|user| client_of(&release.cluster, user)).collect();
    let mut watched = kinds.to_vec();
    watched.dedup();
    let watches: Vec<_> = watched.into_iter().map(|kind| Watch::start(&release.cluster, kind)).collect();
    let (authors, contents, outcomes) = Default::default();
    let mut writer = Writer { rng: fastrand::Rng::with_seed(1), kinds, clients, authors, contents, outcomes };
    let mut write = |release: &Release, count| (0..count).for_each(|_| writer.write(&release.cluster));

    let mut ended = Vec::new();
    write(&release, 500);
    for index in 0..2 {
        let successor = release.start_replica();
        write(&release, 100);
        release.wait_until_ready(&successor);
        ended.push(std::mem::replace(&mut release.replicas[index], successor));
        std::thread::scope(|scope| {
            scope.spawn(|| assert!(ended[index].process.terminate().success()));
            write(&release, 150);
        });
    }
    write(&release, 300);
    release.route_to(1);
    release.replicas[0].process.kill();
    write(&release, 200);
    let successor = release.start_replica();
    ended.push(std::mem::replace(&mut release.replicas[0], successor));
    release.wait_until_ready(&release.replicas[0]);
    release.route_to_all();
    write(&release, 500);
    println!("{:?}", writer.outcomes);
    assert!(writer.outcomes.len() == 8 && writer.outcomes.values().all(|count| *count >= 3));

    let (logs, lines) = wait::within(Duration::from_secs(30), "the history to be complete", || {
        let logs = logs_of(ended.iter().chain(&release.replicas));
        let (lines, mut seen, mut told) = (history(&logs, ""), Changes::new(), Changes::new());
        watches.iter().for_each(|watch| watch.add_changes(&mut seen));
        for line in &lines {
            let change = (line["operation"].as_str().unwrap().into(), line["resourceVersion"].as_u64().unwrap_or(0));
            told.entry(id_of(line["kind"].as_str().unwrap(), line)).or_default().push(change);
        }
        match seen.keys().chain(told.keys()).find(|id| seen.get(*id) != told.get(*id)) {
            Some(id) => Err(format!("{id}: the watch saw {:?}, and the history has {:?}", seen.get(id), told.get(id))),
            None if lines.len() < writer.authors.values().map(Vec::len).sum() => Err("both are behind".into()),
            None => Ok((logs, lines)),
        }
    });
    for (id, authors) in &writer.authors {
        let of_object = lines.iter().filter(|line| id_of(line["kind"].as_str().unwrap(), line) == *id);
        let user = |line: &Value| Some(line["user"].as_str()?.rsplit(':').next()?.to_owned());
        assert_eq!(&of_object.map(user).collect::<Vec<_>>(), authors, "{id}");
    }
    assert!(lines.iter().all(|line| line["operation"] == "DELETE" || line["changes"][0].is_object()));
    for unwanted in ["hunter", r#""event":"gap""#] {
        assert_eq!(logs.lines().find(|record| record.contains(unwanted)), None);
    }
    println!("{} changes\n{}", lines.len(), audit(&logs, "--verify").ok());

    // The past releases read all calls, and nothing else.
    let calls = audit(&logs, "--format json").ok();
    for past in ["first", "last"] {
        let read = process::run(Command::new(Version::past(past).binary).args(["audit", "-", "--format=json"]), &logs);
        assert!(read.stderr.is_empty() && read.stdout == calls, "{past}: {}", read.stderr);
    }
}

#[test]
fn with_the_webhook_down_deletes_succeed_and_the_period_is_named() {
    let mut release = support::install(json!({"audit": {"stored": true}, "replicaCount": 1, "shutdownDelay": "0s"}));
    let [web, api] = ["shop/web", "blog/api"].map(|id| Ingress::new(id, &[id.replace('/', ".")]));
    [&web, &api].into_iter().for_each(|ingress| _ = release.cluster.create(ingress).ok());
    wait_for_history(&release, &["admin CREATE web", "admin CREATE api"]);
    assert!(release.replicas[0].process.terminate().success());
    let before = logs_of(&release.replicas);
    assert!(audit(&before, "--verify").ok().contains("No record is missing"));

    let cluster = &release.cluster;
    assert!(cluster.create(&Ingress::new("shop/new", &["new.test"])).text.contains("failed calling webhook"));
    cluster.delete(&web);
    // As the namespace controller does it.
    cluster.api.delete("/api/v1/namespaces/blog").ok();
    cluster.api.delete(&ingresses("blog")).ok();
    let mut namespace = cluster.api.get("/api/v1/namespaces/blog").ok();
    namespace["spec"]["finalizers"] = json!([]);
    cluster
        .kubectl(&["replace", "--raw=/api/v1/namespaces/blog/finalize", "--filename=-"], &namespace.to_string())
        .ok();
    assert_eq!(
        [web.path(), api.path(), "/api/v1/namespaces/blog".into()].map(|path| cluster.api.get(&path).code),
        [404; 3]
    );

    release.replicas[0] = release.start_replica();
    let start = wait::value("a start", || release.audit().into_iter().find(|record| record["event"] == "start"));
    let stop: Value = before.lines().last().unwrap().parse().unwrap();
    let [from, to] = [stop, start].map(|record| record["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    let verified = audit(&(before + &logs_of(&release.replicas)), "--verify");
    assert_eq!(verified.code, Some(1));
    assert!(verified.stdout.ends_with(&format!("\n\nNo replica covered {from:.3} to {to:.3}.\n")), "{verified:?}");
}

#[test]
fn what_happens_in_a_gap_is_recorded_once_and_the_gap_is_reported() {
    let release = support::install(json!({"audit": {"stored": true}}));
    let cluster = &release.cluster;
    let [still, edited, gone, new] =
        ["still", "edited", "gone", "new"].map(|name| Ingress::new(&format!("kube-system/{name}"), &[name]));
    [&still, &edited, &gone].into_iter().for_each(|ingress| _ = cluster.create(ingress).ok());
    let mut expected = vec!["- CREATE still", "- CREATE edited", "- CREATE gone"];
    wait_for_history(&release, &expected);

    release.replicas[0].link.impair(Traffic::IngressWatch, Fault::Cut);
    cluster.update(&edited.clone().annotated("a", "1")).ok();
    cluster.update(&edited.clone().labelled("a", "1")).ok();
    cluster.delete(&gone);
    cluster.create(&new).ok();
    cluster.update(&new.clone().annotated("a", "1")).ok();
    expected.extend(["- UPDATE edited", "- DELETE gone", "- CREATE new", "- UPDATE new"]);
    wait_for_history(&release, &expected);
    // Past 5 s, a replica lists again.
    std::thread::sleep(Duration::from_secs(7));
    release.replicas[0].link.mend();
    let after_gap = || log_of(&release.replicas[0]).matches(r#""afterGap":true"#).count();
    wait::until("a list", || after_gap() == 3);

    // Only a later record shows that the other replica was still there.
    cluster.delete(&still);
    expected.push("- DELETE still");
    wait::until("its record", || log_of(&release.replicas[1]).matches("DELETE").count() == 2);
    wait_for_history(&release, &expected);
    audit(&logs_of(&release.replicas), "--verify").ok();
    let alone = audit(&log_of(&release.replicas[0]), "--verify");
    assert!(alone.code == Some(1) && alone.stdout.contains("No replica covered"), "{alone:?}");
    let table = audit(&log_of(&release.replicas[0]), "--history --host edited");
    assert!(
        table.stdout.contains("(no review)  UPDATE (in a gap)  Ingress  kube-system  edited  added annotation a"),
        "{table:?}"
    );
    assert!(table.stderr.contains("changes may be missing"), "{table:?}");
}

#[test]
fn a_past_release_s_review_still_names_the_user() {
    let mut release = support::install(json!({"audit": {"stored": true}}));
    release.upgrade(&json!({}));
    for (past, name) in [("first", "one"), ("last", "two")] {
        release.replicas.push(release.start_replica_of(&Version::past(past)));
        release.wait_until_ready(release.replicas.last().unwrap());
        release.route_to(release.replicas.len() - 1);
        release.cluster.create(&Ingress::new(&format!("shop/{name}"), &[name])).ok();
    }
    // It has no route for deletes.
    release.cluster.delete(&Ingress::new("shop/one", &["one"]));
    wait_for_history(&release, &["admin CREATE one", "admin CREATE two", "- DELETE one"]);
}

#[test]
fn the_off_switch_is_noticed() {
    let release = support::install(json!({"audit": {"stored": true}, "replicaCount": 1}));
    let (cluster, replica) = (&release.cluster, &release.replicas[0]);
    let wait_for = |words: &str, unguarded| {
        wait::until(words, || replica.process.stderr().lines().last().unwrap().contains(words));
        assert_eq!(replica.metric("kind_unguarded", &[r#"kind="Ingress""#]), unguarded);
    };
    let operations = |list: Value| json!([{"op": "replace", "path": "/webhooks/0/rules/0/operations", "value": list}]);
    cluster.api.patch(VALIDATING, &operations(json!(["CREATE"]))).ok();
    wait_for("does not send Ingresses to be judged", 1.0);
    cluster.api.patch(VALIDATING, &operations(json!(["CREATE", "UPDATE"]))).ok();
    wait_for("sends every judged kind again", 0.0);
    cluster.api.delete(VALIDATING).ok();
    wait_for("ValidatingWebhookConfiguration ingress-guard is gone", 1.0);
    cluster.create(&Ingress::new("shop/web", &["shop.test"]).annotated(SNIPPET, "x")).ok();
    wait_for_history(&release, &["- CREATE web"]);
}
