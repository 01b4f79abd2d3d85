//! The named groups of a regex, each of which nginx makes a variable of.

use super::breakages::STOPS;
use super::{CATALOGUE, locations, variables};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::json::Field;
use crate::text::Plain;

/// No longer one fits a parameter.
const LONGEST: usize = 4096;

/// Each regex that may have a named group. A path counts where `is_regex` says so.
fn regexes<'i>(inspection: &Inspection<'i>, is_regex: impl Fn(&str) -> bool) -> impl Iterator<Item = (&'i str, Field)> {
    let paths = inspection.ingress.paths().filter(move |path| path.path.contains('<') && is_regex(path.path));
    let of_clients =
        inspection.find(&CATALOGUE, "auth-tls-secret").and_then(|_| inspection.find(&CATALOGUE, "auth-tls-match-cn"));
    let of_clients = of_clients.map(|annotation| (annotation.value, Field::annotation(annotation.key)));
    paths.map(|path| (path.path, path.place().field())).chain(of_clients).filter(|(regex, _)| regex.len() <= LONGEST)
}

/// Those that the Ingress is sure to define.
pub fn all<'i>(inspection: &Inspection<'i>) -> impl Iterator<Item = &'i str> {
    regexes(inspection, |path| locations::is_regex(inspection.served, path)).flat_map(|(regex, _)| names_in(regex))
}

/// In every path, since another Ingress on its host can make it a regex.
pub fn find_reserved(inspection: &Inspection, remarks: &mut Remarks) {
    for (regex, field) in regexes(inspection, |_| true) {
        if let Some(name) = names_in(regex).into_iter().find(|name| variables::is_read_only(name)) {
            let message = format!("a group has the name of nginx's own variable ${}, and {STOPS}", Plain(name));
            remarks.add(field, (regex, name), message, "Give the group another name.");
        }
    }
}

fn names_in(regex: &str) -> Vec<&str> {
    let (mut rest, mut names, mut is_in_a_class) = (regex, Vec::new(), false);
    while let Some(at) = rest.find(['\\', '[', ']', '(']) {
        let (sign, after) = rest[at..].split_at(1);
        rest = match sign {
            "\\" if after.starts_with('Q') => after.split_once("\\E").map_or("", |(_, rest)| rest),
            "\\" => &after[after.chars().next().map_or(0, char::len_utf8)..],
            "[" if is_in_a_class => {
                let posix = after
                    .strip_prefix(':')
                    .map(|name| name.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '^'));
                posix.and_then(|end| end.strip_prefix(":]")).unwrap_or(after)
            }
            "[" => {
                is_in_a_class = true;
                // A bracket that comes first stands for itself.
                after.strip_prefix(']').or(after.strip_prefix("^]")).unwrap_or(after)
            }
            "]" => {
                is_in_a_class = false;
                after
            }
            _ => {
                let group = after.strip_prefix("?<").or(after.strip_prefix("?P<")).filter(|_| !is_in_a_class);
                names.extend(
                    group.and_then(|group| Some(&group[..group.find(|c: char| !c.is_alphanumeric() && c != '_')?])),
                );
                after
            }
        };
    }
    names
}
