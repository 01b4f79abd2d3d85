//! Reads a policy file, and says on which line it is wrong.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use serde_json::Value;

use super::file::{self, PolicyFile, Preset, SchemaEntry};
use super::overrides::Override;
use super::settings::{HouseRule, Layer};
use super::shortlist::Shortlist;
use super::{Mode, Policy, Sources, acme};
use crate::controllers::Assignments;
use crate::controllers::annotations::NGINX_PREFIX;
use crate::hosts::HostTable;
use crate::json::{Field, Json};
use crate::rules::ISOLATION;
use crate::schema::{Mismatch, ReadFile, Schema, UserSchema};
use crate::text::{self, Plain, Quoted};
use crate::yaml::{self, Document, Position};

#[derive(Debug, thiserror::Error)]
pub struct PolicyError {
    pub file: PathBuf,
    /// `None` where the file could not be read at all.
    pub position: Option<Position>,
    pub message: String,
    /// It is YAML, but does not fit this release's schema. It may fit a later one's.
    pub is_of_another_format: bool,
}

impl PolicyError {
    fn new(file: &Path, position: Option<Position>, message: String) -> Self {
        PolicyError { file: file.into(), position, message, is_of_another_format: false }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(Position { line, column }) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.message)
    }
}

/// What is wrong at a place in the policy.
pub(super) type Mistake = (Field, String);

impl Policy {
    /// With no file, the baseline.
    pub fn load(path: Option<&Path>) -> Result<Policy, PolicyError> {
        match path {
            Some(path) => Policy::load_from(path, &Sources::default()),
            None => Policy::parse("", Path::new(""), &Sources::default()),
        }
    }

    pub fn load_from(path: &Path, sources: &Sources) -> Result<Policy, PolicyError> {
        Policy::parse(&read(path, sources)?, path, sources)
    }

    /// The policy in the chart's values. A schema file is looked for in `schemaFiles`, and then beside the values.
    pub fn load_values(path: &Path) -> Result<Policy, PolicyError> {
        let sources = Sources::default();
        let values = document_in(&read(path, &sources)?, path)?;
        let start = Some(Position { line: 1, column: 1 });
        let none = || PolicyError::new(path, start, "these values have no key policy".into());
        let values = values.ok_or_else(none)?;
        for (name, text) in values.value.get("schemaFiles").members() {
            sources.add(&path.with_file_name(&**name), text.text());
        }
        let policy = values.into_member("policy").ok_or_else(none)?;
        Policy::of_document(Some(policy).filter(|policy| !policy.value.is_null()), path, &sources)
    }

    /// The policy in the chart's ConfigMap, whose keys are `files`.
    pub fn of_config_map(files: &Sources) -> Result<Policy, PolicyError> {
        Policy::load_from(Path::new("policy.yaml"), files)
    }

    /// `path` is where `text` came from. Schema files are looked for beside it.
    pub fn parse(text: &str, path: &Path, sources: &Sources) -> Result<Policy, PolicyError> {
        Policy::of_document(document_in(text, path)?, path, sources)
    }

    fn of_document(document: Option<Document>, path: &Path, sources: &Sources) -> Result<Policy, PolicyError> {
        let error_at = |position, message| PolicyError::new(path, Some(position), message);
        let value = document.as_ref().map_or(Value::Object(Default::default()), |document| pruned(&document.value));
        let start = Position { line: 1, column: 1 };
        let position_of = |field: &Field, is_key: bool| {
            document
                .as_ref()
                .map_or(start, |document| if is_key { document.key_position(field) } else { document.position(field) })
        };

        static FORMAT: LazyLock<Schema> = LazyLock::new(|| Schema::own(file::schema()));
        let mut mismatches = Vec::new();
        FORMAT.check(&Json::from(&value), |mismatch| {
            mismatches.push((position_of(&mismatch.field, mismatch.is_unknown_field), mismatch))
        });
        if let Some((position, mismatch)) =
            mismatches.into_iter().min_by_key(|(position, _)| (position.line, position.column))
        {
            return Err(PolicyError { is_of_another_format: true, ..error_at(position, explain(&mismatch)) });
        }
        if let Some(field) = document.as_ref().and_then(|document| empty_restriction(&document.value)) {
            let message = format!("{field} is empty, which would mean everyone. Give it a value, or remove it.");
            return Err(error_at(position_of(&field, true), message));
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        compile(value, folder, sources)
            .map_err(|(field, message)| error_at(position_of(&field, false), format!("{field}: {message}")))
    }
}

fn read(path: &Path, sources: &Sources) -> Result<String, PolicyError> {
    sources.read(path).map_err(|reason| PolicyError::new(path, None, format!("cannot read the policy: {reason}")))
}

fn document_in(text: &str, path: &Path) -> Result<Option<Document>, PolicyError> {
    only_document(text).map_err(|(position, message)| PolicyError::new(path, Some(position), message))
}

fn only_document(text: &str) -> Result<Option<Document>, (Position, String)> {
    let mut documents = yaml::documents(text).map(|document| document.map_err(|error| (error.position, error.message)));
    let first = documents.next().transpose()?;
    if let Some(second) = documents.next().transpose()? {
        return Err((second.position(&Field::default()), "there is a second document; only one is read".into()));
    }
    match first.as_ref().and_then(|document| document.duplicate_keys().first()) {
        Some((field, position)) => Err((*position, format!("{field} is given twice"))),
        None => Ok(first),
    }
}

/// Null is absent, as it is to Helm, except inside a user's schema, where `const: null` means something.
fn pruned(policy: &Json) -> Value {
    let mut value = policy.without_nulls().to_value();
    for (index, entry) in policy.get("schemas").items().iter().enumerate() {
        if entry.get("schema").is_object() {
            value["schemas"][index]["schema"] = entry.get("schema").to_value();
        }
    }
    value
}

/// A key that narrows who is meant, left with no value, as a template's empty loop leaves it.
fn empty_restriction(policy: &Json) -> Option<Field> {
    fn null_within(value: &Json, field: Field) -> Option<Field> {
        let member = value.members().iter().find_map(|(key, value)| null_within(value, field.clone().member(key)));
        member.or(value.is_null().then_some(field))
    }
    let entries = |key: &'static str| {
        policy.get(key).items().iter().enumerate().map(move |(index, entry)| (entry, Field::new(key).index(index)))
    };
    let matches = entries("overrides").map(|(entry, field)| (entry.get("match"), field.then("match")));
    matches.chain(entries("hosts")).find_map(|(value, field)| null_within(value, field))
}

fn explain(mismatch: &Mismatch) -> String {
    let Mismatch { field, message, help, .. } = mismatch;
    let parent = field.prefix(field.steps().len().saturating_sub(1)).pointer();
    if mismatch.is_unknown_field && parent.ends_with("/rules") {
        return format!(
            "{field}: {}. {}",
            message.replacen("field", "rule", 1),
            help.replacen("fields here", "rules", 1)
        );
    }
    if field.pointer().ends_with("/mode") && (message.starts_with("false") || message.starts_with("\"off\"")) {
        return format!("{field}: there is no mode off. Write ignore.");
    }
    format!("{field}: {message}. {help}")
}

/// Where a typed read went wrong, below `base`.
pub(super) fn located(base: Field, error: &serde_path_to_error::Error<serde_json::Error>) -> Mistake {
    use serde_path_to_error::Segment;
    let field = error.path().iter().fold(base, |field, segment| match segment {
        Segment::Seq { index } => field.index(*index),
        Segment::Map { key } => field.member(key),
        Segment::Enum { .. } | Segment::Unknown => field,
    });
    (field, Plain(&error.inner().to_string()).to_string())
}

fn compile(value: Value, folder: &Path, sources: &Sources) -> Result<Policy, Mistake> {
    // Values and not bytes are hashed, so that comments and line endings make no difference.
    let hashed = Arc::new(Mutex::new(value.to_string()));
    let file: PolicyFile =
        serde_path_to_error::deserialize(value).map_err(|error| located(Field::default(), &error))?;
    let reader = |folder: &Path| -> ReadFile {
        let (folder, sources, hashed) = (folder.to_owned(), sources.clone(), hashed.clone());
        Arc::new(move |name| {
            read_schema(&folder.join(name), &sources).inspect(|schema| hashed.lock().push_str(&schema.to_string()))
        })
    };

    let mut house_rules: Vec<Arc<HouseRule>> = Vec::new();
    for (index, entry) in file.schemas.into_iter().enumerate() {
        let field = Field::new("schemas").index(index);
        let rule = house_rule(entry, &field, folder, reader)?;
        if house_rules.iter().any(|earlier| earlier.id == rule.id) {
            return Err((field.then("name"), "an earlier schema has this name".into()));
        }
        house_rules.push(Arc::new(rule));
    }

    let max_mode = file.max_mode.map_or(Mode::Deny, Mode::from);
    let preset = file.preset.unwrap_or_default();
    let base = Layer::new(preset, max_mode, &house_rules, &file.rules, file.defaults)?;
    let base_settings = Arc::new(base.checked(&Field::default())?);
    let overrides = file.overrides.into_iter().enumerate().map(|(index, entry)| Override::new(entry, index, &base));
    let overrides = overrides.collect::<Result<Vec<_>, _>>()?;
    Override::check_all(&overrides, &base)?;
    // To try the rule out under another preset must not change what the other rules deny.
    let isolates = matches!(preset, Preset::Isolated)
        || base.rules.iter().any(|rule| rule.id == ISOLATION && rule.mode == Mode::Deny);
    let mut assignments = Assignments {
        controllers: file.controllers.unwrap_or_default(),
        families: file.kinds.unwrap_or_else(|| preset.families()),
        nginx_prefix: file.nginx_annotation_prefix.as_deref().unwrap_or(NGINX_PREFIX).trim_end_matches('/').into(),
        separate_classes: Default::default(),
        strict_prefixes: false,
        platform: file.platform_namespaces.clone(),
        isolates,
    };
    base_settings.rules.iter().for_each(|rule| rule.check.describe_cluster(&mut assignments));
    let mut hosts = HostTable::new(file.hosts)?;
    (hosts.platform, hosts.isolates) = (file.platform_namespaces, isolates);
    Ok(Policy {
        reads_namespaces: hosts.reads_namespaces() || overrides.iter().any(Override::has_selector),
        shortlist: Shortlist::new(overrides.iter().map(Override::filing)),
        hash: text::sha256_prefix(hashed.lock().as_bytes()),
        assignments,
        acme_solver_users: file.acme_solver_users.unwrap_or_else(|| vec![acme::CERT_MANAGER.into()]),
        hosts: hosts.into(),
        hold: file.hold_deleted_hosts.unwrap_or(preset.hold()),
        house_rules,
        base,
        overrides,
        base_settings,
        settings: Default::default(),
    })
}

fn house_rule(
    entry: SchemaEntry,
    field: &Field,
    folder: &Path,
    reader: impl Fn(&Path) -> ReadFile,
) -> Result<HouseRule, Mistake> {
    let (key, schema) = match (entry.schema, entry.file) {
        (Some(inline), None) => ("schema", UserSchema::compile(&Value::Object(inline), reader(folder))),
        (None, Some(file)) => {
            let beside = folder.join(file.parent().unwrap_or(Path::new("")));
            ("file", reader(folder)(&file).and_then(|source| UserSchema::compile(&source, reader(&beside))))
        }
        _ => return Err((field.clone(), "give either schema or file".into())),
    };
    let invalid = |reason: String| {
        (field.clone().then(key), format!("schema {} cannot be used: {}", Quoted(&entry.name), Plain(&reason)))
    };
    Ok(HouseRule {
        id: format!("schema/{}", entry.name),
        schema: schema.map_err(invalid)?,
        mode: entry.mode.unwrap_or(Mode::Deny),
        kinds: entry.kinds.unwrap_or_default(),
        message: entry.message,
        help: entry.help,
        every_change: entry.every_change,
        apply_defaults: entry.apply_defaults,
        include_acme_solver: entry.include_acme_solver,
    })
}

fn read_schema(path: &Path, sources: &Sources) -> Result<Value, String> {
    let text = sources.read(path).map_err(|reason| format!("{}: {reason}", path.display()))?;
    match only_document(&text) {
        Ok(Some(document)) => Ok(document.value.to_value()),
        Ok(None) => Err(format!("{} is empty", path.display())),
        Err((Position { line, column }, message)) => Err(format!("{}:{line}:{column}: {message}", path.display())),
    }
}
