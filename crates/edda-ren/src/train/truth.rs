//! From labels to the distributions that the network is trained towards.

use edda_core::{Example, Label, words};

use crate::ren::CLASSES;

const SMOOTHING: f32 = 0.05;

/// Most data has three labels, and its "neutral" covers both taking no side and being about
/// something else. Such a row is divided between the two by whether the text names the target.
pub fn distributions(examples: &[Example]) -> Vec<[f32; CLASSES]> {
    let four_labels = examples.iter().any(|example| example.label == Label::Unrelated);
    let distribution = |Example { pair, label, .. }: &Example| {
        let unrelated = match label {
            Label::Unrelated => 1.0,
            Label::Neutral if four_labels => 0.0,
            Label::Neutral if words::mentions(&format!("{} {}", pair.context, pair.text), &pair.target) => 0.1,
            Label::Neutral => 0.9,
            Label::Favor | Label::Against => 0.5,
        };
        let mut stances = [SMOOTHING / 3.0; 3];
        stances[label.stance() as usize] += 1.0 - SMOOTHING;
        [stances[0], stances[1], stances[2] * (1.0 - unrelated), stances[2] * unrelated]
    };
    examples.iter().map(distribution).collect()
}

#[cfg(test)]
mod tests {
    use edda_core::Pair;

    use super::*;

    #[test]
    fn a_neutral_is_off_topic_only_if_nothing_says_otherwise() {
        let example = |text: &str, label| Example { pair: Pair::new(text, "bus lanes"), label, rationale: None };
        let mut examples =
            vec![example("When do the bus lanes open?", Label::Neutral), example("Nice day.", Label::Neutral)];
        let found = distributions(&examples);
        assert!(found[0][2] > 0.8 && found[1][3] > 0.8);
        examples.push(example("Buy shoes.", Label::Unrelated));
        let found = distributions(&examples);
        assert!(found[1][2] > 0.9 && found[2][3] > 0.9);
        assert!(found.iter().all(|row| (row.iter().sum::<f32>() - 1.0).abs() < 1e-6));
    }
}
