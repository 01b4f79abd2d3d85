use std::sync::Arc;

use crate::hosts::SavedHolds;
use crate::model::ObjectId;
use crate::policy::testing::Scene;

const HOLDING: &str = "holdDeletedHosts: 1h";

impl Scene {
    /// Returns for how many holds there was no room.
    fn store_and_delete(&mut self, namespace: &str, name: &str, changes: &str) -> usize {
        self.store(namespace, name, changes);
        let (id, terms) = (ObjectId { kind: "Ingress", namespace, name }, self.policy.terms_of_holds(self.now));
        let left = self.facts.left_by(id, None, self.now.as_second() as u64, terms);
        self.facts.index.remove(id);
        self.facts.add_holds(&left, terms)
    }

    fn held(&self) -> Vec<Arc<str>> {
        self.policy.view(&self.facts).stored_hosts().into_iter().cloned().collect()
    }
}

#[test]
fn a_denial_says_whose_the_host_is_until_when_and_how_to_get_it_sooner() {
    let mut scene = Scene::new(HOLDING);
    scene.store_and_delete("shop", "web", "");
    let finding = &scene.create("").findings[0];
    assert_eq!(finding.rule, "host-ownership");
    assert_eq!(finding.message, r#""blog.example.com" is held for namespace shop until 2030-01-01T01:00:01Z"#);
    assert!(finding.help.contains("share-routes-with: blog") && finding.help.contains("the policy's hosts"));
    assert_eq!(scene.conflicts(), [""; 0]);
}

#[test]
fn a_handover_and_the_policy_get_past_a_hold() {
    let mut scene = Scene::new(HOLDING);
    scene.store_and_delete("shop", "web", "metadata.annotations[ingress-guard/share-routes-with]: blog");
    assert_eq!(scene.create("").summary(), "");

    let mut scene = Scene::new(&format!("{HOLDING}\nhosts: [{{names: [blog.example.com], namespaces: [blog]}}]"));
    scene.store_and_delete("shop", "web", "");
    assert_eq!(scene.create("").summary(), "");

    let mut scene = Scene::new(&format!("{HOLDING}\nhosts: [{{namespaceAnnotation: hosts}}]"));
    scene.store_and_delete("shop", "web", "");
    scene.store_namespace("{name: blog, annotations: {hosts: blog.example.com}}");
    assert_eq!(scene.create("").summary(), "");
}

#[test]
fn only_isolated_holds_by_default() {
    for (policy, holds) in
        [("", 0), ("preset: strict", 0), ("preset: isolated", 1), ("preset: isolated\nholdDeletedHosts: 0s", 0)]
    {
        let mut scene = Scene::new(policy);
        scene.store_and_delete("shop", "web", "");
        assert_eq!(scene.held().len(), holds, "{policy}");
    }
}

#[test]
fn a_greedy_namespace_pushes_out_only_its_own() {
    let mut scene = Scene::new(HOLDING);
    let on = |host: &str| format!("spec.rules[0].host: {host}\nspec.rules[0].http.paths[0].path: /{}", "x".repeat(250));
    scene.store_and_delete("shop", "web", "");
    for namespace in ["a", "b", "c"] {
        for number in 0..700 {
            scene.now += jiff::SignedDuration::from_secs(1);
            assert_eq!(scene.store_and_delete(namespace, "web", &on(&format!("{namespace}{number:03}.test"))), 0);
        }
    }
    assert_eq!(scene.store_and_delete("late", "web", &on("late.test")), 0);
    let held = scene.held();
    for (host, is_held) in [("blog.example.com", true), ("late.test", true), ("a699.test", true), ("a000.test", false)]
    {
        assert_eq!(held.contains(&host.into()), is_held, "{host}");
    }
    assert!(scene.facts.holds.to_saved().to_text().len() < 450 * 1024);
}

#[test]
fn the_stored_format_is_read_and_written_unchanged() {
    let text = r#"{"version":1,"seconds":3600,"holds":[{"host":"blog.example.com","namespace":"shop","kind":"Ingress","name":"web","resourceVersion":7,"created":5,"since":1893456001,"beside":["pay"],"shareWith":["pay"],"class":"nginx","routes":["P/"]}]}"#;
    let (saved, mut scene) = (SavedHolds::from_text(text).unwrap(), Scene::new(HOLDING));
    scene.facts.add_holds(&saved.holds, scene.policy.terms_of_holds(scene.now));
    assert_eq!(scene.facts.holds.to_saved().to_text(), text);
    assert_eq!(scene.create("").summary(), "host-ownership:deny");
    assert!(SavedHolds::from_text(r#"{"version":2}"#).is_err());
    assert_eq!(SavedHolds::from_text("[garbled").unwrap().holds, []);
}
