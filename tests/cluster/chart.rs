//! What the chart renders. These need no server, and cover what a cluster with no kubelet cannot.

mod monitoring;
mod refusals;
mod render;

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::tools;
use render::{MUTATING, Manifests, PEM, VALIDATING, items, render, render_with, repository, selects, succeed};

fn everything(tls: Value) -> Value {
    json!({
        "policy": {"defaults": {"pathType": "Prefix"}},
        "tls": tls,
        "networkPolicy": {"enabled": true, "adminFrom": [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]},
        "serviceMonitor": {"enabled": true},
        "prometheusRule": {"enabled": true},
        "grafanaDashboard": {"enabled": true},
    })
}

fn rules_for<'a>(chart: &'a Manifests, resource: &str) -> Vec<&'a Value> {
    let rules = ["ClusterRole", "Role"].into_iter().flat_map(|kind| items(&chart.one(kind)["rules"]));
    rules.filter(|rule| items(&rule["resources"]).contains(&json!(resource))).collect()
}

#[test]
fn two_renders_are_identical_and_leave_live_state_alone() {
    for mode in ["selfManaged", "certManager"] {
        let values = everything(json!({"mode": mode}));
        let chart = render(&values);
        assert_eq!(chart.text, render(&values).text);
        for kind in [VALIDATING, MUTATING] {
            assert_eq!(chart.webhook(kind)["clientConfig"].get("caBundle"), None);
        }
        assert_eq!(chart.named("ConfigMap", "ingress-guard-reservations").get("data"), None);
        let hooks = chart.objects.iter().filter_map(|object| object["metadata"]["annotations"].get("helm.sh/hook"));
        assert_eq!(hooks.collect::<Vec<_>>(), ["test"]);
    }
}

#[test]
fn selectors_pick_the_webhook_pods_and_not_the_test_pod() {
    let mut values = everything(json!({}));
    values["podLabels"] = json!({"app.kubernetes.io/component": "other"});
    let chart = render(&values);
    let (deployment, service) = (&chart.one("Deployment")["spec"], chart.one("Service"));
    let network = &chart.one("NetworkPolicy")["spec"];
    for selector in [
        &deployment["selector"]["matchLabels"],
        &service["spec"]["selector"],
        &network["podSelector"]["matchLabels"],
        &chart.one("PodDisruptionBudget")["spec"]["selector"]["matchLabels"],
        &chart.pod()["topologySpreadConstraints"][0]["labelSelector"]["matchLabels"],
    ] {
        assert!(selects(selector, &deployment["template"]), "{selector}");
        assert!(!selects(selector, chart.one("Pod")), "{selector}");
    }
    assert!(selects(&chart.one("ServiceMonitor")["spec"]["selector"]["matchLabels"], service));
    let mut admitted = items(&network["ingress"][1]["from"]).iter();
    assert!(admitted.any(|peer| selects(&peer["podSelector"]["matchLabels"], chart.one("Pod"))));
}

#[test]
fn every_port_leads_to_its_listener() {
    let mut values = everything(json!({}));
    values["ports"] = json!({"webhook": 9443, "admin": 9090});
    values["service"] = json!({"port": 444});
    let chart = render(&values);
    assert_eq!(chart.flag("listen"), Some("0.0.0.0:9443"));
    assert_eq!(chart.flag("admin-listen"), Some("0.0.0.0:9090"));

    let (container, service) = (chart.container(), &chart.one("Service")["spec"]);
    let find = |ports: &Value, key: &str, value: &Value| items(ports).iter().find(|port| port[key] == *value).cloned();
    let number = |name: &Value| find(&container["ports"], "name", name).unwrap()["containerPort"].clone();
    let through_service = |key, value: &Value| number(&find(&service["ports"], key, value).unwrap()["targetPort"]);
    for kind in [VALIDATING, MUTATING] {
        assert_eq!(through_service("port", &chart.webhook(kind)["clientConfig"]["service"]["port"]), 9443);
    }
    for (probe, path) in [("readinessProbe", "/readyz"), ("livenessProbe", "/healthz")] {
        assert_eq!(container[probe]["httpGet"]["path"], path);
        assert_eq!(number(&container[probe]["httpGet"]["port"]), 9090);
    }
    assert_eq!(through_service("name", &chart.one("ServiceMonitor")["spec"]["endpoints"][0]["port"]), 9090);
    assert_eq!(chart.one("Pod")["spec"]["containers"][0]["args"], json!(["probe", "ingress-guard.guard.svc:9090"]));
    assert_eq!(through_service("port", &json!(9090)), 9090);
    let open = items(&chart.one("NetworkPolicy")["spec"]["ingress"]).iter().map(|rule| &rule["ports"][0]["port"]);
    assert_eq!(open.collect::<Vec<_>>(), [9443, 9090]);

    assert_eq!(render(&json!({"listenAddress": "::"})).flag("listen"), Some("[::]:10250"));
}

#[test]
fn the_webhook_fails_closed_and_leaves_out_its_own_namespace() {
    let excluded = |chart: &Manifests| chart.webhook(VALIDATING)["namespaceSelector"]["matchExpressions"][0].clone();
    let chart = render(&json!({}));
    assert_eq!(chart.webhook(VALIDATING)["failurePolicy"], "Fail");
    assert_eq!(chart.webhook(VALIDATING)["timeoutSeconds"], 5);
    assert_eq!(
        excluded(&chart),
        json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "guard"]})
    );
    assert_eq!(excluded(&render(&json!({"webhook": {"excludeNamespaces": []}})))["values"], json!(["guard"]));
}

#[test]
fn deletes_of_every_judged_kind_have_an_entry_that_cannot_fail_them() {
    let chart = render(&json!({"policy": {"preset": "isolated"}}));
    let [writes, deletes, _] = items(&chart.one(VALIDATING)["webhooks"]) else { panic!("three webhooks") };
    assert_eq!(json!([deletes["failurePolicy"], deletes["timeoutSeconds"]]), json!(["Ignore", 2]));
    let rules = writes["rules"].to_string().replace(r#""CREATE","UPDATE""#, r#""DELETE""#);
    assert_eq!(deletes["rules"].to_string(), rules.replace(r#","ingresses/status""#, ""));
}

#[test]
fn the_recipe_for_keeping_audit_logs_renders() {
    let values = format!("--values={}", repository().join("examples/audit-archive.yaml").display());
    let chart = render_with(&json!({}), &[&values]);
    assert_eq!(
        (chart.flag("audit-log"), &chart.pod()["containers"][1]["name"]),
        (Some("/audit/audit.log"), &json!("archive"))
    );
    assert!(items(&chart.container()["args"]).contains(&json!("--audit-stored")));
}

#[test]
fn newer_fields_are_rendered_only_where_they_are_served() {
    for (version, served) in [("1.21.2", false), ("v1.26.9-eks-1", false), ("v1.28.0-gke.1", true), ("1.34.3", true)] {
        let chart = render_with(&json!({}), &["--kube-version", version]);
        let (webhook, budget) = (chart.webhook(VALIDATING), &chart.one("PodDisruptionBudget")["spec"]);
        assert_eq!(webhook.get("matchConditions").is_some(), served, "{version}");
        assert_eq!(budget.get("unhealthyPodEvictionPolicy").is_some(), served, "{version}");
        assert!(items(&webhook["rules"]).iter().all(|rule| rule["resources"][1] == "ingresses/status"));
    }
}

#[test]
fn a_self_managed_ca_may_touch_only_its_own_objects() {
    let chart = render(&json!({}));
    assert_eq!(chart.flag("tls-secret"), Some("ingress-guard-ca"));
    assert_eq!(chart.named("Secret", "ingress-guard-ca").get("data"), None);
    for (resource, expected) in [
        ("secrets", json!(["ingress-guard-ca"])),
        ("configmaps", json!(["ingress-guard-reservations", "ingress-guard-holds"])),
        ("validatingwebhookconfigurations", json!(["ingress-guard"])),
        ("mutatingwebhookconfigurations", json!(["ingress-guard"])),
    ] {
        let names: Vec<_> = rules_for(&chart, resource).iter().map(|rule| &rule["resourceNames"]).collect();
        assert_eq!(names, [&expected], "{resource}");
    }
}

#[test]
fn cert_manager_issues_the_mounted_certificate_and_injects_its_ca() {
    let chart = render(&everything(json!({"mode": "certManager"})));
    let leaf = &chart.named("Certificate", "ingress-guard")["spec"];
    assert_eq!(leaf["dnsNames"], json!(["ingress-guard.guard.svc"]));
    assert_eq!(chart.volume_of("tls-cert")["secret"]["secretName"], leaf["secretName"]);
    let issuer =
        |certificate: &Value| &chart.named("Issuer", certificate["issuerRef"]["name"].as_str().unwrap())["spec"];
    let root = &chart.named("Certificate", "ingress-guard-root")["spec"];
    assert_eq!(issuer(leaf)["ca"]["secretName"], root["secretName"]);
    assert_eq!(issuer(root), &json!({"selfSigned": {}}));
    for kind in [VALIDATING, MUTATING] {
        assert_eq!(chart.one(kind)["metadata"]["annotations"]["cert-manager.io/inject-ca-from"], "guard/ingress-guard");
    }
    assert!(rules_for(&chart, "secrets").is_empty());
    assert_eq!(rules_for(&chart, "validatingwebhookconfigurations")[0]["verbs"], json!(["get"]));

    let own = json!({"kind": "ClusterIssuer", "name": "house"});
    let chart = render(&json!({"tls": {"mode": "certManager", "certManager": {"issuerRef": own}}}));
    assert_eq!(chart.one("Certificate")["spec"]["issuerRef"], own);
    assert!(chart.all("Issuer").is_empty());
}

#[test]
fn an_existing_secret_is_mounted_and_its_ca_published() {
    let tls = json!({"mode": "existingSecret", "existingSecret": {"name": "mine", "caBundle": PEM}, "clientCA": PEM});
    let chart = render(&everything(tls));
    assert_eq!(chart.flag("tls-secret"), None);
    assert_eq!(chart.volume_of("tls-key")["secret"]["secretName"], "mine");
    for kind in [VALIDATING, MUTATING] {
        assert_eq!(chart.webhook(kind)["clientConfig"]["caBundle"], BASE64_STANDARD.encode(PEM));
    }
    assert!(chart.all("Secret").is_empty() && rules_for(&chart, "secrets").is_empty());
    assert_eq!(chart.volume_of("client-ca")["configMap"]["name"], "ingress-guard-policy");
    assert_eq!(chart.named("ConfigMap", "ingress-guard-policy")["data"]["client-ca.crt"], PEM);
}

#[test]
fn the_mutating_webhook_has_rules_only_with_defaults() {
    let (defaults, scope) = (json!({"pathType": "Prefix"}), json!({"namespaces": ["shop"]}));
    for (policy, expected) in [
        (json!({}), false),
        (json!({"defaults": {}, "overrides": [{"match": scope, "rules": {"snippets": {"mode": "warn"}}}]}), false),
        (json!({"schemas": [{"name": "house", "schema": {}, "applyDefaults": false}]}), false),
        (json!({"defaults": defaults}), true),
        (json!({"overrides": [{"match": scope, "defaults": defaults}, {"match": scope}]}), true),
        (json!({"schemas": [{"name": "house", "schema": {}, "applyDefaults": true}]}), true),
    ] {
        let chart = render(&json!({"policy": policy}));
        assert_eq!(chart.webhook(MUTATING).get("rules").is_some(), expected, "{policy}");
        assert_eq!(chart.webhook(MUTATING)["failurePolicy"], "Fail");
    }
}

#[test]
fn a_new_policy_reaches_the_pods_without_restarting_them() {
    let schema = "\u{feff}  {\r\n\t\"description\": \"é <&> {{ x }}\" }  \r\n\r\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, schema).unwrap();
    let policy = json!({"preset": "strict", "schemas": [{"name": "house", "file": "house.v1.json"}]});
    let set_file = format!(r"--set-file=schemaFiles.house\.v1\.json={}", file.path().display());
    let chart = render_with(&json!({"policy": policy}), &[&set_file]);

    let data = &chart.named("ConfigMap", "ingress-guard-policy")["data"];
    assert_eq!(serde_saphyr::from_str::<Value>(data["policy.yaml"].as_str().unwrap()).unwrap(), policy);
    assert_eq!(data["house.v1.json"], schema);
    assert_eq!(chart.volume_of("policy")["configMap"], json!({"name": "ingress-guard-policy"}));
    assert_eq!(chart.one("Deployment"), render(&json!({})).one("Deployment"));
}

#[test]
fn pod_settings_reach_the_pods() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let chart = render(&json!({
        "image": {"repository": "example.com/guard", "tag": "1", "digest": digest},
        "hostNetwork": true,
        "ports": {"webhook": 9443},
        "shutdownDelay": "45s",
        "priorityClassName": "high",
        "tolerations": [{"operator": "Exists"}],
        "extraArgs": ["--max-connections=10"],
    }));
    for pod in [chart.pod(), &chart.one("Pod")["spec"]] {
        assert_eq!(pod["containers"][0]["image"], format!("example.com/guard@{digest}"));
        assert_eq!(pod["tolerations"], json!([{"operator": "Exists"}]));
    }
    assert_eq!(chart.pod()["hostNetwork"], true);
    assert_eq!(chart.one("Deployment")["spec"]["strategy"]["rollingUpdate"]["maxSurge"], 0);
    assert_eq!(chart.pod()["priorityClassName"], "high");
    assert_eq!(chart.pod()["terminationGracePeriodSeconds"], 75);
    assert_eq!(chart.flag("max-connections"), Some("10"));
}

#[test]
fn deploy_is_current_and_kustomize_builds_it() {
    let deploy = repository().join("deploy");
    let built = Manifests::parse(succeed(tools::command("kubectl").arg("kustomize").arg(deploy)));
    let mut chart = render_with(&json!({}), &["--namespace=ingress-guard", "--kube-version=1.28.0", "--skip-tests"]);
    for object in &mut chart.objects {
        for pointer in ["/metadata/labels", "/spec/template/metadata/labels"] {
            if let Some(Value::Object(labels)) = object.pointer_mut(pointer) {
                labels.retain(|key, _| key != "helm.sh/chart" && key != "app.kubernetes.io/managed-by");
            }
        }
        let found = built.named(object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap());
        assert_eq!(found, object, "run scripts/generate");
    }
    assert_eq!(built.one("Namespace")["metadata"]["name"], "ingress-guard");
    assert_eq!(built.objects.len(), chart.objects.len() + 1, "run scripts/generate");
}

#[test]
fn the_preset_isolated_brings_its_kinds_unless_the_policy_names_others() {
    let under = |policy: Value| {
        let chart = render(&json!({"policy": policy}));
        (chart.webhook(VALIDATING)["rules"].clone(), chart.one("ClusterRole")["rules"].clone())
    };
    let isolated = under(json!({"preset": "isolated"}));
    assert_eq!(isolated, under(json!({"kinds": ["ingress", "gateway-api", "traefik", "traefik-parts"]})));
    assert!([isolated.0, isolated.1].iter().all(|rules| rules.to_string().contains("serverstransporttcps")));
    assert_eq!(under(json!({"preset": "isolated", "kinds": ["ingress"]})), under(json!({})));
}

#[test]
fn common_labels_are_everywhere_and_replace_no_selector() {
    let (mut values, relabelings) = (everything(json!({})), json!([{"action": "labeldrop", "regex": "pod"}]));
    values["commonLabels"] = json!({"team": "edge", "app.kubernetes.io/component": "other"});
    values["reports"] = json!({"enabled": true});
    values["serviceMonitor"] = json!({"enabled": true, "relabelings": relabelings, "metricRelabelings": relabelings});
    let chart = render(&values);
    let pods = [
        &chart.one("Deployment")["spec"]["template"],
        &chart.one("CronJob")["spec"]["jobTemplate"]["spec"]["template"],
    ];
    assert!(chart.objects.iter().chain(pods).all(|object| selects(&json!({"team": "edge"}), object)));
    assert_eq!(pods.map(|pod| selects(&chart.one("Service")["spec"]["selector"], pod)), [true, false]);
    let endpoint = &chart.one("ServiceMonitor")["spec"]["endpoints"][0];
    assert_eq!([&endpoint["relabelings"], &endpoint["metricRelabelings"]], [&relabelings; 2]);
}
