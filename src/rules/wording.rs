//! The words that the rules about ownership share.

use super::{Context, Report};
use crate::hosts::{Conflict, Overreach, Stray};
use crate::json::Field;
use crate::text::{Plain, Quoted};

pub const IF_IT_FAILS: &str = "If that write fails, the reservation lapses, by default after a minute; retry then.";

/// Such as `belongs to namespace shop`.
pub fn whose(conflict: &Conflict) -> String {
    let state = if conflict.pending { "is reserved for" } else { "belongs to" };
    format!("{state} namespace {}", Plain(&conflict.namespace))
}

pub fn report_overreach(cx: &Context, Overreach { host, stray, holder, is_new }: &Overreach, report: &mut Report) {
    let whose = holder.as_ref().map(|holder| format!(", which belongs to namespace {}", Plain(holder)));
    let on = format!("{}{}", Quoted(host), whose.unwrap_or_default());
    match *stray {
        Stray::Annotation(index) => {
            let (key, _) = cx.reading.affects_neighbours[index];
            report.add_answer(host, *is_new, Field::annotation(key), || {
                (format!("a guest may not set this, since it acts on all of {on}"), "Remove it.".into())
            });
        }
        Stray::Path(mention, index) => {
            let path = &cx.reading.mentions[mention].paths[index];
            report.add_answer(host, *is_new, path.place.field(), || {
                let prefixes = cx.view.guest_paths(host, cx.namespace);
                let prefix = prefixes.iter().find(|prefix| path.route.is_under(prefix));
                let prefix = prefix.map_or("", |prefix| prefix.trim_end_matches('/'));
                let outside = format!("{prefix}-admin");
                let message = format!("{} would also match {} on {on}", Quoted(&path.path), Quoted(&outside));
                (message, format!("Write {}/, with its final slash.", Plain(prefix)))
            });
        }
    }
}
