//! `conditions.NAME`: what a request must match, beside the host and path, to reach one backend.

use std::sync::LazyLock;

use crate::controllers::annotations::json::{self, Member, members};
use crate::controllers::annotations::{Checked, Complaint};
use crate::json::Json;

const FIELDS: &str = "field=host-header:hostHeaderConfig|http-header:httpHeaderConfig\
    |http-request-method:httpRequestMethodConfig|path-pattern:pathPatternConfig\
    |query-string:queryStringConfig|source-ip:sourceIPConfig";

pub struct Conditions<'a>(Json<'a>);

impl<'a> Conditions<'a> {
    pub fn parse(value: &'a str) -> Result<Self, Complaint> {
        json::parse(value).map(Conditions)
    }

    pub fn check(&self) -> Checked {
        static REQUIRED: LazyLock<[Member; 1]> = LazyLock::new(|| [Member::parse(FIELDS)]);
        json::check_array(&self.0, &*REQUIRED)
    }

    /// Every host that is written, whether or not the controller would use it.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.host_lists("values")
    }

    pub fn host_regexes(&self) -> impl Iterator<Item = &str> {
        self.host_lists("regexValues")
    }

    /// Whether the controller surely uses a host of theirs. A member that is written twice can undo the first.
    pub fn require_a_host(&self) -> bool {
        self.0.items().iter().any(|condition| {
            let values = only(condition, "hostHeaderConfig").and_then(|config| only(config, "values"));
            only(condition, "field").is_some_and(|field| field.text() == "host-header")
                && values.is_some_and(|values| !values.items().is_empty())
        })
    }

    fn host_lists(&self, list: &'static str) -> impl Iterator<Item = &str> {
        let configs = self.0.items().iter().flat_map(|condition| members(condition, "hostHeaderConfig"));
        configs.flat_map(move |config| members(config, list)).flat_map(Json::items).map(Json::text)
    }
}

fn only<'j>(object: &'j Json<'j>, name: &'static str) -> Option<&'j Json<'j>> {
    let mut all = members(object, name);
    all.next().filter(|_| all.next().is_none())
}
