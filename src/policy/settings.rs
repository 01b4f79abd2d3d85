//! Each rule's mode and options, layered from the preset, the policy and its overrides.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::defaults::Defaults;
use super::file::{Preset, Rules};
use super::load::{Mistake, located};
use super::overrides::Override;
use crate::json::Field;
use crate::kinds::KindList;
use crate::rules::{About, Check, Context, Group, Mode, OptionsError, REGISTRY, Report};
use crate::schema::UserSchema;
use crate::text::{self, Plain, Quoted};

/// One of the policy's `schemas`.
pub struct HouseRule {
    pub id: String,
    pub schema: UserSchema,
    pub mode: Mode,
    pub kinds: KindList,
    pub message: Option<String>,
    pub help: Option<String>,
    pub every_change: bool,
    pub apply_defaults: bool,
    pub include_acme_solver: bool,
}

impl HouseRule {
    /// The versions of Ingress, and the other kinds, that it judges.
    pub fn scope(&self) -> Vec<&'static str> {
        let versions = || self.schema.versions().iter().map(|version| version.as_str()).collect();
        self.kinds.kinds().flat_map(|kind| if kind.is_ingress() { versions() } else { vec![kind.name] }).collect()
    }
}

impl Check for HouseRule {
    fn check(&self, cx: &Context, report: &mut Report) {
        let version = cx.object.ingress.as_ref().map(|ingress| ingress.version);
        if self.kinds.has(cx.object.kind) && version.is_none_or(|version| self.schema.versions().contains(&version)) {
            self.schema.check(cx.object.json, self.message.as_deref(), |mismatch| report.add_mismatch(mismatch));
        }
    }
}

#[derive(Clone)]
pub struct RuleLayer {
    pub id: String,
    /// `None` for one of the registry's.
    house_rule: Option<Arc<HouseRule>>,
    pub mode: Mode,
    /// The policy gave the mode, rather than the preset.
    is_explicit: bool,
    pub options: Map<String, Value>,
    help: Option<Arc<str>>,
    changed_by: Option<Arc<str>>,
    layers: Vec<Arc<str>>,
}

/// The registry's rules in order, then the house rules.
#[derive(Clone)]
pub struct Layer {
    pub rules: Vec<RuleLayer>,
    pub max_mode: Mode,
    /// The override that set it.
    capped_by: Option<Arc<str>>,
    defaults: Defaults,
}

/// One rule, ready to run.
pub struct Setting {
    pub id: Cow<'static, str>,
    pub about: &'static About,
    pub check: Arc<dyn Check>,
    /// cert-manager's HTTP-01 solver need not pass it.
    pub spares_solvers: bool,
    pub mode: Mode,
    /// What it would be without `maxMode`.
    pub uncapped_mode: Mode,
    /// The platform's own.
    pub help: Option<Arc<str>>,
    /// The overrides that name the rule.
    pub layers: Vec<Arc<str>>,
    /// The override that changed the mode.
    pub changed_by: Option<Arc<str>>,
}

/// A layer, ready to run.
pub struct Settings {
    /// In the order of [`Layer::rules`].
    pub rules: Vec<Setting>,
    pub defaults: Defaults,
}

fn plain(text: &str) -> Arc<str> {
    Plain(text.trim()).to_string().into()
}

impl Layer {
    pub fn new(
        preset: Preset,
        max_mode: Mode,
        house_rules: &[Arc<HouseRule>],
        rules: &Rules,
        defaults: Defaults,
    ) -> Result<Layer, Mistake> {
        let rule = |id: &str, mode, is_explicit| RuleLayer {
            id: id.into(),
            house_rule: None,
            mode,
            is_explicit,
            options: Map::new(),
            help: None,
            layers: Vec::new(),
            changed_by: None,
        };
        let built_in = REGISTRY.iter().map(|known| rule(known.about.id, preset.mode_of(&known.about), false));
        let house = house_rules.iter().map(|house| RuleLayer {
            house_rule: Some(house.clone()),
            help: house.help.as_deref().map(plain),
            ..rule(&house.id, house.mode, true)
        });
        let mut layer = Layer { rules: built_in.chain(house).collect(), max_mode, capped_by: None, defaults };
        layer.check_ids(rules, &Field::default())?;
        layer.apply(rules, None);
        Ok(layer)
    }

    pub fn overlaid(mut self, overlay: &Override) -> Layer {
        self.apply(&overlay.rules, Some(&overlay.label));
        if let Some(max_mode) = overlay.max_mode {
            (self.max_mode, self.capped_by) = (max_mode, Some(overlay.label.clone()));
            self.rules.iter_mut().for_each(|rule| rule.layers.push(overlay.label.clone()));
        }
        self.defaults = overlay.defaults.clone().or(self.defaults);
        self
    }

    fn apply(&mut self, rules: &Rules, label: Option<&Arc<str>>) {
        for rule in &mut self.rules {
            let Some(entry) = rules.get(&rule.id) else { continue };
            // Whoever configures a rule that the preset ignores means to switch it on.
            let is_only_help = entry.help.is_some() && entry.options.is_empty();
            let is_switched_on = rule.mode == Mode::Ignore && !rule.is_explicit && !is_only_help;
            let implied = if is_switched_on { Mode::Deny } else { rule.mode };
            let mode = entry.mode.unwrap_or(implied);
            if mode != rule.mode {
                rule.changed_by = label.cloned();
            }
            rule.mode = mode;
            rule.is_explicit |= entry.mode.is_some();
            rule.help = entry.help.as_deref().map(plain).or(rule.help.take());
            rule.layers.extend(label.cloned());
            rule.options.extend(entry.options.clone());
        }
    }

    /// The file's schema knows the registry, but not the names of house rules.
    pub fn check_ids(&self, rules: &Rules, base: &Field) -> Result<(), Mistake> {
        let ids = || self.rules.iter().map(|rule| rule.id.as_str());
        let Some(unknown) = rules.keys().find(|id| ids().all(|known| known != *id)) else { return Ok(()) };
        let hint = text::nearest(unknown, ids()).map(|id| format!(" Did you mean {}?", Quoted(id))).unwrap_or_default();
        Err((base.clone().then("rules").member(unknown), format!("`schemas` has no {}.{hint}", Plain(unknown))))
    }

    pub fn settings(&self) -> Result<Settings, (&'static str, OptionsError)> {
        static EVERY_CHANGE: About = About { renewed_by_any_change: true, ..About::PLAIN };
        let mut rules = Vec::new();
        for (index, rule) in self.rules.iter().enumerate() {
            let (id, about, check, spares_solvers): (Cow<str>, _, Arc<dyn Check>, _) = match &rule.house_rule {
                Some(house) => {
                    let about = if house.every_change { &EVERY_CHANGE } else { &About::PLAIN };
                    (house.id.clone().into(), about, house.clone(), !house.include_acme_solver)
                }
                None => {
                    let (about, configure) = (&REGISTRY[index].about, REGISTRY[index].configure);
                    let check = configure(rule.options.clone().into()).map_err(|error| (about.id, error))?;
                    (about.id.into(), about, check, about.group == Group::Convention)
                }
            };
            let RuleLayer { mode: uncapped_mode, help, layers, changed_by, .. } = rule.clone();
            let mode = uncapped_mode.min(self.max_mode);
            let changed_by = self.capped_by.clone().filter(|_| mode < uncapped_mode).or(changed_by);
            rules.push(Setting { id, about, check, spares_solvers, mode, uncapped_mode, help, layers, changed_by });
        }
        Ok(Settings { rules, defaults: self.defaults.clone() })
    }

    /// The settings, or what is wrong with the `rules` and `defaults` under `base`.
    pub fn checked(&self, base: &Field) -> Result<Settings, Mistake> {
        let field = |id| base.clone().then("rules").member(id);
        let settings = self.settings().map_err(|(id, error)| located(field(id), &error))?;
        for Setting { about, check, .. } in settings.rules.iter().filter(|setting| setting.mode != Mode::Ignore) {
            if let Some(option) = check.missing_option() {
                return Err((field(about.id), format!("this rule needs the option {option}")));
            }
        }
        let refuses_values = |rule: &RuleLayer| {
            About::of(&rule.id).is_some_and(|about| about.judges_defaults)
                && rule.mode == Mode::Deny
                && rule.options.is_empty()
        };
        self.defaults.validate(&base.clone().then("defaults"), self.rules.iter().any(refuses_values))?;
        Ok(settings)
    }
}
