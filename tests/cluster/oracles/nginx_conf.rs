//! The directives that ingress-nginx makes of an Ingress, and `nginx -t` on them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use tempfile::TempDir;

use crate::harness::process::run;
use crate::harness::tools;
use crate::objects::Object;

/// A line of the table.
pub struct Row {
    pub key: &'static str,
    pub needs: Vec<&'static str>,
    pub block: &'static str,
    directives: &'static str,
}

pub fn rows() -> impl Iterator<Item = Row> {
    let lines = include_str!("../../data/nginx-directives.tsv").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(|line| {
        let columns: Vec<&str> = line.split('\t').collect();
        let (needs, block, directives) = (columns[1], columns[2], columns.get(3).copied().unwrap_or_default());
        columns[0].split(' ').map(move |key| Row { key, needs: needs.split_whitespace().collect(), block, directives })
    })
}

#[derive(Clone)]
struct Location {
    path: String,
    is_exact: bool,
    /// False for the `/` of a server whose Ingress has other paths, and not that one.
    has_annotations: bool,
}

pub struct Server<'a>(pub &'a Object);

impl Server<'_> {
    /// What nginx says, if it will not load the server. It listens on a socket in its own folder.
    pub fn refusal(&self) -> Option<String> {
        let folder = TempDir::new().unwrap();
        let here = folder.path().display();
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|of| format!("{of}_temp_path {here};")).concat();
        let blocks: String = self.locations().iter().map(|location| self.blocks(location)).collect();
        let (zones, http, server) = (self.limits().0, self.listed("http"), self.listed("server"));
        let text = format!(
            "pid {here}/pid; events {{}}
            http {{
                access_log off; {temporary}
                proxy_headers_hash_bucket_size 64; variables_hash_bucket_size 256; variables_hash_max_size 2048;
                server_names_hash_bucket_size 512;
                upstream backend {{ server unix:{here}/backend; }}
                geo $literal_dollar {{ default \"$\"; }}
                {zones} {http}
                server {{
                    listen unix:{here}/socket;
                    set $pass_access_scheme $scheme; set $location_path /;
                    {server} {blocks}
                }}
            }}"
        );
        std::fs::write(folder.path().join("nginx.conf"), text).unwrap();
        let mut nginx = tools::command("nginx");
        let finished = run(nginx.args(["-t", "-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path()), "");
        (finished.code != Some(0)).then_some(finished.stderr)
    }

    fn value<'s>(&'s self, name: &str) -> Option<&'s str> {
        let written = self.0.0["metadata"]["annotations"][format!("nginx.ingress.kubernetes.io/{name}")].as_str();
        // The controller writes a number again.
        let unsigned =
            |value: &'s str| value.strip_prefix('+').filter(|rest| rest.parse::<u64>().is_ok()).unwrap_or(value);
        written.map(str::trim).map(unsigned).filter(|value| !value.is_empty())
    }

    fn is_on(&self, name: &str) -> bool {
        matches!(self.value(name), Some("true" | "True" | "1" | "t"))
    }

    /// The table's directives for one block.
    fn listed(&self, block: &str) -> String {
        let has = |name: &&str| if name.starts_with("enable-") { self.is_on(name) } else { self.value(name).is_some() };
        let render = |row: Row| {
            let value = self.value(row.key)?;
            if !row.directives.contains("{each}") {
                let template = row.directives.replace("{quoted}", "\"{}\"");
                let is_quoted = template != row.directives;
                return Some(template.replace("{}", &value.replace('\\', if is_quoted { r"\\" } else { r"\" })));
            }
            let items = value.split(',').map(str::trim).filter(|item| !item.is_empty()).enumerate();
            Some(items.map(|(n, item)| row.directives.replace("{n}", &n.to_string()).replace("{each}", item)).collect())
        };
        rows().filter(|row| row.block == block && row.needs.iter().all(has)).filter_map(render).collect()
    }

    /// The zones, and the directives that use them.
    fn limits(&self) -> (String, String) {
        let number = |name| self.value(name).map(|value| value.parse::<i64>().unwrap());
        let name = format!("{}_{}_{}", self.0.namespace(), self.0.name(), "0".repeat(36));
        let (id, mut zones, mut uses) = (BASE64_URL_SAFE_NO_PAD.encode(&name), String::new(), String::new());
        for (key, unit) in [("limit-rps", "s"), ("limit-rpm", "m"), ("limit-connections", "")] {
            let Some(limit @ 1..) = number(key) else { continue };
            let (zone, burst) = (format!("{name}_{key}"), limit * number("limit-burst-multiplier").unwrap_or(5));
            if unit.is_empty() {
                zones += &format!("limit_conn_zone $limit_{id} zone={zone}:64k;");
                uses += &format!("limit_conn {zone} {limit};");
            } else {
                zones += &format!("limit_req_zone $limit_{id} zone={zone}:64k rate={limit}r/{unit};");
                uses += &format!("limit_req zone={zone} burst={burst} nodelay;");
            }
        }
        let key = format!("geo $allowlist_{id} {{ default 0; }} map $allowlist_{id} $limit_{id} {{ 0 $remote_addr; }}");
        (if zones.is_empty() { zones } else { key + &zones }, uses)
    }

    fn is_regex(&self, path: &str) -> bool {
        self.is_on("use-regex") || self.value("rewrite-target").is_some_and(|target| target != path)
    }

    fn has_regexes(&self) -> bool {
        self.distinct_paths().iter().any(|one| one.has_annotations && self.is_regex(&one.path))
    }

    /// A path is dropped if the first one with its text is of the same type.
    fn distinct_paths(&self) -> Vec<Location> {
        let paths = self.0.0["spec"]["rules"][0]["http"]["paths"].as_array();
        let mut all = vec![Location { path: "/".into(), is_exact: false, has_annotations: paths.is_none() }];
        for written in paths.into_iter().flatten() {
            let (path, is_exact) = (written["path"].as_str().unwrap().to_owned(), written["pathType"] == "Exact");
            match all.iter_mut().find(|first| first.path == path) {
                Some(first) if first.is_exact == is_exact => first.has_annotations = true,
                _ => all.push(Location { path, is_exact, has_annotations: true }),
            }
        }
        all
    }

    /// A prefix becomes two locations: one with a final slash, and an exact one unless there is such a path.
    fn locations(&self) -> Vec<Location> {
        let paths = self.distinct_paths();
        let mut all = Vec::new();
        for location in paths.iter().cloned() {
            if location.is_exact || location.path == "/" || self.is_regex(&location.path) {
                all.push(location);
                continue;
            }
            if !paths.iter().any(|other| other.is_exact && other.path == location.path) {
                all.push(Location { is_exact: true, ..location.clone() });
            }
            let slash = if location.path.ends_with('/') { "" } else { "/" };
            all.push(Location { path: location.path + slash, ..location });
        }
        all
    }

    fn blocks(&self, location: &Location) -> String {
        let path = location.path.replace('\\', r"\\").replace('"', "\\\"");
        let head = match (self.has_regexes(), location.is_exact) {
            (true, _) => format!("~* \"^{path}\""),
            (false, true) => format!("= \"{path}\""),
            (false, false) => format!("\"{path}\""),
        };
        if !location.has_annotations {
            return format!("location {head} {{ }}\n");
        }
        let as_written = path.strip_suffix('/').unwrap_or(&path).replace('$', "${literal_dollar}");
        let (auth_locations, auth) = self.auth(location).unwrap_or_default();
        let directives = self.directives(&path).concat() + &self.listed("location") + &self.limits().1;
        format!("{auth_locations} location {head} {{\nset $location_path \"{as_written}\";\n{auth}{directives}}}\n")
    }

    /// The locations that ask `auth-url` and lead to `auth-signin`, and the directives that use them.
    fn auth(&self, location: &Location) -> Option<(String, String)> {
        let url = self.value("auth-url")?;
        let sort = if location.is_exact { "Exact" } else { "Prefix" };
        let name = format!("/_external-auth-{}-{sort}", BASE64_URL_SAFE_NO_PAD.encode(&location.path));
        let host = self.0.0["spec"]["rules"][0]["host"].as_str().unwrap();
        let key = self
            .value("auth-cache-key")
            .map(|key| format!("set $tmp_cache_key '{host}{name}{key}'; set $cache_key '';"));
        let (key, listed) = (key.unwrap_or_default(), self.listed("auth"));
        let mut blocks = format!("location = {name} {{ {key} {listed} set $target \"{url}\"; }}");
        if let Some(url) = self.value("auth-signin") {
            let name = self.value("auth-signin-redirect-param").unwrap_or("rd");
            blocks += &format!(
                "location @signin {{ set $escaped_request_uri $request_uri;
                return 302 {url}?{name}=$pass_access_scheme://$http_host$escaped_request_uri; }}"
            );
        }
        Some((blocks, format!("auth_request {name}; auth_request_set $auth_cookie $upstream_http_set_cookie;\n")))
    }

    fn directives(&self, path: &str) -> Vec<String> {
        let size = self.value("proxy-buffer-size").unwrap_or("4k");
        let mut all = vec![
            format!("proxy_buffer_size {size};"),
            format!("proxy_buffers {} {size};", self.value("proxy-buffers-number").unwrap_or("4")),
            format!("proxy_max_temp_file_size {};", self.value("proxy-max-temp-file-size").unwrap_or("1024m")),
            match self.value("backend-protocol").map(str::to_uppercase).as_deref() {
                Some("GRPC" | "GRPCS") => "grpc_pass grpc://backend;".into(),
                Some("FCGI") => "fastcgi_pass backend;".into(),
                Some("AUTO_HTTP") => "proxy_pass $scheme://backend;".into(),
                _ => "proxy_pass http://backend;".into(),
            },
        ];
        all.extend(match (self.value("proxy-redirect-from"), self.value("proxy-redirect-to")) {
            (Some(from @ ("default" | "off")), _) => Some(format!("proxy_redirect {from};")),
            (Some(from), Some(to)) if to != "off" => Some(format!("proxy_redirect {from} {to};")),
            _ => None,
        });
        let target = self.value("rewrite-target").filter(|target| *target != path);
        all.extend(target.map(|target| format!("rewrite \"(?i){path}\" {target} break;")));
        let redirect = self.value("permanent-redirect").filter(|_| self.value("temporal-redirect").is_none());
        all.extend(redirect.map(|url| format!("return 301 {url};")));
        if self.is_on("enable-cors") {
            let regex = |origin: &str| format!("({})", origin.replace('.', r"\.").replace('*', r"[A-Za-z0-9\-]+"));
            let origins = self.value("cors-allow-origin").unwrap_or("*").split(',').map(str::trim);
            let regexes: Vec<String> = origins.filter(|origin| !origin.is_empty()).map(regex).collect();
            all.push(format!("if ($http_origin ~* ({})$ ) {{ set $cors 'true'; }}", regexes.join("|")));
        }
        all
    }
}
