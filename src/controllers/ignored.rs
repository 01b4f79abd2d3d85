//! What has no effect whichever controller serves: another controller's annotations, and a class that is missing.

use super::annotations::{Annotation, Lookup};
use super::inspection::{Inspection, Loss, Remarks};
use super::{CONTROLLERS, Controller};
use crate::json::Field;
use crate::text::{self, Plain, Quoted};

/// What a setting is there to prevent.
#[derive(Clone, Copy, PartialEq)]
pub enum Protection {
    /// Authentication, or a list of who may connect.
    Access,
    /// It may be that, but only another object says so.
    PerhapsAccess,
    /// A firewall, a limit, or a demand on TLS.
    Other,
}

impl Protection {
    pub fn consequence(self) -> &'static str {
        match self {
            Protection::Access => ", so the backend is left open",
            Protection::PerhapsAccess => ", so the backend is left open if this is its authentication or allow list",
            Protection::Other => ", so this protection is lost",
        }
    }
}

pub fn protection_by(annotation: &Annotation) -> Option<Protection> {
    let by = |controller: &&Controller| {
        (controller.protects)(annotation.name_in(controller.catalogue?)?, annotation.value.trim())
    };
    CONTROLLERS.iter().find_map(by)
}

pub fn by_all_who_serve(inspection: &Inspection, remarks: &mut Remarks) {
    missing_class(inspection, remarks);
    let served = inspection.served;
    for annotation in &served.annotations {
        let is_in_force = match annotation.lookup {
            Lookup::Known(entry) => !entry.is_off(annotation.value),
            // It is for `unknown-annotations`.
            Lookup::Unknown(_) => false,
            Lookup::Foreign => true,
        };
        if let Some(reader) = served.absent_reader_of(annotation).filter(|_| is_in_force) {
            let serving = text::list(served.controllers().map(|controller| controller.id), "and");
            let reason = format!("this is for {}, and is ignored by {serving}, which serves this Ingress", reader.id);
            remarks.ignored(annotation, reason, "Use that controller's own setting for this, or another class.");
        }
    }
}

fn missing_class(inspection: &Inspection, remarks: &mut Remarks) {
    let (setup, ingress) = (inspection.served.setup, inspection.ingress);
    // The annotation needs no IngressClass. With no class known, they may just be out of sight.
    let Some(class) = ingress.class_field().filter(|_| ingress.class_annotation().is_none()) else { return };
    if setup.classes.is_empty() || setup.known_controller(class).is_some() {
        return;
    }
    let help = match text::nearest(class, setup.classes.names()) {
        Some(nearest) => format!("Did you mean {}?", Plain(nearest)),
        None => format!("Use {}.", text::list(setup.classes.names().take(10).map(Plain), "or")),
    };
    let message = format!("there is no IngressClass {}, so no controller serves this Ingress", Quoted(class));
    remarks.add(Field::new("spec.ingressClassName"), class, message, help).loss = Loss::Route;
}
