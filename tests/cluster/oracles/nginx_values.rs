//! nginx loads whatever is admitted, for each key of the catalogue. The values know nothing of a key's grammar: those
//! that a key admits are found by trying them all.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::json;

use super::nginx_conf::{Row, Server, rows};
use super::{check, with_paths};
use crate::objects::Object;

const CATALOGUE: &str = include_str!("../../../src/controllers/ingress_nginx/annotations.tsv");
const RULES: [&str; 4] = ["annotation-values", "breaks-controller", "safe-path", "path-regex"];

/// Each URL with no variable is of an address, since nginx would look a name up.
const WHOLE: &str = "0 1 2 -1 +1 007 299 300 308 400 499 599 600 65535 65536 2147483647 1k 4095 4k 8k 12k 1m 1024m 1g \
    4611686018427387904 9223372036854775807 8589934591g 8796093022207m true false 10.0.0.1 10.0.0.1/8 0.0.0.0/0 ::/0 \
    ::ffff:10.0.0.1/104 2001:db8::1 010.0.0.1 200_1s 200_0s any_4294967295y 200_302_1M 10m GET * null / /a /a/ a.example.com \
    *.example.com *.com https://*.example.com https://127.0.0.1:1/ http://127.0.0.1:0 http://127.0.0.1:65536/a \
    http://127.0.0.1: http://[::1]:1 HTTP://127.0.0.1 http://127.0.0.1?a http://127.0.0.1$request_uri $scheme://$host \
    HIGH ALL:!ALL !aNULL DEFAULT ECDHE+AESGCM AES128:-AES HIGH:@STRENGTH @SECLEVEL=1 HIGH:@X HIGH:! RC4 AES128-SHA \
    default CN=a CN=(?<host>a) CN=(?<own>a) ~a ~*a ~ ~( a_b ~(a)_$1 off_a X-User";
const PIECES: &str = "a 0 / . - : , + ! @ = ~ * ( ) [ ] ? & % | ^ \\d $1 ${1} $0 $host ${host} $hosts $http_a $arg_ \
    $block_ua $geoip2_city $auth_cookie $authHeader0 $authHeader9 $escaped_request_uri $cors $target $cache_key $own _";
/// Lengths at which a buffer or a bucket ends.
const LENGTHS: [usize; 8] = [46, 47, 253, 2040, 3980, 3999, 4090, 4100];

/// An underscore in the lists stands for a space, but in a variable's name.
fn words(list: &str) -> Vec<String> {
    let spaced =
        |word: &str| if word.contains('$') && !word.starts_with('~') { word.into() } else { word.replace('_', " ") };
    list.split_whitespace().map(spaced).collect()
}

fn grammars() -> BTreeMap<&'static str, &'static str> {
    let lines = CATALOGUE.lines().filter(|line| !line.starts_with('#'));
    let rows = lines.filter_map(|line| Some((line.split('\t').next()?, line.split('\t').nth(1)?)));
    rows.filter(|(_, grammar)| *grammar != "removed").collect()
}

fn candidates(key: &str, rng: &mut Rng) -> Vec<String> {
    let (mut all, pieces) = (words(WHOLE), words(PIECES));
    all.extend(grammars()[key].split(' ').map(str::to_owned));
    let plain = all.clone();
    for start in ["", "/", "CN=", "https://$host/", "a "] {
        all.extend(pieces.iter().map(|piece| format!("{start}{piece}")));
        all.extend(LENGTHS.map(|length| format!("{start}{}", "a".repeat(length - start.len()))));
        all.push(format!("{start}{}", r"\d".repeat(1500)));
    }
    for _ in 0..60 {
        let [first, second] = [(); 2].map(|()| rng.choice(&plain).unwrap());
        all.push(format!("{first}{}{second}", rng.choice([",", ", ", " ", ":"]).unwrap()));
        all.push(format!("{first}{}", rng.choice(&pieces).unwrap()));
    }
    let looks_up_a_name = |url: &String| {
        let host = url.split_once("://").and_then(|(_, rest)| rest.split(['/', '?']).next()).unwrap_or_default();
        let is_an_address =
            ["127.0.0.1", "[::1]"].iter().any(|own| host == *own || host.starts_with(&format!("{own}:")));
        !url.contains('$') && !is_an_address
    };
    all.retain(|value| key != "mirror-target" || !looks_up_a_name(value));
    all
}

/// With the keys that this one needs, unless they are there.
fn with(mut object: Object, row: &Row, value: &str) -> Object {
    for needed in &row.needs {
        let usual = match *needed {
            "auth-url" | "auth-signin" | "mirror-target" | "permanent-redirect" | "temporal-redirect" => {
                "https://$host/"
            }
            "auth-type" => "basic",
            "limit-rps" => "5",
            name if name.starts_with("enable-") => "true",
            name if name.ends_with("-secret") => "secret",
            _ => "/a",
        };
        if object.0["metadata"]["annotations"][format!("nginx.ingress.kubernetes.io/{needed}")].is_null() {
            object = object.annotated(&format!("nginx/{needed}"), usual);
        }
    }
    object.annotated(&format!("nginx/{}", row.key), value)
}

/// Each with its place among `objects`.
fn admitted(objects: Vec<Object>) -> Vec<(usize, Object)> {
    let objects = super::apart(objects);
    let report = check(&RULES, json!({}), &objects);
    let results = report["results"].as_array().unwrap();
    objects.into_iter().enumerate().filter(|(index, _)| results[*index]["allowed"] == true).collect()
}

#[test]
fn the_table_has_each_key_of_the_catalogue() {
    assert_eq!(rows().map(|row| row.key).collect::<BTreeSet<_>>(), grammars().into_keys().collect());
}

#[test]
fn nginx_loads_what_is_admitted_alone_and_in_pairs() {
    let number = |name, default| std::env::var(name).map_or(default, |text: String| text.parse().unwrap());
    let (mut rng, each) = (Rng::with_seed(number("NGINX_SEED", 1)), number("NGINX_VALUES", 12) as usize);
    let rendered: Vec<Row> = rows().filter(|row| row.block != "none").collect();
    let (mut objects, mut values) = (Vec::new(), Vec::new());
    for row in &rendered {
        let tried = candidates(row.key, &mut rng);
        let mut found = admitted(tried.iter().map(|value| with(with_paths(&["/a"]), row, value)).collect());
        assert!(!found.is_empty(), "no value of {} is admitted", row.key);
        rng.shuffle(&mut found);
        values.push(found.iter().map(|(index, _)| tried[*index].clone()).collect::<Vec<_>>());
        // Every edge, and some of the rest.
        let (edges, rest): (Vec<_>, Vec<_>) = found
            .into_iter()
            .partition(|(index, _)| *index < words(WHOLE).len() || LENGTHS.contains(&tried[*index].len()));
        objects.extend(edges.into_iter().chain(rest.into_iter().take(each)).map(|(_, object)| object));
    }

    let pair = |_| {
        let paths = rng.choice([&["/"][..], &["/a", "/a/"], &["=/a", "/a"], &["~/(?<own>.*)"], &[]]).unwrap();
        let mut object = if paths.is_empty() { super::with_no_http() } else { with_paths(paths) };
        // Keys that bear on each other mostly stand near each other.
        let first = rng.usize(..rendered.len());
        let second = if rng.bool() { rng.usize(..rendered.len()) } else { (first + rng.usize(1..5)) % rendered.len() };
        for index in [first, second] {
            object = with(object, &rendered[index], rng.choice(&values[index]).unwrap());
        }
        object
    };
    let pairs = admitted((0..each * 70).map(pair).collect());
    assert!(pairs.len() > each * 35, "only {} pairs were admitted", pairs.len());
    objects.extend(pairs.into_iter().map(|(_, object)| object));

    let refused = |object: &Object| {
        let (refusal, annotations) = (Server(object).refusal()?, object.0["metadata"]["annotations"].to_string());
        let annotations = annotations.replace("nginx.ingress.kubernetes.io/", "");
        Some(format!(
            "{annotations:.300} {:.200}\n  {refusal:.200}\n",
            object.0["spec"]["rules"][0]["http"].to_string()
        ))
    };
    let wrong: String = objects.iter().filter_map(refused).collect();
    assert!(wrong.is_empty(), "{wrong}");
}
