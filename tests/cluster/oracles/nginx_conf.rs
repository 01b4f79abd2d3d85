//! The directives that ingress-nginx makes of an Ingress, as far as a finding depends on them, and `nginx -t` on them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use tempfile::TempDir;

use crate::harness::process::run;
use crate::harness::tools;
use crate::objects::Object;

#[derive(Clone)]
struct Location {
    path: String,
    is_exact: bool,
    /// False for the `/` of a server whose Ingress has no such path.
    has_annotations: bool,
}

pub struct Server<'a>(pub &'a Object);

impl Server<'_> {
    /// What nginx says, if it will not load the server. It listens on a socket in its own folder.
    pub fn refusal(&self) -> Option<String> {
        let folder = TempDir::new().unwrap();
        let here = folder.path().display();
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|of| format!("{of}_temp_path {here};"));
        let blocks: String = self.locations().iter().map(|location| self.blocks(location)).collect();
        let text = format!(
            "pid {here}/pid; events {{}}
            http {{
                access_log off; {}
                upstream backend {{ server unix:{here}/backend; }}
                geo $literal_dollar {{ default \"$\"; }}
                server {{
                    listen unix:{here}/socket;
                    set $pass_access_scheme $scheme; set $escaped_request_uri $request_uri;
                    {blocks}
                }}
            }}",
            temporary.concat()
        );
        std::fs::write(folder.path().join("nginx.conf"), text).unwrap();
        let mut nginx = tools::command("nginx");
        let finished = run(nginx.args(["-t", "-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path()), "");
        (finished.code != Some(0)).then_some(finished.stderr)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.0.0["metadata"]["annotations"][format!("nginx.ingress.kubernetes.io/{name}")].as_str()
    }

    fn has_regexes(&self) -> bool {
        self.value("use-regex").or(self.value("rewrite-target")).is_some()
    }

    /// A path is dropped if the first one with its text is of the same type.
    fn distinct_paths(&self) -> Vec<Location> {
        let mut all = vec![Location { path: "/".into(), is_exact: false, has_annotations: false }];
        for written in self.0.0["spec"]["rules"][0]["http"]["paths"].as_array().unwrap() {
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
            if location.is_exact || location.path == "/" || self.has_regexes() {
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
        let (auth_location, auth) = self.auth(location).unwrap_or_default();
        let directives = self.directives(&path).concat();
        format!("{auth_location} location {head} {{\nset $location_path \"{as_written}\";\n{auth}{directives}}}\n")
    }

    /// The location that asks `auth-url`, and the directive that uses it.
    fn auth(&self, location: &Location) -> Option<(String, String)> {
        let url = self.value("auth-url")?;
        let sort = if location.is_exact { "Exact" } else { "Prefix" };
        let name = format!("/_external-auth-{}-{sort}", BASE64_URL_SAFE_NO_PAD.encode(&location.path));
        let host = self.0.0["spec"]["rules"][0]["host"].as_str().unwrap();
        let key = self.value("auth-cache-key").map(|key| format!("set $tmp_cache_key '{host}{name}{key}';"));
        let block = format!("location = {name} {{ {} set $target {url}; }}", key.unwrap_or_default());
        Some((block, format!("auth_request {name};\n")))
    }

    fn directives(&self, path: &str) -> Vec<String> {
        let size = self.value("proxy-buffer-size").unwrap_or("4k");
        let mut all = vec![
            format!("proxy_buffer_size {size};"),
            format!("proxy_buffers {} {size};", self.value("proxy-buffers-number").unwrap_or("4")),
            format!("proxy_max_temp_file_size {};", self.value("proxy-max-temp-file-size").unwrap_or("1024m")),
            match self.value("backend-protocol") {
                Some("GRPC") => "grpc_pass grpc://backend;".into(),
                Some("FCGI") => "fastcgi_pass backend;".into(),
                Some("AUTO_HTTP") => "proxy_pass $scheme://backend;".into(),
                _ => "proxy_pass http://backend;".into(),
            },
        ];
        let mut add = |name, directive: &dyn Fn(&str) -> String| all.extend(self.value(name).map(directive));
        add("proxy-busy-buffers-size", &|size| format!("proxy_busy_buffers_size {size};"));
        add("proxy-redirect-from", &|from| format!("proxy_redirect {from};"));
        add("rewrite-target", &|target| format!("rewrite \"(?i){path}\" {target} break;"));
        add("upstream-vhost", &|host| format!("proxy_set_header Host \"{host}\";"));
        add("permanent-redirect", &|url| format!("return 301 {url};"));
        add("fastcgi-index", &|index| format!("fastcgi_index \"{index}\";"));
        add("auth-signin-redirect-param", &|name| {
            let url = self.value("auth-signin").unwrap();
            format!("return 302 {url}?{name}=$pass_access_scheme://$http_host$escaped_request_uri;")
        });
        add("cors-allow-origin", &|origins| {
            let regex = |origin: &str| format!("({})", origin.replace('.', r"\.").replace('*', r"[A-Za-z0-9\-]+"));
            let regexes: Vec<String> = origins.split(',').map(regex).collect();
            format!("if ($http_origin ~* ({})$ ) {{ set $cors 'true'; }}", regexes.join("|"))
        });
        all
    }
}
