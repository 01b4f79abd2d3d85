//! What an object claims, with the place of each claim. Its kind writes this first, and then its controllers.

use std::borrow::Cow;

use compact_str::{CompactString, format_compact};

use super::claimant::route_invitation;
use super::route::{LONGEST, bounded};
use super::{
    Claim, Claimant, Detail, JoinedName, Mark, Metadata, Place, Presence, Proxy, Reach, Routed, Routes, Serving,
    Signature, Spot, Stakes, Threat, names,
};
use crate::text::digest;
use crate::work::{self, Allowance};

pub const SHARE_WITH: &str = "ingress-guard/share-with";
pub const SHARE_ROUTES_WITH: &str = "ingress-guard/share-routes-with";
pub const DEFAULTED_TLS: &str = "ingress-guard/defaulted-tls";
pub const OWN_KEYS: [&str; 3] = [SHARE_WITH, SHARE_ROUTES_WITH, DEFAULTED_TLS];
/// Of a longer list, the rest invites nobody.
pub const MAX_INVITED: usize = 500;
/// An object with more counts as being on all of them.
const MAX_ENTRY_POINTS: usize = 32;

/// The namespaces in the object's annotation `key`.
pub fn listed<'a>(metadata: Metadata<'a>, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let written = metadata.annotation(key).into_iter().flat_map(|names| names.split(','));
    written.map(str::trim).filter(|name| !name.is_empty())
}

#[derive(Default)]
pub struct Reading<'a> {
    /// Once it is spent, nothing more is added, and the reading is incomplete.
    pub allowance: Allowance,
    /// It is a tenant's, under `isolation`. Each of its wildcards is then a claim, at any depth.
    pub is_isolated: bool,
    /// See [`Claimant::class`].
    pub class: Cow<'a, str>,
    /// Rule hosts first. A name appears as often as it is written.
    pub mentions: Vec<Mention<'a>>,
    pub joined: Vec<Joined<'a>>,
    /// What matches requests for any host.
    pub unbound: Vec<Unbound<'a>>,
    /// What can reach others' hosts in a way that no claim can describe.
    pub faults: Vec<Fault<'a>>,
    /// It has a say in requests that none of its paths match.
    pub takes_whole_hosts: bool,
    /// Annotations, with their values, that change how the other routes on its hosts are served.
    pub affects_neighbours: Vec<(&'a str, &'a str)>,
    pub makes_regexes: bool,
    /// It is attached to a Gateway of another namespace.
    pub is_foreign: bool,
    /// It routes only between Services, and claims nothing.
    pub is_mesh: bool,
    /// Once stored, it holds none of its names.
    pub holds_nothing: bool,
    pub proxies: Vec<Proxy>,
    pub entry_points: Vec<&'a str>,
    /// A digest of each thing that it is attached to. With none, no route of its is taken for a duplicate.
    pub parents: Vec<u64>,
    pub marks: Vec<Mark>,
    /// See [`Detail::lifts`].
    pub lifts: Option<(Proxy, Place<'a>)>,
}

/// One place where a host is written.
pub struct Mention<'a> {
    /// Lower case, with no trailing dot. Empty for a rule with no host.
    pub name: Cow<'a, str>,
    pub place: Place<'a>,
    pub role: Role,
    pub reach: Reach,
    pub paths: Vec<Routed<'a>>,
    pub ranks: Vec<Rank>,
    /// See [`Claim::whole`].
    pub whole: bool,
    pub outranks_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The host of a rule, a route or a listener.
    Rule,
    /// A further name for the object's rules.
    Alias,
    /// A name for a certificate or a DNS record.
    Record,
    /// The other side of a redirect, which the object does not write out.
    Redirect,
    /// A name that an annotation adds to a certificate.
    AddedToCertificate,
    /// A wildcard that the object publishes in DNS. It holds nothing.
    Published,
    /// A name that a rule leaves out. It holds nothing, but the proxy still ends TLS for it as the rule says.
    LeftOut,
    /// A name that the object has a say in, as a certificate has, and does not hold.
    Unheld,
    /// The wildcard over all the names that a DNS record hands to other servers.
    Delegated,
    /// The wildcard that a challenge record can get a certificate for. It holds nothing, and needs no grant.
    Challenged,
}

impl Role {
    pub fn holds(self) -> bool {
        !matches!(self, Role::Published | Role::LeftOut | Role::Unheld | Role::Challenged)
    }

    /// Whether the name is held though the object's hosts do not list it.
    pub fn is_implied(self) -> bool {
        matches!(self, Role::Redirect | Role::AddedToCertificate | Role::Delegated)
    }

    pub fn gets_requests(self) -> bool {
        matches!(self, Role::Rule | Role::Alias | Role::Redirect)
    }
}

/// How one proxy ranks one of a mention's routes.
pub struct Rank {
    /// Among the mention's paths. `None` for what has no path, such as a default backend.
    pub path: Option<usize>,
    pub presence: Presence,
    /// How to give it a rank that outranks nobody, as a clause.
    pub help: Option<&'static str>,
}

pub struct Joined<'a> {
    pub id: JoinedName,
    proxy: Proxy,
    /// As the proxy writes it.
    pub name: String,
    /// What it names, such as `backend`.
    pub what: &'static str,
    pub place: Place<'a>,
}

pub struct Unbound<'a> {
    pub place: Place<'a>,
    pub exposure: Exposure<'a>,
    pub message: Cow<'static, str>,
    pub help: &'static str,
    /// Differs where it would match or rank differently. `None` where it stands for all of the object's matches.
    pub identity: Option<u64>,
}

pub enum Exposure<'a> {
    /// It competes with other namespaces' routes.
    Shared,
    /// It does so only if they use one of these entry points.
    EntryPoints(Vec<&'a str>),
    /// It is on its own Gateway, or gets only what nobody else routes.
    Fallback,
}

pub struct Fault<'a> {
    pub place: Place<'a>,
    pub value: &'a str,
    pub message: Cow<'static, str>,
    pub help: &'static str,
}

impl<'a> Mention<'a> {
    pub fn new(name: &'a str, place: Place<'a>, role: Role) -> Self {
        Mention::of(names::canonical_host(name), place, role)
    }

    /// For a name that is not in the object as it is.
    pub fn made(name: &str, place: Place<'a>, role: Role) -> Self {
        Mention::of(names::canonical_host(name).into_owned().into(), place, role)
    }

    fn of(name: Cow<'a, str>, place: Place<'a>, role: Role) -> Self {
        let (reach, paths, ranks) = Default::default();
        Mention { name, place, role, reach, paths, ranks, whole: false, outranks_all: false }
    }

    pub fn is_wildcard(&self) -> bool {
        self.name.starts_with("*.")
    }

    /// Whether it matches more than one host.
    pub fn is_broad(&self) -> bool {
        self.name.is_empty() || self.is_wildcard()
    }
}

impl<'a> Reading<'a> {
    /// As many as [`Self::allowance`] lasts for.
    pub fn add(&mut self, mentions: impl IntoIterator<Item = Mention<'a>>) {
        let is_paid_for = |mention: &Mention| self.allowance.spend(work::CLAIM * (1 + mention.paths.len()));
        self.mentions.extend(mentions.into_iter().take_while(is_paid_for));
    }

    /// The hosts of the object's own rules.
    pub fn rules(&mut self) -> impl Iterator<Item = &mut Mention<'a>> {
        self.mentions.iter_mut().filter(|mention| mention.role == Role::Rule)
    }

    /// `table` is the part of the proxy's configuration in which names must differ.
    pub fn join(&mut self, (proxy, table): (Proxy, &'static str), name: String, namespace: &str, place: Place<'a>) {
        // Most paths of an object lead to one backend.
        if self.joined.iter().rev().take(4).any(|last| last.name == name && (last.proxy, last.what) == (proxy, table)) {
            return;
        }
        self.joined.push(Joined {
            id: JoinedName::new(proxy, table, &name, namespace),
            proxy,
            name,
            what: table,
            place,
        });
    }

    /// Notes a fault, once for each value.
    pub fn fault(
        &mut self,
        place: Place<'a>,
        value: &'a str,
        message: impl Into<Cow<'static, str>>,
        help: &'static str,
    ) {
        if self.faults.last().is_none_or(|last| !std::ptr::eq(last.value, value)) {
            self.faults.push(Fault { place, value, message: message.into(), help });
        }
    }

    /// The claims that the write asks for.
    pub fn claimant(&self, kind: &str, namespace: &str, metadata: Metadata, created: i64) -> Claimant {
        // No DNS name is longer, so nothing can be reached by one that is.
        let is_claim = |(_, mention): &(usize, &Mention)| mention.role.holds() && mention.name.len() <= LONGEST;
        let mut mentions: Vec<(usize, &Mention)> = self.mentions.iter().enumerate().filter(is_claim).collect();
        mentions.sort_unstable_by(|(_, a), (_, b)| names::tree_order(&a.name, &b.name));
        let routes: Routes = mentions.iter().flat_map(|(_, mention)| &mention.paths).map(|path| &path.route).collect();
        let valid = |key| listed(metadata, key).take(MAX_INVITED).filter(|name| names::is_dns_label(name));
        let to_routes = valid(SHARE_ROUTES_WITH).flat_map(|name| [name.into(), route_invitation(name)]);
        let entry_points = if self.entry_points.len() > MAX_ENTRY_POINTS { &[] } else { &self.entry_points[..] };
        let matches = self.mentions.iter().flat_map(|mention| &mention.paths).filter_map(|path| path.signature);
        Claimant {
            kind: kind.into(),
            namespace: namespace.into(),
            name: match metadata.name() {
                "" => format_compact!("{}{created}", metadata.generate_name()),
                name => name.into(),
            },
            created,
            class: bounded(&self.class).into(),
            share_with: sorted(valid(SHARE_WITH).map(CompactString::from).chain(to_routes)),
            claims: mentions
                .chunk_by(|(_, a), (_, b)| a.name == b.name)
                .map(|on_host| self.claim(on_host, &routes))
                .collect(),
            detail: Detail {
                proxies: sorted(self.proxies.iter().copied()),
                entry_points: sorted(entry_points.iter().map(|name| bounded(name))),
                joined: sorted(self.joined.iter().map(|joined| joined.id)),
                signatures: sorted(
                    self.parents.iter().copied().map(Signature::of_parent).chain(matches.map(Signature::of_match)),
                ),
                digested: Default::default(),
                marks: sorted(self.marks.iter().copied()),
                lifts: self.lifts.as_ref().map(|(proxy, _)| *proxy),
            },
        }
    }

    /// `on_host` are the mentions of one host, each with its place among all. `routes` are all of the object's.
    fn claim(&self, on_host: &[(usize, &Mention)], routes: &Routes) -> Claim {
        let mentions = || on_host.iter().map(|(_, mention)| *mention);
        let routes = routes.pick(mentions().flat_map(|mention| &mention.paths).map(|path| &path.route));
        let mut presences: Vec<Presence> = Vec::new();
        for Rank { presence, .. } in mentions().flat_map(|mention| &mention.ranks) {
            match presences.iter_mut().find(|known| known.proxy == presence.proxy) {
                Some(known) => known.absorb(presence),
                None => presences.push(*presence),
            }
        }
        Claim {
            host: (*on_host[0].1.name).into(),
            whole: self.takes_whole_hosts || routes.is_empty() || mentions().any(|mention| mention.whole),
            routes,
            serving: Serving {
                reach: mentions().map(|mention| mention.reach).max().unwrap_or_default(),
                outranks_all: mentions().any(|mention| mention.outranks_all),
                makes_regexes: self.makes_regexes && mentions().any(|mention| mention.role == Role::Rule),
                presences: presences.into(),
            },
            stakes: stakes(on_host),
        }
    }
}

fn stakes(on_host: &[(usize, &Mention)]) -> Option<Box<Stakes>> {
    let (mut threats, mut draws) = (Vec::new(), Vec::new());
    for &(at, mention) in on_host {
        for path in &mention.paths {
            draws.extend(path.draws_from.iter().map(|other| (path.route.clone(), other.clone())));
        }
        if mention.outranks_all {
            threats.push(Threat { proxy: None, rank: 0, matches: None, spot: Spot { mention: at, rank: None } });
            continue;
        }
        for (index, &Rank { path, presence, .. }) in mention.ranks.iter().enumerate() {
            let Some(rank) = presence.threat else { continue };
            let matches = match path.map(|path| &mention.paths[path]) {
                Some(path) => Some(digest((&path.route, path.signature))),
                None => mention.paths.first().and_then(|first| first.signature),
            };
            threats.push(Threat {
                proxy: Some(presence.proxy),
                rank,
                matches,
                spot: Spot { mention: at, rank: Some(index) },
            });
        }
    }
    threats.sort_unstable();
    draws.sort_unstable();
    draws.dedup();
    (!threats.is_empty() || !draws.is_empty()).then(|| Box::new(Stakes { threats, draws }))
}

fn sorted<T: Ord, List: From<Vec<T>>>(items: impl Iterator<Item = T>) -> List {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items.into()
}
