//! Nothing is worked out twice: not a repeated text, and not what the project holds from an earlier run.

use std::collections::HashMap;
use std::sync::Mutex;

use edda_core::{Pair, Progress, Result, digest};
use edda_store::{Finding, Origin, Project};
use itertools::Itertools;

use crate::lock;

/// Bounds the memory of a long run.
const REMEMBERED: usize = 100_000;

pub(crate) struct Memo<T> {
    pub origin: Origin,
    recent: Mutex<HashMap<[u8; 16], T>>,
}

impl<T: Finding> Memo<T> {
    pub fn new(origin: Origin) -> Self {
        Self { origin, recent: Mutex::default() }
    }

    /// A finding for each pair. `find` gets those that are not known yet, each once, and advances
    /// `progress` for them. This does so for the rest.
    pub fn get(
        &self,
        project: Option<&Project>,
        pairs: &[Pair],
        progress: &Progress,
        find: impl FnOnce(&[Pair]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let key = |pair: &Pair| digest([&pair.text, &pair.target, &pair.context]);
        let mut recent = lock(&self.recent);
        if recent.len() > REMEMBERED {
            recent.clear();
        }
        let mut unknown = pairs.iter().filter(|pair| !recent.contains_key(&key(pair))).unique().cloned().collect_vec();
        if let Some(project) = project {
            let mut stored = project.findings(&self.origin, &unknown)?.into_iter();
            unknown.retain(|pair| stored.next().flatten().map(|finding| recent.insert(key(pair), finding)).is_none());
        }
        if !unknown.is_empty() {
            let found = find(&unknown)?;
            project.map(|project| project.save_findings(&self.origin, &unknown, &found)).transpose()?;
            recent.extend(unknown.iter().map(key).zip(found));
        }
        progress.advance(pairs.len() - unknown.len())?;
        Ok(pairs.iter().map(|pair| recent[&key(pair)].clone()).collect())
    }
}
