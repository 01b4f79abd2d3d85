//! Medians and Markdown.

use std::fs;

use crate::Options;

/// Sorted, and not empty.
pub struct Samples(Vec<f64>);

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Samples {
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let place = share * (self.0.len() - 1) as f64;
        let (below, above) = (self.0[place.floor() as usize], self.0[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }

    pub fn range(&self, decimals: usize) -> String {
        format!("{:.decimals$}–{:.decimals$}", self.quantile(0.0), self.quantile(1.0))
    }
}

pub fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// In `columns` and in each row, ` | ` parts the cells.
pub fn table(title: &str, columns: &str, rows: impl IntoIterator<Item = String>) {
    println!("\n### {title}\n\n| {columns} |\n|{}", " --- |".repeat(columns.split('|').count()));
    for row in rows {
        println!("| {row} |");
    }
}

pub fn conditions(options: &Options) {
    let info = fs::read_to_string("/proc/cpuinfo").expect("Linux");
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let cores = std::thread::available_parallelism().unwrap();
    println!("{model}, {cores} cores. Medians of {} rounds of {:?}.", options.rounds, options.seconds);
    if options.shrink > 1 || cfg!(debug_assertions) {
        println!("\n**Not results: this run is shrunk, or its build is not optimised.**");
    }
}
