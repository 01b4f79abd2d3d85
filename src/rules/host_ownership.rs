use std::collections::HashMap;

use super::IF_IT_FAILS;
use super::prelude::*;
use crate::controllers::Assignments;
use crate::hosts::{Conflict, ConflictKind, Overreach, Standing, Stray, Tenure};
use crate::model::{Mention, Rank, Role};

/// A write that would get requests for another namespace's host.
///
/// That is a host which another namespace holds or, on a host that they share, a route which it has. It is also a
/// wildcard or a rule with no host that its controller would try before that namespace's route, a guest that reaches
/// beyond its paths, and a route that would cancel that namespace's TLS options. Names in annotations count too, such
/// as `server-alias` and external-dns's `hostname`. So does a negated name in a match, a name in a DNS record or a
/// certificate, and a value that hides which names it has. An owner whose new route loses to a stored rule with no host gets a warning.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct HostOwnership {
    /// Globs of classes that have a proxy to themselves. By default, one Traefik is taken to serve all its classes.
    separate_classes: Globs,
    /// Traefik runs with `strictPrefixMatching`, which changes what a `Prefix` matches and how it ranks.
    strict_prefix_matching: bool,
}

impl Rule for HostOwnership {
    const ABOUT: About = About {
        id: "host-ownership",
        group: Group::Tenancy,
        baseline: Deny,
        strict: Deny,
        fails: "spec.rules[0].host: shop.example.com",
        passes: "spec.rules[0].host: news.example.com",
        guards: Some(Guard::Hosts),
        reads_the_index: true,
        words_the_answer: true,
        cluster_options: &["separateClasses", "strictPrefixMatching"],
        ..About::PLAIN
    };
}

impl Check for HostOwnership {
    fn check(&self, cx: &Context, report: &mut Report) {
        for fault in &cx.reading.faults {
            report.add(fault.place.field(), fault.value, &fault.message, fault.help);
        }
        report_hosts(cx, report);
        report_routes(cx, report);
        report_outranking(cx, report);
        cx.answer.overreaches.iter().for_each(|overreach| report_overreach(cx, overreach, report));
    }

    fn describe_cluster(&self, assignments: &mut Assignments) {
        assignments.separate_classes = self.separate_classes.clone();
        assignments.strict_prefixes = self.strict_prefix_matching;
    }
}

fn report_hosts(cx: &Context, report: &mut Report) {
    let is_about_a_host =
        |kind: &ConflictKind| matches!(kind, ConflictKind::Host | ConflictKind::TlsOptions | ConflictKind::Published);
    for (mention, conflict) in cx.conflicts(is_about_a_host) {
        let (host, holder) = (Quoted(&conflict.host), Plain(&conflict.namespace));
        report.add_conflict(conflict, mention.place.field(), || match conflict.kind {
            ConflictKind::TlsOptions => (
                format!(
                    "this would cancel the TLS options that namespace {holder} has on {host}, such as a check of client certificates or a passthrough"
                ),
                "The proxy drops both where two routes on a host differ in them. Use another host, or the very same options."
                    .into(),
            ),
            ConflictKind::Published => (
                format!("this would be published in DNS, but {host} {}", conflict.whose()),
                "List only your own hosts here. The certificate can stay.".into(),
            ),
            _ => taken_host(cx, mention.role, conflict),
        });
    }
}

fn taken_host(cx: &Context, role: Role, conflict: &Conflict) -> (String, String) {
    let (host, remedy) = match role {
        Role::LeftOut => {
            (format!("the match still acts on {}, which", Quoted(&conflict.their_host)), "Leave it unnamed")
        }
        Role::Unheld if conflict.host != conflict.their_host => (
            format!("{} covers {}, which", Quoted(&conflict.host), Quoted(&conflict.their_host)),
            "List your hosts by name",
        ),
        Role::Challenged => {
            (format!("this can get a certificate for {}, which", Quoted(&conflict.their_host)), "Use another name")
        }
        Role::Redirect => (format!("the redirect is from {}, which", Quoted(&conflict.host)), "Remove the redirect"),
        _ => (Quoted(&conflict.host).to_string(), "Use another host"),
    };
    let message = format!("{host} {}", conflict.whose());
    let ours = Plain(cx.namespace);
    match (conflict.tenure, cx.view.entitlement(&conflict.host, cx.namespace)) {
        (Tenure::Pending, _) => (message + ", whose write is in flight", format!("{remedy}. {IF_IT_FAILS}")),
        // No invitation opens a host that the policy gives to others.
        (_, Standing::Excluded) => (message, format!("{remedy}.")),
        (Tenure::HeldUntil(_), _) => (message, sooner(cx, conflict)),
        _ => (message, format!("{remedy}, or ask its owner to set ingress-guard/share-with: {ours}.")),
    }
}

fn sooner(cx: &Context, conflict: &Conflict) -> String {
    let (ours, theirs) = (Plain(cx.namespace), Plain(&conflict.namespace));
    format!(
        "Its object is gone. To get it sooner, ask {theirs} to apply that again with ingress-guard/share-routes-with: {ours}, or the platform team to give {ours} the host in the policy's hosts."
    )
}

fn report_routes(cx: &Context, report: &mut Report) {
    let mut taken = HashMap::new();
    for conflict in &cx.answer.conflicts {
        if let ConflictKind::Route(route) = &conflict.kind {
            taken.insert((&*conflict.host, route), conflict);
        }
    }
    for mention in cx.reading.mentions.iter().filter(|_| !taken.is_empty()) {
        for path in &mention.paths {
            let Some(conflict) = taken.get(&(&*mention.name, &path.route)) else { continue };
            report.add_conflict(conflict, path.place.field(), || {
                let message = format!("{} on {} {}", Quoted(&path.path), Quoted(&mention.name), conflict.whose());
                let help = match conflict.tenure {
                    Tenure::Stored => {
                        "Use another path. Or have that namespace give it up: each route has one owner.".into()
                    }
                    Tenure::HeldUntil(_) => sooner(cx, conflict),
                    Tenure::Pending => format!("Use another path. {IF_IT_FAILS}"),
                };
                (message, help)
            });
        }
    }
}

fn report_outranking(cx: &Context, report: &mut Report) {
    let mut outranking = Vec::new();
    for conflict in &cx.answer.conflicts {
        match (&conflict.kind, &cx.reading.lifts) {
            (ConflictKind::Outranks(spot), _) => outranking.push((*spot, conflict)),
            (ConflictKind::Lifts(sibling), Some((_, place))) => report.add_conflict(conflict, place.field(), || {
                let (rule, theirs) = (Plain(sibling), Quoted(&conflict.their_host));
                let message =
                    format!("this can raise a catch-all rule of {rule} above {theirs}, which {}", conflict.whose());
                (message, "Give that rule an exact host, or split the traffic by weight.".into())
            }),
            _ => {}
        }
    }
    outranking.sort_by_key(|(spot, _)| *spot);
    for (spot, conflict) in outranking {
        let mention = &cx.reading.mentions[spot.mention];
        // The solver for an IP address has no host, and matches one random path.
        if mention.name.is_empty() && cx.is_a_solver_itself() {
            continue;
        }
        let rank = spot.rank.map(|rank| &mention.ranks[rank]);
        let place = rank.and_then(|rank| rank.path).map_or(&mention.place, |path| &mention.paths[path].place);
        report.add_conflict(conflict, place.field(), || outranked_host(cx, mention, rank, conflict));
    }
    for (mention, Conflict { host, namespace, .. }) in cx.conflicts(|kind| *kind == ConflictKind::Outranked) {
        let message =
            format!("a rule with no host in namespace {} outranks a route on {}", Plain(namespace), Quoted(host));
        let help = "It gets the requests that both match. Ask the platform team to have that rule given a host.";
        report.advise(host, mention.place.field(), || (message, help.into()));
    }
}

fn outranked_host(cx: &Context, mention: &Mention, rank: Option<&Rank>, conflict: &Conflict) -> (String, String) {
    let (ours, remedy) = match &*mention.name {
        "" => ("a rule with no host outranks".to_owned(), "Give the rule a host"),
        _ if mention.role == Role::Delegated => ("this delegates".to_owned(), "Delegate a name of your own"),
        wildcard => (format!("{} outranks", Quoted(wildcard)), "List your hosts by name"),
    };
    let help = match rank.and_then(|rank| rank.help) {
        Some(lower) => format!("{remedy}, or {lower}."),
        None => format!("{remedy}, or ask that namespace to set ingress-guard/share-with: {}.", Plain(cx.namespace)),
    };
    (format!("{ours} {}, which {}", Quoted(&conflict.their_host), conflict.whose()), help)
}

fn report_overreach(cx: &Context, Overreach { host, stray, is_new, .. }: &Overreach, report: &mut Report) {
    let acts_on_all =
        |what| (format!("{what} acts on all of {}, so a guest may not set it", Quoted(host)), "Remove it.".into());
    match *stray {
        Stray::Annotation(index) => {
            let (key, _) = cx.reading.affects_neighbours[index];
            report.add_answer(host, *is_new, Field::annotation(key), || acts_on_all("this annotation"));
        }
        Stray::TlsOptions(mention) => {
            let field = cx.reading.mentions[mention].place.field();
            report.add_answer(host, *is_new, field, || acts_on_all("a TLS option"));
        }
        Stray::Path(mention, index) => {
            let path = &cx.reading.mentions[mention].paths[index];
            report.add_answer(host, *is_new, path.place.field(), || {
                let prefixes = cx.view.guest_paths(host, cx.namespace);
                let prefix = prefixes.iter().find(|prefix| path.route.is_under(prefix));
                let prefix = prefix.map_or("", |prefix| prefix.trim_end_matches('/'));
                let outside = format!("{prefix}-admin");
                let message =
                    format!("{} would also match {} on {}", Quoted(&path.path), Quoted(&outside), Quoted(host));
                (message, format!("Write {}/, with its final slash.", Plain(prefix)))
            });
        }
    }
}
