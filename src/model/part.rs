//! The values of an object that rules judge one at a time.

use std::fmt;

use crate::text::Quoted;

#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// A path that is matched or written, which the proxy may copy into its configuration.
    Path(&'a str),
    /// A regex in RE2's syntax.
    Regex(&'a str),
    /// A path that its controller may read as a regex in PCRE's.
    Pattern(&'a str),
    /// A header's or query parameter's value, matched or set.
    Value(&'a str),
    /// The name of a request's header that a filter sets or removes.
    ChangedHeader(&'a str),
    Backend {
        service: &'a str,
        port: Port<'a>,
        /// Where it is a Service, that Service's namespace. Empty for the object's own.
        service_in: Option<&'a str>,
    },
    /// A Secret with a certificate to serve. Its namespace is empty for the object's own.
    Certificate {
        namespace: &'a str,
        secret: &'a str,
    },
    /// A backend that is named inside the proxy, past the bounds of any namespace.
    InternalBackend(&'a str),
    /// A middleware, by the namespace that is written beside its name. That is empty for the object's own.
    Middleware {
        namespace: &'a str,
        name: &'a str,
    },
    GatewayClass(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port<'a> {
    Number(i64),
    Name(&'a str),
}

impl<'a> Port<'a> {
    /// From a number or a name. Zero and `""` are Go's ways to write "absent".
    pub fn of(json: &'a crate::json::Json<'a>) -> Option<Self> {
        let number = json.as_i64().filter(|number| *number != 0).map(Port::Number);
        number.or(json.as_str().filter(|name| !name.is_empty()).map(Port::Name))
    }

    /// As a controller writes it into a name.
    pub fn text(self) -> compact_str::CompactString {
        match self {
            Port::Number(number) => compact_str::ToCompactString::to_compact_string(&number),
            Port::Name(name) => name.into(),
        }
    }
}

impl fmt::Display for Port<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Port::Number(number) => number.fmt(f),
            Port::Name(name) => Quoted(name).fmt(f),
        }
    }
}
