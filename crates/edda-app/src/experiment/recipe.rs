//! An experiment's recipe: splits of data, arms to try on each, and seeds. `docs/paper.md` lists the keys.

use std::path::{Path, PathBuf};

use edda_core::metrics::Metric;
use edda_core::{OrFixable, Result, fixable};
use itertools::Itertools;
use serde::Deserialize;
use toml::{Table, Value};

use super::Experiment;
use super::arm::Arm;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub title: String,
    /// With none, nothing is trained.
    pub seeds: Vec<u32>,
    #[serde(default)]
    pub diversity: bool,
    #[serde(default)]
    pub export: bool,
    #[serde(rename = "split")]
    pub splits: Vec<Parts>,
    /// The first is the baseline.
    #[serde(rename = "arm")]
    pub arms: Vec<Arm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub name: String,
    #[serde(default)]
    pub score: Metric,
    /// For each part that names none.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    pub train: Rows,
    pub dev: Option<Rows>,
    /// Of the training texts, to choose the epoch on.
    #[serde(default)]
    pub dev_share: f64,
    pub test: Rows,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rows {
    pub files: Vec<PathBuf>,
    /// With none, all but those in `except`.
    pub targets: Vec<String>,
    pub except: Vec<String>,
    /// A random draw of this many.
    pub rows: Option<usize>,
}

impl Recipe {
    pub fn read(request: &Experiment) -> Result<Self> {
        let path = request.recipe.display();
        let source = std::fs::read_to_string(&request.recipe)
            .or_fixable(|cause| format!("Cannot read {path}: {cause}. Check the path."))?;
        let parse = || -> Result<Self> {
            let mut table: Table = source.parse()?;
            let defaults = table.remove("defaults").unwrap_or(Table::new().into());
            table
                .get_mut("arm")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(|arm| fill_in(arm, &defaults));
            let mut recipe: Self = table.try_into()?;
            recipe.arms = recipe.arms.iter().flat_map(Arm::for_each_amount).map(|arm| arm.adjusted(request)).collect();
            recipe.check().map(|()| recipe)
        };
        let mut recipe =
            parse().or_fixable(|cause| format!("The recipe {path} has a mistake: {}", cause.to_string().trim()))?;
        if request.toy {
            recipe.title += ", at toy size";
            recipe.seeds.truncate(2);
        }
        Ok(recipe)
    }

    fn check(&self) -> Result<()> {
        let are_named = |names: Vec<&String>| {
            !names.is_empty() && names.iter().all_unique() && names.iter().all(|name| !name.is_empty())
        };
        if !are_named(self.splits.iter().map(|split| &split.name).collect())
            || !are_named(self.arms.iter().map(|arm| &arm.name).collect())
        {
            return Err(fixable!("It needs a split and an arm, and each needs a name of its own."));
        } else if !self.seeds.iter().all_unique() || self.seeds.is_empty() && !self.diversity && !self.export {
            return Err(fixable!("Give one seed or more, and none twice."));
        } else if self.splits.iter().any(|split| !(0.0..1.0).contains(&split.dev_share)) {
            return Err(fixable!("A dev_share must be from 0 to under 1."));
        }
        self.arms
            .iter()
            .try_for_each(|arm| arm.check().or_fixable(|cause| format!("In the arm \"{}\": {cause}", arm.name)))
    }
}

impl Experiment {
    pub(super) fn data(&self) -> &Path {
        self.data.as_deref().or(self.recipe.parent()).unwrap_or(Path::new("."))
    }
}

/// Gives a table each default that it lacks, at any depth.
fn fill_in(own: &mut Value, defaults: &Value) {
    let (Some(own), Some(defaults)) = (own.as_table_mut(), defaults.as_table()) else { return };
    for (key, default) in defaults {
        fill_in(own.entry(key).or_insert_with(|| default.clone()), default);
    }
}
