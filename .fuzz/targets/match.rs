#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| ingress_guard::fuzz::traefik_match(input));
