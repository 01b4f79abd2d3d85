//! The numbers that Traefik cannot decode, or that it allocates by.

use std::ops::RangeInclusive;

use crate::json::Trail;
use crate::kinds::{Object, gateway, traefik};

const MIB: i64 = 1 << 20;
/// A number here is an int-or-string, which Go decodes into 32 bits. The CRDs take any.
const INT_OR_STRING: [&str; 19] = [
    "port",
    "interval",
    "unhealthyInterval",
    "timeout",
    "failureWindow",
    "checkPeriod",
    "fallbackDuration",
    "recoveryDuration",
    "period",
    "initialInterval",
    "dialTimeout",
    "readTimeout",
    "writeTimeout",
    "idleConnTimeout",
    "pingTimeout",
    "readIdleTimeout",
    "responseHeaderTimeout",
    "dialKeepAlive",
    "terminationDelay",
];
const BITS_32: RangeInclusive<i64> = i32::MIN as i64..=i32::MAX as i64;

pub struct Bounds {
    /// Outside this, Traefik stops reloading or dies.
    pub survives: RangeInclusive<i64>,
    /// Inside this, it takes little from the others.
    pub is_cheap: RangeInclusive<i64>,
}

impl Bounds {
    pub fn help(&self) -> String {
        format!("Use a number from {} to {}.", self.is_cheap.start().max(&0), self.is_cheap.end())
    }
}

fn bounds(object: &Object, trail: &Trail) -> Option<Bounds> {
    let (survives, is_cheap) = match (trail.owner_key(), trail.key) {
        // Gateway API's Go types have 32 bits for a number, though its CRDs do not always say so.
        _ if object.kind.group == gateway::GROUP => (BITS_32, BITS_32),
        // Each request gets a buffer of this size at once. -1 is no limit, and gets none.
        ("forwardAuth", "maxBodySize" | "maxResponseBodySize")
        | ("retry" | "errors", "maxRequestBodyBytes")
        | ("mirroring", "maxBodySize") => (i64::MIN..=*BITS_32.end(), -1..=16 * MIB),
        ("redis", "poolSize" | "minIdleConns" | "maxActiveConns") => (0..=MIB, 0..=1000),
        ("retry", "attempts") => (i64::MIN..=i64::MAX, 0..=100),
        // These two are plain integers.
        ("healthCheck", "port") => return None,
        (_, "terminationDelay") if *object.kind == traefik::INGRESS_ROUTE_TCP => return None,
        (_, key) if INT_OR_STRING.contains(&key) => (BITS_32, BITS_32),
        _ => return None,
    };
    Some(Bounds { survives, is_cheap })
}

/// Visits each number that has bounds.
pub fn each_bounded_number(object: &Object, mut visit: impl FnMut(&Trail, i64, Bounds)) {
    if object.kind.is_ingress() {
        return;
    }
    object.spec.walk("spec", &mut |trail, json| {
        if let Some((number, bounds)) = json.as_i64().and_then(|number| Some((number, bounds(object, trail)?))) {
            visit(trail, number, bounds);
        }
        trail.key != "plugin"
    });
}
