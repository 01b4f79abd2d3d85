//! What a Gateway or a ListenerSet claims.

use std::collections::HashSet;

use super::GATEWAY;
use super::parents::Parents;
use crate::json::Json;
use crate::kinds::{Object, each};
use crate::model::{Exposure, Mention, Place, Reach, Reading, Role, Unbound};
use crate::text::digest;

pub fn read<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    if *object.kind == GATEWAY {
        reading.class = object.spec.get("gatewayClassName").text().into();
    } else {
        let parents = Parents::of(object);
        (reading.class, reading.is_foreign) = (parents.class().into(), parents.is_foreign);
    }
    let listeners =
        || each(object.spec, "listeners").filter(|(_, json)| !matches!(json.get("protocol").text(), "TCP" | "UDP"));
    // A name that is offered to other namespaces is theirs to claim.
    let open = listeners().filter(|(_, json)| admits_others(json.get("allowedRoutes")));
    let offered: HashSet<&str> = open.map(|(_, json)| json.get("hostname").text()).collect();
    for (index, listener) in listeners() {
        let (host, place) = (listener.get("hostname").text(), Place::at("spec.listeners[].hostname", [index]));
        if reading.is_foreign && host.is_empty() {
            reading.unbound.push(Unbound {
                place,
                exposure: Exposure::Shared,
                message: "a listener on another namespace's Gateway has no hostname".into(),
                help: "Give the listener a hostname.",
                identity: Some(digest((listener.get("protocol"), listener.get("port")))),
            });
            continue;
        }
        let mention = Mention { reach: Reach::AnyDepth, ..Mention::new(host, place, Role::Rule) };
        if reading.is_foreign {
            reading.add([Mention { outranks_all: mention.is_wildcard(), ..mention }]);
        } else if (!mention.is_broad() || (reading.is_isolated && mention.is_wildcard())) && !offered.contains(host) {
            reading.add([mention]);
        }
    }
}

/// `allowed` is a listener's `allowedRoutes`, or a Gateway's `allowedListeners`.
pub fn admits_others(allowed: &Json) -> bool {
    !matches!(allowed.get("namespaces").get("from").text(), "" | "Same" | "None")
}
