//! Reads an AdmissionReview. Nothing in it is trusted, and only its uid must be readable.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::Json;

const V1: &str = "admission.k8s.io/v1";
const V1BETA1: &str = "admission.k8s.io/v1beta1";
const LONGEST_UID: usize = 1024;
/// For each of the request's small members.
const LONGEST_MEMBER: usize = 256 * 1024;

/// What an answer must echo.
#[derive(Clone)]
pub struct Envelope<'a> {
    pub api_version: &'static str,
    pub uid: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Create,
    Update,
    Delete,
    Other,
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
    /// Left as text, to be read within limits and only if needed.
    pub object: Option<&'a str>,
    pub old_object: Option<&'a str>,
}

type Raw<'a> = Option<&'a RawValue>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an AdmissionReview object")]
struct RawReview<'a> {
    #[serde(borrow)]
    api_version: Raw<'a>,
    request: Option<RawRequest<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object as the request")]
struct RawRequest<'a> {
    #[serde(borrow)]
    uid: Raw<'a>,
    kind: Raw<'a>,
    request_kind: Raw<'a>,
    operation: Raw<'a>,
    sub_resource: Raw<'a>,
    namespace: Raw<'a>,
    name: Raw<'a>,
    user_info: Raw<'a>,
    dry_run: Raw<'a>,
    object: Raw<'a>,
    old_object: Raw<'a>,
}

impl<'a> Review<'a> {
    /// Fails only where there is no uid to answer to.
    pub fn parse(body: &'a [u8]) -> Result<Review<'a>, String> {
        let text = str::from_utf8(body).map_err(|error| format!("the body is not UTF-8: {error}"))?;
        let review: RawReview = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            format!("the body is not an AdmissionReview in JSON: {}", crate::text::Plain(&error.to_string()))
        })?;
        let request = review.request.ok_or("the AdmissionReview has no request")?;
        let mut fault = None;
        let mut read = |name: &str, raw: Raw<'a>| {
            let Some(text) = raw.map(RawValue::get) else { return Json::Null };
            let json = if text.len() > LONGEST_MEMBER {
                Err("more than 256 KiB".into())
            } else {
                Json::parse(text).map_err(|error| error.to_string())
            };
            json.unwrap_or_else(|reason| {
                fault = Some(format!("the review's {name} cannot be read: {reason}"));
                Json::Null
            })
        };
        let uid = match read("uid", request.uid) {
            Json::String(uid) if (1..=LONGEST_UID).contains(&uid.len()) => uid,
            _ => return Err(format!("request.uid must be a string of 1 to {LONGEST_UID} bytes")),
        };
        let api_version = read("apiVersion", review.api_version);
        let api_version = [V1, V1BETA1].into_iter().find(|known| *known == api_version.text());
        Ok(Review {
            envelope: Envelope { api_version: api_version.unwrap_or(V1), uid },
            kind: read("kind", request.kind),
            request_kind: read("requestKind", request.request_kind),
            operation: read("operation", request.operation),
            sub_resource: read("subResource", request.sub_resource),
            namespace: read("namespace", request.namespace),
            name: read("name", request.name),
            user_info: read("userInfo", request.user_info),
            dry_run: request.dry_run.is_some_and(|raw| raw.get() == "true"),
            object: request.object.map(RawValue::get),
            old_object: request.old_object.map(RawValue::get),
            fault: fault.or_else(|| {
                api_version.is_none().then(|| format!("the review's apiVersion must be {V1} or {V1BETA1}"))
            }),
        })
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
        }
    }

    pub fn operation(&self) -> Operation {
        match self.operation.text() {
            "CREATE" => Operation::Create,
            "UPDATE" => Operation::Update,
            "DELETE" => Operation::Delete,
            _ => Operation::Other,
        }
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
