mod cves;
mod keys;
mod values;

use super::*;

/// `nginx/NAME`, `alb/NAME` and `traefik/NAME` are short for the whole keys.
fn full(short: &str) -> String {
    short.replacen('/', ".ingress.kubernetes.io/", 1)
}

fn entry(short: &str) -> &'static Entry {
    match lookup(&full(short), NGINX_PREFIX) {
        Lookup::Known(entry) => entry,
        _ => panic!("{short} is not known"),
    }
}

fn refusal(short: &str, value: &str) -> Complaint {
    entry(short).check(value).expect_err(&format!("{short}: {value:?} passed"))
}
