//! Rivals' objects drawn from the schemas and the annotation catalogues, under `isolated`. Nothing here knows a fault.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::schema::{self, Field};
use super::site::{RIVALS, Site, ingress};
use super::words::{Words, pick};
use crate::objects::Object;

/// Each with its share of the draws. Traefik takes a fifth of a second to write the status of a Gateway API object.
const KINDS: [(&str, usize); 15] = [
    ("Ingress", 16),
    ("IngressRoute", 8),
    ("IngressRouteTCP", 3),
    ("Middleware", 8),
    ("MiddlewareTCP", 1),
    ("TraefikService", 3),
    ("ServersTransport", 2),
    ("ServersTransportTCP", 1),
    ("TLSOption", 1),
    ("TLSStore", 1),
    ("HTTPRoute", 5),
    ("GRPCRoute", 1),
    ("TLSRoute", 1),
    ("Gateway", 1),
    ("ListenerSet", 1),
];
const CATALOGUES: [(&str, &str); 2] = [
    ("traefik", include_str!("../../../src/controllers/traefik/annotations.tsv")),
    ("nginx", include_str!("../../../src/controllers/ingress_nginx/annotations.tsv")),
];
const BATCH: usize = 200;
const EXTREMES: [i64; 4] = [-1, (1 << 31) - 1, 1 << 31, 1 << 40];

struct Annotation {
    class: &'static str,
    key: &'static str,
    grammar: Vec<&'static str>,
}

fn annotations() -> impl Iterator<Item = Annotation> {
    CATALOGUES.into_iter().flat_map(|(class, catalogue)| {
        let rows = catalogue.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('\t'));
        rows.map(move |(key, rest)| Annotation {
            class,
            key,
            grammar: rest.split('\t').next().unwrap().split(' ').collect(),
        })
    })
}

impl Annotation {
    fn takes_numbers(&self) -> bool {
        self.grammar.iter().any(|word| ["int", "seconds", "size", "offset"].contains(word))
    }

    fn set(&self, object: Object, value: &str) -> Object {
        object.annotated(&format!("{}/{}", self.class, self.key), value)
    }

    fn draw(&self, rng: &mut Rng, words: &Words) -> String {
        let choices = self.grammar.iter().position(|word| word.starts_with("enum")).map(|at| &self.grammar[at + 1..]);
        match choices {
            Some(choices) => pick(rng, choices).into(),
            None if self.grammar == ["bool"] => pick(rng, &["true", "true", "false"]).into(),
            None if self.takes_numbers() => words.number(rng).to_string(),
            None => words.text(rng, self.key),
        }
    }
}

/// An object of the kind that works, or an empty one where a kind has nothing that it needs.
fn plain(kind: &str, name: &str, words: &Words) -> Object {
    let id = format!("{}/{name}", words.namespace);
    let listener =
        json!({"name": "web", "protocol": "HTTP", "port": words.site.traefik.web.port(), "hostname": words.host});
    let edge = json!({"namespace": "infra", "name": "edge"});
    match kind {
        "Ingress" => ingress("traefik", &id, &words.host, "/"),
        "Gateway" => Object::new(kind, &id, json!({"gatewayClassName": "traefik", "listeners": [listener]})),
        "ListenerSet" => Object::new(kind, &id, json!({"parentRef": edge, "listeners": [listener]})),
        _ if kind.contains("Route") => Object::route(kind, &id, &words.host, "/"),
        _ => Object::new(kind, &id, json!({})),
    }
}

/// A route that puts the object to work, if it is no route itself.
fn user_of(object: &Object, words: &Words) -> Option<Object> {
    let (name, named) = (object.name(), json!({"name": object.name()}));
    let (kind, field, value) = match object.kind() {
        "Middleware" => ("IngressRoute", "spec/routes/0/middlewares", json!([named])),
        "MiddlewareTCP" => ("IngressRouteTCP", "spec/routes/0/middlewares", json!([named])),
        "TraefikService" => ("IngressRoute", "spec/routes/0/services/0", json!({"name": name, "kind": object.kind()})),
        "ServersTransport" => ("IngressRoute", "spec/routes/0/services/0/serversTransport", name.into()),
        "ServersTransportTCP" => ("IngressRouteTCP", "spec/routes/0/services/0/serversTransport", name.into()),
        "TLSOption" => ("IngressRoute", "spec/tls/options", named),
        "TLSStore" => ("IngressRoute", "spec/tls/store", named),
        "Gateway" => ("HTTPRoute", "spec/parentRefs/0", named),
        _ => return None,
    };
    Some(plain(kind, &format!("use-{}", words.host.split('.').next()?), words).with(field, value))
}

/// Walks down from `field` at random, and changes what it ends at.
fn mutate(rng: &mut Rng, field: Field, value: &mut Value, words: &Words) {
    let (children, sound) = (field.children(), |key: &str| words.sound(key));
    if children.is_empty() {
        *value = draw_leaf(rng, field, words);
        return;
    }
    let present: Vec<Field> = children.iter().copied().filter(|child| value.get(child.key).is_some()).collect();
    let stays = !present.is_empty() && rng.bool();
    let child = pick(rng, if stays { &present } else { &children });
    match value {
        Value::Object(members) if stays && rng.u8(..12) == 0 => {
            members.remove(child.key);
            return;
        }
        Value::Array(items) if rng.u8(..4) == 0 => items.push(child.plain(&sound)),
        _ => {}
    }
    let place = field.enter(value, child, &sound);
    mutate(rng, child, place, words);
}

fn draw_leaf(rng: &mut Rng, field: Field, words: &Words) -> Value {
    match field.schema["type"].as_str() {
        _ if !field.choices().is_empty() => pick(rng, field.choices()),
        Some("boolean") => rng.bool().into(),
        Some("string") => words.text(rng, field.key).into(),
        // A map of texts.
        Some("object") => json!({words.text(rng, "key"): words.text(rng, "value")}),
        None if rng.u8(..4) == 0 => words.text(rng, field.key).into(),
        _ => words.number(rng),
    }
}

struct Trial<'a> {
    site: &'a Site,
    loaded: &'a [String],
    schemas: BTreeMap<&'static str, Value>,
}

/// The writes between two looks at the owners.
#[derive(Default)]
struct Batch {
    stored: Vec<Object>,
    hosts: Vec<String>,
}

impl<'a> Trial<'a> {
    fn new(site: &'a Site, loaded: &'a [String]) -> Self {
        let schema_of = |kind| schema::of(site.cluster(), &Object::new(kind, "blog/any", Value::Null));
        Trial { site, loaded, schemas: KINDS.into_iter().map(|(kind, _)| (kind, schema_of(kind))).collect() }
    }

    fn words(&self, namespace: &'static str, number: usize) -> Words<'a> {
        Words { site: self.site, loaded: self.loaded, namespace, host: format!("h{number}.{namespace}.example.org") }
    }

    fn spec_of(&self, kind: &str) -> Field<'_> {
        Field { key: "spec", schema: &self.schemas[kind] }
    }

    fn draw(&self, seed: usize) -> (Object, Words<'a>) {
        let rng = &mut Rng::with_seed(seed as u64);
        let kind = pick(rng, &KINDS.map(|(kind, share)| vec![kind; share]).concat());
        let mut words = self.words(if rng.bool() { RIVALS[0] } else { pick(rng, &RIVALS) }, seed);
        let (own, (like_name, like_host)) = (words.host.clone(), words.lookalike(rng));
        let (name, host) = match rng.u8(..12) {
            0 => (like_name, own.clone()),
            1 | 2 => (like_name, like_host),
            3 | 4 => (format!("n{seed}"), words.some_host(rng)),
            _ => (format!("n{seed}"), own.clone()),
        };
        words.host = host;
        let mut object = plain(kind, &name, &words);
        words.host = own;
        // The other usual shape of a route.
        if kind == "HTTPRoute" && rng.u8(..3) == 0 {
            let filter = json!({"type": "RequestRedirect", "requestRedirect": {"scheme": "https"}});
            object = object.with("spec/rules", json!([{"filters": [filter]}]));
        }

        let class = pick(rng, &CATALOGUES).0;
        let catalogue: Vec<_> = annotations().filter(|one| one.class == class && one.grammar != ["removed"]).collect();
        if kind == "Ingress" {
            object = object.with("spec/ingressClassName", class);
        }
        for _ in 0..pick(rng, &[0, 1, 1, 2, 2, 3, 4]) {
            if kind == "Ingress" && rng.u8(..4) > 0 {
                let annotation = &catalogue[rng.usize(..catalogue.len())];
                object = annotation.set(object, &annotation.draw(rng, &words));
            } else {
                mutate(rng, self.spec_of(kind), &mut object.0["spec"], &words);
            }
        }
        (object, words)
    }

    /// Returns the API server's status.
    fn offer(&self, batch: &mut Batch, object: Object, words: &Words) -> u16 {
        let reply = self.site.store(&object);
        assert!(matches!(reply.code, 201 | 400 | 403 | 409 | 422), "{reply:?} for {}", object.0);
        if reply.is_ok() {
            batch.stored.extend(user_of(&object, words).filter(|route| self.site.store(route).is_ok()));
            batch.stored.push(object);
            batch.hosts.push(words.host.clone());
        }
        reply.code
    }

    /// Returns how many of the rivals' own hosts were served.
    fn assert_harmless(&self, Batch { stored, hosts }: Batch) -> usize {
        // The harness shows this only if the test fails.
        stored.iter().for_each(|object| println!("{}", object.0));
        self.site.settle();
        let served = hosts.iter().filter(|host| self.site.traefik.exercise(host)).count();
        assert_eq!(self.site.changes(), [""; 0]);
        self.site.clear(&stored);
        served
    }
}

#[test]
fn at_random() {
    let site = &Site::start("isolated");
    let loaded = site.traefik.names();
    let trial = Trial::new(site, &loaded);
    let wanted: usize = std::env::var("PROXY_OBJECTS").map_or(1000, |count| count.parse().unwrap());
    let (mut seeds, mut codes, mut served) = (0.., BTreeMap::<u16, usize>::new(), 0);
    for _ in 0..wanted.div_ceil(BATCH) {
        let mut batch = Batch::default();
        let offered =
            seeds.by_ref().map(|seed| trial.draw(seed)).map(|(object, words)| trial.offer(&mut batch, object, &words));
        // A name that is taken in this batch is drawn again.
        offered.filter(|code| *code != 409).take(BATCH).for_each(|code| *codes.entry(code).or_default() += 1);
        served += trial.assert_harmless(batch);
    }
    println!("objects by status: {codes:?}, and {served} served their own host");
    assert!(codes[&201] * 3 >= wanted && served * 2 >= codes[&201]);
}

/// With `busy`, the switches and numbers around the field are set too, since some fields act only then.
fn with_number(mut object: Object, way: &[Field], number: i64, busy: bool, words: &Words) -> Object {
    let (mut value, sound) = (&mut object.0["spec"], |key: &str| words.sound(key));
    for step in way.windows(2) {
        let is_setting = |field: &Field| field.is("boolean") || field.is("integer");
        for sibling in step[0].children().into_iter().filter(|field| busy && step[0].is("object") && is_setting(field))
        {
            let place = step[0].enter(value, sibling, &sound);
            if place.is_null() && !sibling.key.ends_with("LB") {
                *place = sibling.plain(&sound);
            }
        }
        value = step[0].enter(value, step[1], &sound);
    }
    *value = number.into();
    object
}

#[test]
fn with_each_number_at_its_extremes() {
    let site = &Site::start("isolated");
    let trial = Trial::new(site, &[]);
    let mut all_words = (0..).map(|number| (format!("n{number}"), trial.words(RIVALS[0], number)));
    let (mut fields, mut served) = (0, 0);
    for (kind, _) in KINDS {
        let mut batch = Batch::default();
        for way in trial.spec_of(kind).numbers() {
            fields += 1;
            for (number, busy) in EXTREMES.into_iter().flat_map(|number| [(number, false), (number, true)]) {
                let (name, words) = all_words.next().unwrap();
                trial.offer(&mut batch, with_number(plain(kind, &name, &words), &way, number, busy, &words), &words);
            }
        }
        for annotation in annotations().filter(|one| kind == "Ingress" && one.takes_numbers()) {
            fields += 1;
            for (number, (name, words)) in EXTREMES.into_iter().zip(&mut all_words) {
                let object = plain(kind, &name, &words).with("spec/ingressClassName", annotation.class);
                trial.offer(&mut batch, annotation.set(object, &number.to_string()), &words);
            }
        }
        served += trial.assert_harmless(batch);
    }
    println!("{fields} fields, and {served} objects served their own host");
    assert!(fields > 150 && served > fields);
}
