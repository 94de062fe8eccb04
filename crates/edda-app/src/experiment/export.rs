//! An arm's rows in the columns of VAST's own files, which the other stance models of table 6 read.

use std::collections::HashSet;
use std::path::Path;

use edda_core::passages::passages;
use edda_core::{Result, Stance, words};
use edda_tables::{Column, Writer};
use itertools::Itertools;
use serde_json::json;

use super::arm::Reading;
use super::lab::Lab;
use crate::output::or_empty;

const TEXTS: [&str; 8] = ["post", "new_topic", "text", "text_s", "topic", "topic_str", "rationale", "new_id"];
const NUMBERS: [&str; 4] = ["label", "seen?", "contains_topic?", "generated"];

/// Where the arm reads rationales, each also follows its text, since those models have no other place for it.
pub fn write(lab: &Lab, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let split = lab.split;
    let train = [split.train.clone(), lab.generated()?].concat();
    let (seen, mut id) = (train.iter().map(|case| &case.pair.target).collect::<HashSet<_>>(), 0);
    for (name, cases) in [("train", &train), ("dev", &split.dev), ("test", &split.test)] {
        let columns = TEXTS.map(Column::text).into_iter().chain(NUMBERS.map(Column::number)).collect();
        let mut file = Writer::create(Some(&folder.join(format!("{name}.csv"))), columns, false)?;
        let rules =
            (lab.arm.rationales != Reading::None).then(|| lab.rationales(cases)).transpose()?.unwrap_or_default();
        for (at, case) in cases.iter().enumerate() {
            let (target, rule) = (&case.pair.target, or_empty(rules.get(at).map(|blind| &blind.0)));
            let post = format!("{} {rule}", case.pair.text).trim_end().to_string();
            let sentences = passages(&post).into_iter().map(|passage| words::split(&post[passage])).collect_vec();
            let (plain, topic) = (sentences.concat().join(" "), words::split(target));
            let label = [Stance::Against, Stance::Favor, Stance::Neutral]
                .iter()
                .position(|stance| Some(*stance) == case.label.map(|label| label.stance()));
            let flags =
                [seen.contains(target), plain.contains(&topic.join(" ")), name == "train" && at >= split.train.len()];
            id += 1;
            let texts = [
                post,
                target.clone(),
                json!(sentences).to_string(),
                plain,
                json!(topic).to_string(),
                topic.join(" "),
                rule,
                id.to_string(),
            ];
            file.write(&[&texts[..], &[or_empty(label)], &flags.map(|flag| u8::from(flag).to_string())].concat())?;
        }
        file.finish()?;
    }
    Ok(())
}
