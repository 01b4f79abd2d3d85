//! A drafted policy as YAML, with comments for the person who has to keep it.

use std::fmt::{self, Display, Formatter};

use super::Draft;
use super::entries::Names;
use super::exceptions::{EXCEPT, Override, Relief};
use crate::rules::{About, Group};

/// A list that would be wider gets a line for each item.
const WIDTH: usize = 90;

impl Display for Draft {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(
            f,
            "# Drafted by `ingress-guard init`. Under it, all that was stored can be created again, in any order."
        )?;
        writeln!(f, "version: 1\npreset: {}", self.preset)?;
        writeln!(
            f,
            "# Nothing is denied while this line is here. Remove it once `ingress-guard audit --summary` says"
        )?;
        writeln!(f, "# that lifting it would refuse no call that you want to keep.\nmaxMode: warn")?;
        writeln!(f, "kinds: {}", inline(&self.families))?;
        if !self.controllers.is_empty() {
            writeln!(
                f,
                "\n# From the IngressClasses. Where Traefik serves a class of ingress-nginx's, write traefik-nginx."
            )?;
            writeln!(f, "controllers:")?;
            self.controllers.iter().try_for_each(|(class, id)| writeln!(f, "  {}: {id}", scalar(class)))?;
        }
        if !self.platform.is_empty() {
            writeln!(
                f,
                "\n# Tenants trust these, and `isolation` does not apply in them. Remove any that is a tenant's."
            )?;
            writeln!(f, "platformNamespaces:")?;
            self.platform.iter().try_for_each(|(name, reason)| writeln!(f, "  # {reason}\n  - {}", scalar(name)))?;
        }
        let (entries, wildcards) = (&self.entries, &self.wildcards);
        wildcards.contested.iter().try_for_each(|comment| writeln!(f, "\n# {comment}"))?;
        if !wildcards.granted.is_empty()
            || [&entries.conflicts, &entries.agreed, &entries.owned].iter().any(|names| !names.is_empty())
        {
            writeln!(f, "\nhosts:")?;
            for (namespace, names) in &wildcards.granted {
                writeln!(f, "  # A wildcard in use. No other namespace may have a name under it.")?;
                let at_any_depth = names.iter().map(|wildcard| format!("*{wildcard}"));
                writeln!(f, "  - namespaces: [{}]\n    names: {}", scalar(namespace), inline(at_any_depth))?;
            }
            let settle =
                "A conflict to settle: the first namespace is the oldest holder. Keep the owner, and remove shared.";
            write_entries(f, &entries.conflicts, Some(settle))?;
            write_entries(f, &entries.agreed, Some("Agreed: the first namespace has invited the others."))?;
            write_entries(f, &entries.owned, None)?;
        }
        let overrides = self.exceptions.overrides();
        if !overrides.is_empty() {
            writeln!(f, "\n# Each admits stored objects that would be denied. Mend them, and remove it.\noverrides:")?;
            overrides.iter().try_for_each(|one| write_override(f, one))?;
        }
        Ok(())
    }
}

/// Those with a comment are shared.
fn write_entries(f: &mut Formatter, entries: &Names, comment: Option<&str>) -> fmt::Result {
    for (namespaces, names) in entries {
        comment.iter().try_for_each(|comment| writeln!(f, "  # {comment}"))?;
        writeln!(f, "  - namespaces: {}", inline(namespaces))?;
        match inline(names) {
            short if short.len() <= WIDTH => writeln!(f, "    names: {short}")?,
            _ => {
                writeln!(f, "    names:")?;
                names.iter().try_for_each(|name| writeln!(f, "      - {}", scalar(name)))?;
            }
        }
        comment.iter().try_for_each(|_| writeln!(f, "    shared: true"))?;
    }
    Ok(())
}

fn write_override(f: &mut Formatter, one: &Override) -> fmt::Result {
    let kinds = format!(", kinds: [{}]", one.kind);
    let hosts = one.hosts.map(|hosts| format!(", hosts: {}", inline(hosts))).unwrap_or_default();
    writeln!(f, "  - match: {{namespaces: {}, names: {}{kinds}{hosts}}}", inline(&one.namespaces), inline(&one.names))?;
    let rule = |(rule, relief): (&&str, &&Relief)| match relief {
        Relief::Keys(keys) => format!("{rule}: {{{EXCEPT}: {}}}", inline(keys)),
        Relief::Hosts(_) | Relief::Whole => format!("{rule}: {{mode: warn}}"),
    };
    writeln!(f, "    rules: {{{}}}", one.rules.iter().map(rule).collect::<Vec<_>>().join(", "))?;
    let is_conflict =
        |rule: &&str| About::of(rule).is_some_and(|about| about.group == Group::Tenancy && about.guards.is_some());
    let reason = if one.rules.keys().any(is_conflict) {
        "a conflict from before enforcement"
    } else {
        "stored before enforcement"
    };
    writeln!(f, "    reason: {reason}")
}

fn inline<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().map(|item| scalar(item.as_ref())).collect::<Vec<_>>().join(", "))
}

/// In quotes, unless YAML can only read it as this text.
fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-./".contains(c));
    let is_keyword = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"].contains(&text);
    if is_word && !is_keyword { text.into() } else { serde_json::Value::from(text).to_string() }
}
