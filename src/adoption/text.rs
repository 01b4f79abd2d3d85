//! A drafted policy as YAML, with comments for the person who has to keep it.

use std::fmt::{self, Display, Formatter};

use super::Draft;
use super::entries::Names;
use super::exceptions::Exceptions;
use crate::text::Plain;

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
                "\n# Tenants trust these: they may name any host in DNS or a certificate, and `isolation` does not apply in\n# them. Remove any that is a tenant's."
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
                "A conflict to settle: the first namespace is the oldest holder. Keep the owner, or add shared.";
            write_entries(f, &entries.conflicts, Some(settle), false)?;
            write_entries(f, &entries.agreed, Some("Agreed: the first namespace has invited the others."), true)?;
            write_entries(f, &entries.owned, None, false)?;
        }
        write_overrides(f, &self.exceptions)
    }
}

fn write_entries(f: &mut Formatter, entries: &Names, comment: Option<&str>, are_shared: bool) -> fmt::Result {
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
        if are_shared {
            writeln!(f, "    shared: true")?;
        }
    }
    Ok(())
}

fn write_overrides(f: &mut Formatter, Exceptions { accepted, relaxed }: &Exceptions) -> fmt::Result {
    const REASON: &str = "    reason: stored before enforcement";
    if !accepted.is_empty() || !relaxed.is_empty() {
        writeln!(f, "\n# Each admits findings as they are stored now. Mend them, and remove it.\noverrides:")?;
    }
    let write_match = |f: &mut Formatter, namespace: &str, kind: &str, names: String| {
        writeln!(f, "  - match: {{namespaces: [{}], names: {names}, kinds: [{kind}]}}", scalar(namespace))
    };
    for ((namespace, kind), objects) in accepted {
        write_match(f, namespace, kind, inline(objects.keys()))?;
        writeln!(f, "    accept:")?;
        for (name, findings) in objects {
            for (fingerprint, finding) in findings {
                writeln!(f, "      - \"{fingerprint}\"  # {}: {finding}", Plain(name))?;
            }
        }
        writeln!(f, "{REASON}")?;
    }
    for ((namespace, kind, name), rules) in relaxed {
        write_match(f, namespace, kind, inline([name]))?;
        let rules: Vec<String> = rules.iter().map(|rule| format!("{rule}: {{mode: warn}}")).collect();
        writeln!(f, "    rules: {{{}}}\n{REASON}, with too many findings to list", rules.join(", "))?;
    }
    Ok(())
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
