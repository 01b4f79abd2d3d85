#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| ingress_guard_fuzz::traefik_match(input));
