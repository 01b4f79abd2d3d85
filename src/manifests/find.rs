//! Finds the Kubernetes objects in a text, and tells those that matter from the rest.

use std::cell::Cell;
use std::rc::Rc;

use crate::json::{Field, Json};
use crate::kinds::external_dns::SERVICE;
use crate::kinds::ingress::{INGRESS, Version};
use crate::kinds::{KINDS, Kind, Type};
use crate::text::{clip, nearest};
use crate::yaml::{self, Document};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    /// Of a kind that names hosts, whether or not the policy lists it.
    Known(Type),
    /// Meant as an Ingress or another route, but no cluster would know its `apiVersion` or its `kind`.
    Mistyped(&'static Kind),
    Namespace,
    IngressClass,
    Kustomization,
    Other,
}

pub struct Manifest {
    pub sort: Sort,
    pub document: Document,
}

impl Manifest {
    pub fn name(&self) -> &str {
        self.document.value.get("metadata").get("name").text()
    }

    pub fn kind(&self) -> &str {
        if let Sort::Known(shape) = self.sort { shape.kind.name } else { self.document.value.get("kind").text() }
    }

    pub fn is_service(&self) -> bool {
        matches!(self.sort, Sort::Known(shape) if *shape.kind == SERVICE)
    }

    /// Whether it would be judged if the policy listed its kind.
    pub fn is_of_concern(&self) -> bool {
        matches!(self.sort, Sort::Known(shape) if shape.kind.concerns(&self.document.value))
    }

    pub fn namespace<'a>(&'a self, default: &'a str) -> &'a str {
        self.document.value.get("metadata").get("namespace").as_str().filter(|name| !name.is_empty()).unwrap_or(default)
    }
}

/// Every object in `text`, with lists and admission requests unwrapped.
pub fn manifests(
    text: &str,
    alias_reserve: Rc<Cell<usize>>,
) -> impl Iterator<Item = Result<Manifest, yaml::Error>> + '_ {
    yaml::documents_within(text, alias_reserve).flat_map(|document| {
        let mut found = Vec::with_capacity(1);
        match document {
            Ok(document) => unwrap(document, &mut |manifest| found.push(Ok(manifest))),
            Err(error) => found.push(Err(error)),
        }
        found
    })
}

fn unwrap(document: Document, emit: &mut impl FnMut(Manifest)) {
    let value = &document.value;
    let kind = value.get("kind");
    if matches!(value, Json::Array(_)) {
        document.into_items().for_each(|item| unwrap(item, emit));
    } else if let Some(item_kind) = kind.text().strip_suffix("List")
        && matches!(value.get("items"), Json::Array(_))
    {
        // The API server leaves the type out of the items of a typed list.
        let types = [("apiVersion", value.get("apiVersion").text().to_owned()), ("kind", item_kind.to_owned())];
        let inherited = if item_kind.is_empty() { &[][..] } else { &types };
        for item in document.into_member("items").into_iter().flat_map(Document::into_items) {
            unwrap(fill(item, inherited), emit);
        }
    } else if kind.text() == "AdmissionReview" {
        document.into_member("request").into_iter().for_each(|request| unwrap(request, emit));
    } else if kind.is_object() && value.get("object").is_object() {
        let inherited = [
            ("apiVersion", [kind.get("group").text(), kind.get("version").text()].join("/").trim_matches('/').into()),
            ("kind", kind.get("kind").text().to_owned()),
            ("metadata.namespace", value.get("namespace").text().to_owned()),
        ];
        document.into_member("object").into_iter().for_each(|object| unwrap(fill(object, &inherited), emit));
    } else {
        emit(Manifest { sort: classify(value), document });
    }
}

fn fill(mut document: Document, inherited: &[(&'static str, String)]) -> Document {
    for (path, text) in inherited {
        let field = Field::new(path);
        if document.value.is_object() && document.value.at(&field).is_null() && !text.is_empty() {
            document.value.set(&field, text.clone().into());
        }
    }
    document
}

fn classify(object: &Json) -> Sort {
    let api_version = object.get("apiVersion").text();
    let has_routes = || ["rules", "defaultBackend", "backend"].iter().any(|key| !object.get("spec").get(key).is_null());
    if let Some(known) = Type::written_in(object) {
        return Sort::Known(known);
    }
    match (object.get("kind").text(), Version::parse(api_version)) {
        ("IngressClass", Some(_)) => Sort::IngressClass,
        ("Ingress", None) if !is_another_group(api_version) => Sort::Mistyped(&INGRESS),
        ("Namespace", _) if api_version == "v1" => Sort::Namespace,
        ("", Some(_)) if has_routes() => Sort::Mistyped(&INGRESS),
        (kind, Some(_)) if nearest(kind, ["Ingress"]).is_some() && kind != "IngressList" => Sort::Mistyped(&INGRESS),
        (kind, _) => meant_route(api_version, kind).map_or(Sort::Other, Sort::Mistyped),
    }
}

/// Other projects have kinds of these very names, and these groups have many kinds. So one of the two must be right,
/// and the other off by a slip.
fn meant_route(api_version: &str, written: &str) -> Option<&'static Kind> {
    let group = api_version.split_once('/').map_or(api_version, |(group, _)| group);
    let slips =
        |written: &str, right: &str| strsim::osa_distance(&clip(written, 64).to_lowercase(), &right.to_lowercase());
    let is_meant = |kind: &&Kind| match (group == kind.group, written == kind.written_name()) {
        (true, _) => slips(written, kind.written_name()) <= 1,
        (_, true) => slips(group, kind.group) <= kind.group.len() / 8 + 1 && !group.ends_with(".x-k8s.io"),
        _ => false,
    };
    let routes = KINDS.iter().copied().filter(|kind| kind.is_route && !kind.is_ingress());
    routes.filter(is_meant).min_by_key(|kind| slips(written, kind.written_name()))
}

/// Knative and OpenShift have a kind named Ingress too. A custom group always holds a dot.
fn is_another_group(api_version: &str) -> bool {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    group.contains('.') && !group.ends_with(".k8s.io") && nearest(group, ["networking.k8s.io"]).is_none()
}
