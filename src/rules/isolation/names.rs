//! Principle 4: no name reads as another namespace's.
//!
//! Controllers join a namespace and names with dashes, each in its own way, so `blog` with `prod-web` reads as
//! `blog-prod` with `web`. Only the words count: the runs of letters and digits.

use compact_str::CompactString;

use super::references::split_qualified;
use crate::controllers::named_objects;
use crate::json::{Field, Trail};
use crate::kinds::{Reference, Target};
use crate::model::names::words;
use crate::rules::{Context, Report};
use crate::text::{Plain, Quoted};

pub struct Names<'c, 'a> {
    cx: &'c Context<'a>,
    own: Start<'c>,
}

/// A namespace's name, as the start of a joined one.
struct Start<'c> {
    namespace: &'c str,
    words: CompactString,
    /// Another namespace's words are the same, or continue these. Few have that.
    is_continued: bool,
    /// The words that the controller puts before some names of every namespace, if it starts like them.
    prefix: Option<&'static str>,
}

impl<'c, 'a> Names<'c, 'a> {
    pub fn of(cx: &'c Context<'a>) -> Self {
        Names { cx, own: Start::of(cx, cx.namespace) }
    }

    pub fn check(&self, report: &mut Report) {
        let cx = self.cx;
        self.check_name(cx.namespace, cx.object.metadata.name_or_prefix(), &|| Field::new("metadata.name"), report);
        for (key, name) in named_objects(&cx.served.annotations) {
            self.check_name(cx.namespace, name, &|| Field::annotation(key), report);
        }
    }

    pub fn check_reference(&self, trail: &Trail, reference: &Reference, report: &mut Report) {
        // A parent's name is joined after the route's own.
        if reference.target != Target::Parent {
            self.check_name(reference.namespace, reference.name, &|| trail.field(), report);
        }
    }

    fn check_name(&self, namespace: &str, name: &str, field: &dyn Fn() -> Field, report: &mut Report) {
        let cx = self.cx;
        let (namespace, name) =
            if name.contains('@') { split_qualified(cx, name).unwrap_or_default() } else { (namespace, name) };
        let start = if namespace == cx.namespace { &self.own } else { &Start::of(cx, namespace) };
        if let Some(other) = start.mistaken_for(cx, name) {
            let message =
                format!("joined to {}, {} reads as a name of namespace {other}", Plain(namespace), Quoted(name));
            let help = "Start the name with another word. If every name is refused, the namespace needs another name.";
            report.add(field(), (namespace, name), message, help);
        }
    }
}

impl<'c> Start<'c> {
    fn of(cx: &Context, namespace: &'c str) -> Self {
        let words = words([namespace]);
        let is_continued = cx.view.facts.namespaces.continuing(&words).any(|(_, other)| other != namespace);
        let mut prefixes = cx.served.name_prefixes().iter().copied();
        let prefix = prefixes.find(|prefix| prefix.starts_with(&*words) || words.starts_with(prefix));
        Start { namespace, words, is_continued, prefix }
    }

    /// The namespace that `name` reads as a name of, when it is joined to this one.
    fn mistaken_for(&self, cx: &Context, name: &str) -> Option<String> {
        if name.is_empty() || (!self.is_continued && self.prefix.is_none()) {
            return None;
        }
        let (namespaces, namespace) = (&cx.view.facts.namespaces, self.namespace);
        let joined = self.words.clone() + &words([name]);
        // Of `blog` and `blog-prod`, the first must give way. Of `a-b` and `a--b`, the second.
        let continues_ours = |other: &str| match words([other]) {
            theirs if theirs == self.words => other != namespace && namespace.contains("--"),
            theirs => theirs.len() > self.words.len(),
        };
        if self.is_continued
            && let Some(other) = namespaces.reading_as(&joined, continues_ours)
        {
            return Some(other.into());
        }
        let prefix = self.prefix?;
        let other = namespaces.reading_as(joined.strip_prefix(prefix)?, |other| other != namespace)?;
        Some(format!("{other}, behind {}", prefix.trim_end_matches('-')))
    }
}
