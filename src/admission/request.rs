//! Reads an AdmissionReview. Nothing in it is trusted, and only its uid must be readable.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;
use regex::bytes::Regex;
use serde::Serialize;

use crate::edits::Outline;
use crate::json::{self, Budget, Json, Scanner};
use crate::kinds::{KINDS, Kind};

const V1: &str = "admission.k8s.io/v1";
const V1BETA1: &str = "admission.k8s.io/v1beta1";
const LONGEST_UID: usize = 1024;
/// For each of the request's small members.
const LONGEST_MEMBER: usize = 256 * 1024;
/// For all of them together, a user's groups included.
const SMALL_MEMBER_VALUES: usize = 8192;

/// What an answer must echo.
#[derive(Clone)]
pub struct Envelope<'a> {
    pub api_version: &'static str,
    pub uid: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Other,
}

impl Operation {
    pub const ALL: [Operation; 4] = [Operation::Create, Operation::Update, Operation::Delete, Operation::Other];

    pub fn named(name: &str) -> Operation {
        Operation::ALL.into_iter().find(|one| one.as_str() == name).unwrap_or(Operation::Other)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Operation::Create => "CREATE",
            Operation::Update => "UPDATE",
            Operation::Delete => "DELETE",
            Operation::Other => "OTHER",
        }
    }
}

pub struct Review<'a> {
    pub envelope: Envelope<'a>,
    /// What makes it impossible to judge.
    pub fault: Option<String>,
    pub kind: Json<'a>,
    pub request_kind: Json<'a>,
    pub operation: Json<'a>,
    pub sub_resource: Json<'a>,
    pub namespace: Json<'a>,
    pub name: Json<'a>,
    pub user_info: Json<'a>,
    pub dry_run: bool,
    /// As text, to be compared at any size and read within limits.
    pub object: Option<&'a str>,
    pub old_object: Option<Outline<'a>>,
    /// `object`, where it was read on the way past.
    tree: Mutex<Option<Json<'a>>>,
    outline: OnceLock<Outline<'a>>,
}

/// A body of this size or more may hold a tree that is large, which only one call at a time may have.
pub const LARGE: usize = 64 * 1024;

impl<'a> Review<'a> {
    /// Fails only where there is no uid to answer to.
    pub fn parse(body: &'a [u8]) -> Result<Review<'a>, String> {
        let text = str::from_utf8(body).map_err(|error| format!("the body is not UTF-8: {error}"))?;
        let mut scanner = Scanner::new(text.trim_start_matches('\u{feff}'));
        let mut review = Review::unread(Envelope::none());
        let (mut api_version, mut uid, mut budget) = (Json::Null, None, Budget::of(SMALL_MEMBER_VALUES));
        let read = scanner.members(|scanner, key| match &*key {
            "apiVersion" => review.read_small(scanner, &key, &mut budget).map(|json| api_version = json),
            "request" if scanner.peek()? == b'{' => {
                review.read_request(scanner, body.len() < LARGE, &mut budget).map(|json| uid = Some(json))
            }
            _ => scanner.skip(),
        });
        read.and_then(|()| scanner.finish())
            .map_err(|error| format!("the body is not an AdmissionReview in JSON: {error}"))?;
        review.envelope.uid = match uid.ok_or("the AdmissionReview has no request object")? {
            Json::String(uid) if (1..=LONGEST_UID).contains(&uid.len()) => uid,
            _ => return Err(format!("request.uid must be a string of 1 to {LONGEST_UID} bytes")),
        };
        match [V1, V1BETA1].into_iter().find(|known| *known == api_version.text()) {
            Some(known) => review.envelope.api_version = known,
            None => {
                _ = review.fault.get_or_insert_with(|| format!("the review's apiVersion must be {V1} or {V1BETA1}"))
            }
        }
        Ok(review)
    }

    /// Returns the uid.
    fn read_request(
        &mut self,
        scanner: &mut Scanner<'a>,
        is_small: bool,
        budget: &mut Budget,
    ) -> Result<Json<'a>, json::Error> {
        // The object of a large body is only found here, and is read in its turn.
        let tree_budget = || if is_small { Budget::OBJECT } else { Budget::of(0) };
        let mut uid = Json::Null;
        scanner.members(|scanner, key| {
            let mut read = |review: &mut Self| review.read_small(scanner, &key, budget);
            match &*key {
                // With a budget of its own, so that no other member can make it unreadable.
                "uid" => uid = self.read_small(scanner, &key, &mut Budget::of(1))?,
                "kind" => self.kind = read(self)?,
                "requestKind" => self.request_kind = read(self)?,
                "operation" => self.operation = read(self)?,
                "subResource" => self.sub_resource = read(self)?,
                "namespace" => self.namespace = read(self)?,
                "name" => self.name = read(self)?,
                "userInfo" => self.user_info = read(self)?,
                "dryRun" => self.dry_run = read(self)? == Json::Bool(true),
                "object" if self.operation() == Operation::Update => {
                    let (outline, tree) = Outline::read_with_tree(scanner, &mut tree_budget())?;
                    (self.object, self.tree, self.outline) = (Some(outline.text), tree.into(), outline.into());
                }
                "object" => {
                    let (tree, text) = scanner.value_or_skip(&mut tree_budget())?;
                    (self.object, self.tree, self.outline) = (Some(text), tree.ok().into(), OnceLock::new());
                }
                "oldObject" => {
                    self.old_object = Some(Outline::read(scanner, self.outline.get())?).filter(|old| old.text != "null")
                }
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        Ok(uid)
    }

    fn read_small(
        &mut self,
        scanner: &mut Scanner<'a>,
        name: &str,
        budget: &mut Budget,
    ) -> Result<Json<'a>, json::Error> {
        let reason = match scanner.value_or_skip(budget)? {
            (Ok(json), text) if text.len() <= LONGEST_MEMBER => return Ok(json),
            (Ok(_), _) => "more than 256 KiB".into(),
            (Err(error), _) => error.to_string(),
        };
        self.fault.get_or_insert_with(|| format!("the review's {name} cannot be read: {reason}"));
        Ok(Json::Null)
    }

    /// The object's tree. The review does not keep it, since a call may go on to wait for the API server.
    pub fn take_tree(&self) -> Result<Json<'a>, json::Error> {
        self.tree.lock().take().map_or_else(|| Json::parse(self.object.unwrap_or_default()), Ok)
    }

    /// Of `object`.
    pub fn outline(&self) -> &Outline<'a> {
        self.outline.get_or_init(|| Outline::of(self.object.unwrap_or_default()))
    }

    /// Stands for a call of which only the envelope is known.
    pub fn unread(envelope: Envelope<'a>) -> Review<'a> {
        Review {
            envelope,
            fault: None,
            kind: Json::Null,
            request_kind: Json::Null,
            operation: Json::Null,
            sub_resource: Json::Null,
            namespace: Json::Null,
            name: Json::Null,
            user_info: Json::Null,
            dry_run: false,
            object: None,
            old_object: None,
            tree: Mutex::new(None),
            outline: OnceLock::new(),
        }
    }

    pub fn operation(&self) -> Operation {
        Operation::named(self.operation.text())
    }

    /// The stored object, if this is an update.
    pub fn updated(&self) -> Option<&Outline<'a>> {
        self.old_object.as_ref().filter(|_| self.operation() == Operation::Update)
    }

    /// Whatever its version.
    pub fn known_kind(&self) -> Option<&'static Kind> {
        let (group, name) = (self.kind.get("group").text(), self.kind.get("kind").text());
        KINDS.iter().copied().find(|kind| kind.written_name() == name && (kind.group == group || kind.is_ingress()))
    }

    /// As outputs name it.
    pub fn kind_name(&self) -> &str {
        self.known_kind().map_or(self.kind.get("kind").text(), |kind| kind.name)
    }

    pub fn user(&self) -> &str {
        self.user_info.get("username").text()
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.user_info.get("groups").items().iter().map(Json::text)
    }
}

impl<'a> Envelope<'a> {
    /// From the first bytes of a body that will not be read whole. The API server writes the uid first.
    pub fn from_start(start: &'a [u8]) -> Option<Envelope<'a>> {
        static START: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?s-u)^(.{0,256}?)"request"\s*:\s*\{\s*"uid"\s*:\s*"([ !#-\[\]-~]{1,128})""#).expect("valid")
        });
        let (_, [before, uid]) = START.captures(start)?.extract();
        let is_beta = String::from_utf8_lossy(before).contains(V1BETA1);
        Some(Envelope { api_version: if is_beta { V1BETA1 } else { V1 }, uid: String::from_utf8_lossy(uid) })
    }

    pub fn none() -> Envelope<'static> {
        Envelope { api_version: V1, uid: "".into() }
    }
}
