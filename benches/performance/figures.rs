//! The figures that the product is held to.

use crate::report::table;

/// Each is `None` until its part has run.
#[derive(Default)]
pub struct Figures {
    pub cpu_to_floor: Option<f64>,
    pub opa_to_ours: Option<f64>,
    pub more_stored: Option<f64>,
    pub more_paths: Option<f64>,
    pub peak_mib: Option<[f64; 2]>,
    pub ready_to_list: Option<f64>,
    pub update_latency: Option<f64>,
    pub create_latency: Option<f64>,
    pub binary_mb: Option<f64>,
    pub to_last_release: Option<f64>,
    pub route_to_ingress: Option<f64>,
    pub isolated_to_strict: Option<f64>,
    pub init_to_scan: Option<f64>,
    pub pinned_to_plain: Option<f64>,
    pub history_seconds: Option<f64>,
    pub history_mib: Option<f64>,
    pub rerouting_to_last_release: Option<f64>,
    pub mixed_mib: Option<f64>,
    pub services_mib: Option<f64>,
    pub worst_seconds: Option<f64>,
    pub larger_group: Option<f64>,
    pub flooded_p99_ms: Option<f64>,
    pub large_start_mib: Option<[f64; 2]>,
}

impl Figures {
    pub fn print(&self) {
        let ratio = |name, value: Option<f64>, must, aim| row(name, value.map(|v| [v]), [must], [aim], "×", f64::le);
        let memory = "memory, watching 10,000 / 100,000 Ingresses, peak through a relist";
        let ready = "ready after start, 10,000 Ingresses, against one `kubectl get --raw` list";
        let rows = [
            ratio("CPU for an allowed create, against the floor", self.cpu_to_floor, 2.5, 1.5),
            row("the lean OPA's CPU against ours", self.opa_to_ours.map(|v| [v]), [6.0], [10.0], "×", f64::ge),
            ratio("CPU at 100,000 stored Ingresses against 1,000", self.more_stored, 1.2, 1.0),
            ratio("CPU for an Ingress of 1,000 paths against 100", self.more_paths, 12.0, 10.0),
            row(memory, self.peak_mib, [32.0, 128.0], [20.0, 64.0], " MiB", f64::le),
            ratio(ready, self.ready_to_list, 2.0, 1.2),
            ratio("write latency for an update, against the floor as a webhook", self.update_latency, 1.15, 1.05),
            ratio("the same for a create with a new host", self.create_latency, 2.5, 1.7),
            row("stripped binary", self.binary_mb.map(|v| [v]), [20.0], [12.0], " MB", f64::le),
            ratio("CPU against the last release, in the dearest case", self.to_last_release, 1.05, 1.0),
            ratio("the same for an update that changes a route", self.rerouting_to_last_release, 1.2, 1.0),
            ratio("CPU for a route against a like Ingress, the dearer kind", self.route_to_ingress, 1.2, 1.0),
            ratio("CPU under `isolated` against `strict`, in the dearest case", self.isolated_to_strict, 1.1, 1.0),
            row("memory, 100,000 objects of mixed kinds", self.mixed_mib.map(|v| [v]), [96.0], [64.0], " MiB", f64::le),
            row("what 50,000 plain Services add", self.services_mib.map(|v| [v]), [8.0], [2.0], " MiB", f64::le),
            row("the costliest review or scrape", self.worst_seconds.map(|v| [v]), [0.3], [0.1], " s", f64::le),
            row("p99 beside a namespace that floods", self.flooded_p99_ms.map(|v| [v]), [50.0], [10.0], " ms", f64::le),
            row(
                "a start on 300 / 3,000 large Ingresses",
                self.large_start_mib,
                [128.0, 256.0],
                [64.0, 128.0],
                " MiB",
                f64::le,
            ),
            ratio("`check` or `init` on an ALB group of 10,000 against 2,500", self.larger_group, 6.0, 4.0),
            ratio("the slower of `init` and `hosts` against `scan`", self.init_to_scan, 2.0, 1.0),
            ratio("CPU with 10,000 pinned hosts against none", self.pinned_to_plain, 1.1, 1.0),
            row("the history in a million records", self.history_seconds.map(|v| [v]), [10.0], [5.0], " s", f64::le),
            row("memory for that", self.history_mib.map(|v| [v]), [256.0], [128.0], " MiB", f64::le),
        ];
        table("Targets", "figure | measured | must | aim | meets", rows);
    }
}

fn row<const N: usize>(
    name: &str,
    measured: Option<[f64; N]>,
    must: [f64; N],
    aim: [f64; N],
    unit: &str,
    is_within: fn(&f64, &f64) -> bool,
) -> String {
    let meets = |values: [f64; N], limits: [f64; N]| values.iter().zip(&limits).all(|(a, b)| is_within(a, b));
    let standing = match measured {
        None => "",
        Some(values) if meets(values, aim) => "aim",
        Some(values) if meets(values, must) => "must",
        Some(_) => "**neither**",
    };
    let shown = measured.map_or("not run".to_owned(), |values| values.map(|v| format!("{v:.2}")).join(" / ") + unit);
    let [must, aim] = [must, aim].map(|limits| limits.map(|limit| limit.to_string()).join(" / ") + unit);
    format!("{name} | {shown} | {must} | {aim} | {standing}")
}
