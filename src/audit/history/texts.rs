//! Keeps each text of a log once.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::audit::read::Record;
use crate::edits::Edit;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text(NonZeroU32);

#[derive(Default)]
pub struct Texts {
    numbers: HashMap<Rc<str>, Text>,
    all: Vec<Rc<str>>,
}

/// Which object, and what has changed in it. Both are kept as JSON.
#[derive(Clone, Copy)]
pub struct Detail {
    subject: Text,
    /// With how many more there are.
    edits: Option<(Text, u32)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub hosts: Vec<String>,
    pub removed_hosts: Vec<String>,
}

impl Detail {
    pub fn completed_by(self, other: Detail) -> Detail {
        Detail { edits: self.edits.or(other.edits), ..self }
    }
}

impl Texts {
    /// No text is as good as an empty one.
    pub fn keep(&mut self, text: Option<&str>) -> Text {
        let text = text.unwrap_or_default();
        self.numbers.get(text).copied().unwrap_or_else(|| {
            let (text, number) = (Rc::<str>::from(text), Text(NonZeroU32::MIN.saturating_add(self.all.len() as u32)));
            self.all.push(text.clone());
            self.numbers.insert(text, number);
            number
        })
    }

    pub fn get(&self, Text(number): Text) -> &str {
        &self.all[number.get() as usize - 1]
    }

    pub fn detail(&mut self, record: &Record) -> Detail {
        let Record { kind, namespace, name, hosts, removed_hosts, .. } = record;
        let subject = serde_json::to_string(&(kind, namespace, name, hosts, removed_hosts)).expect("only strings");
        let edits = record.changes.as_ref().map(|edits| (self.keep(Some(edits.get())), record.omitted_changes as u32));
        Detail { subject: self.keep(Some(&subject)), edits }
    }

    pub fn subject(&self, detail: Detail) -> Subject {
        serde_json::from_str(self.get(detail.subject)).expect("a struct can be read from the list of its fields")
    }

    /// With how many more there are. `None` if they are not known.
    pub fn edits(&self, detail: Detail) -> Option<(Vec<Edit>, u32)> {
        let (edits, omitted) = detail.edits?;
        Some((serde_json::from_str(self.get(edits)).ok()?, omitted))
    }
}
