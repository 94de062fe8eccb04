//! Pseudo-labelling. The LLM's probabilities, corrected for its bias, vote with the intended stance
//! and the classifier.

use edda_core::generated::{Vote, Voter};
use edda_core::{Pair, Probabilities, Progress, Result, Stance};
use edda_llm::{Choose, Reply, Request};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Prompted;
use crate::prompts::{Step, Variables};

/// The weights of voters who are right four times in five, and three times in five. The classifier
/// cannot outvote the intended stance alone: what it gets wrong is what it can learn from.
const INTENDED_WEIGHT: f32 = 2.1;
const CLASSIFIER_WEIGHT: f32 = 1.1;
/// For an LLM that earns no weight, where someone has to decide.
pub const LEAST_WEIGHT: f32 = 0.05;
/// How many labelled rows of each stance an LLM's vote is weighed on.
const KNOWN_A_STANCE: usize = 8;
/// A vote is split when the winner leads by less than this share of all the weight.
const CLEAR_LEAD: f32 = 0.15;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Labelling {
    #[default]
    Vote,
    /// The LLM alone, as in the paper.
    Llm,
}

/// The LLM's mean probability for each stance, on rows where the three are equally common.
#[derive(Debug, Clone, Copy)]
pub struct Bias([f32; 3]);

impl Bias {
    pub const NONE: Self = Self([1.0; 3]);

    fn of(replies: &[Reply]) -> Self {
        Self([0, 1, 2].map(|stance| replies.iter().map(|reply| reply.probabilities[stance]).sum::<f32>().max(1e-6)))
    }

    pub(crate) fn remove(self, reply: &Reply) -> Probabilities {
        Probabilities::normalised([0, 1, 2].map(|stance| reply.probabilities[stance] / self.0[stance]), None)
    }
}

/// Model-written rows, four of each stance.
fn probes() -> (Vec<Pair>, Vec<Stance>) {
    #[derive(Deserialize)]
    struct File {
        probes: Vec<(String, String, Stance)>,
    }
    let file: File = toml::from_str(include_str!("../../../prompts/probes.toml")).expect("the probes are tested");
    file.probes.into_iter().map(|(text, target, stance)| (Pair::new(text, target), stance)).unzip()
}

/// Those of people's labels that an LLM's vote is weighed on.
pub fn known_rows<'a>(labelled: impl Iterator<Item = (&'a Pair, Stance)> + Clone) -> (Vec<Pair>, Vec<Stance>) {
    let of = |wanted| labelled.clone().filter(move |(_, stance)| *stance == wanted).take(KNOWN_A_STANCE);
    Stance::ALL.into_iter().flat_map(of).map(|(pair, stance)| (pair.clone(), stance)).unzip()
}

pub(crate) fn among_stances(lead: &str) -> Choose {
    Choose { lead: lead.into(), options: Stance::ALL.map(|stance| format!(" {stance}")).into() }
}

impl Prompted<'_> {
    /// The bias with which the LLM labels.
    pub fn label_bias(&self, progress: &Progress) -> Result<Bias> {
        Ok(Bias::of(&self.replies(&self.label_requests(&probes().0)?, &progress.quiet())?))
    }

    /// The bias with which the LLM labels, and the weight that its vote earns on `known` rows, or on
    /// the probes if those are more.
    pub fn weigh(&self, known: (Vec<Pair>, Vec<Stance>), progress: &Progress) -> Result<(Bias, f32)> {
        let (pairs, mut truths) = probes();
        let mut replies = self.replies(&self.label_requests(&pairs)?, progress)?;
        let bias = Bias::of(&replies);
        if known.0.len() > pairs.len() {
            (replies, truths) = (self.replies(&self.label_requests(&known.0)?, progress)?, known.1);
        }
        let right = replies.iter().zip(&truths).filter(|(reply, truth)| bias.remove(reply).stance() == **truth);
        Ok((bias, weight(right.count(), truths.len())))
    }

    /// The bias with which it ends a blind rule.
    pub fn rule_bias(&self, progress: &Progress) -> Result<Bias> {
        Ok(Bias::of(&self.replies(&self.blind_requests(&probes().0)?, &progress.quiet())?))
    }

    /// The LLM's own probabilities for each pair, from a single step.
    pub fn label(&self, pairs: &[Pair], bias: Bias, progress: &Progress) -> Result<Vec<Probabilities>> {
        Ok(self.replies(&self.label_requests(pairs)?, progress)?.iter().map(|reply| bias.remove(reply)).collect())
    }

    fn label_requests(&self, pairs: &[Pair]) -> Result<Vec<Request>> {
        let request = |pair| {
            Ok(Request {
                choose: Some(among_stances("")),
                ..self.prompts.request(Step::Label, &[], &Variables::of(pair))?
            })
        };
        pairs.iter().map(request).collect()
    }
}

/// The weight of a voter who got `right` of `total` known rows: the log of how much likelier it is
/// to name the true stance than a given wrong one. Six imagined guesses temper a small sample, and
/// a voter at chance gets nothing.
pub fn weight(right: usize, total: usize) -> f32 {
    let accuracy = (right as f32 + 2.0) / (total as f32 + 6.0);
    (2.0 * accuracy / (1.0 - accuracy)).ln().max(0.0)
}

/// The votes that are cast before the LLM's.
pub fn ballot(labelling: Labelling, intended: Option<Stance>, classifier: Option<Probabilities>) -> Vec<Vote> {
    let votes = [
        intended.map(Probabilities::certain).map(|probabilities| Vote {
            voter: Voter::Intended,
            weight: INTENDED_WEIGHT,
            probabilities,
        }),
        classifier.map(|probabilities| Vote { voter: Voter::Classifier, weight: CLASSIFIER_WEIGHT, probabilities }),
    ];
    votes.into_iter().flatten().filter(|_| labelling == Labelling::Vote).collect()
}

/// Whether the LLM's answer could change the outcome. Asking it is a quarter of the cost of a row.
pub fn is_open(votes: &[Vote], llm_weight: f32) -> bool {
    let outcome = |stance| {
        let llm = Vote { voter: Voter::Llm, weight: llm_weight, probabilities: Probabilities::certain(stance) };
        count(&[votes, &[llm]].concat())
    };
    !Stance::ALL.map(outcome).iter().all_equal()
}

/// The winning stance, and whether the vote was split. A lone voter is never split.
pub fn count(votes: &[Vote]) -> (Stance, bool) {
    let totals =
        Stance::ALL.map(|stance| votes.iter().map(|vote| vote.weight * vote.probabilities.of(stance)).sum::<f32>());
    let ranked = totals.into_iter().sorted_by(f32::total_cmp).collect_vec();
    (Stance::highest(totals), votes.len() > 1 && ranked[2] - ranked[1] < CLEAR_LEAD * totals.iter().sum::<f32>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_intended_stance_stands_against_a_weak_llm_and_falls_to_a_strong_one() {
        let against = Probabilities::normalised([0.0, 1.0, 0.0], None);
        let outcome = |labelling, right| {
            let llm = Vote { voter: Voter::Llm, weight: weight(right, 24), probabilities: against };
            count(&[ballot(labelling, Some(Stance::Favor), Some(against)), vec![llm]].concat())
        };
        assert_eq!(outcome(Labelling::Vote, 8), (Stance::Favor, false));
        assert!(outcome(Labelling::Vote, 15).1);
        assert_eq!(outcome(Labelling::Vote, 23), (Stance::Against, false));
        assert_eq!(outcome(Labelling::Llm, 9), (Stance::Against, false));
    }

    #[test]
    fn the_llm_is_asked_only_when_its_answer_could_matter() {
        let open = |labelling, classifier| {
            is_open(&ballot(labelling, Some(Stance::Favor), Some(Probabilities::certain(classifier))), weight(15, 24))
        };
        assert!(!open(Labelling::Vote, Stance::Favor));
        assert!(open(Labelling::Vote, Stance::Against) && open(Labelling::Llm, Stance::Favor));
    }

    #[test]
    fn an_llm_that_always_leans_one_way_is_corrected() {
        let reply = |probabilities: [f32; 3]| Reply { probabilities: probabilities.into(), ..Reply::default() };
        let replies = [reply([0.9, 0.05, 0.05]), reply([0.7, 0.25, 0.05]), reply([0.7, 0.05, 0.25])];
        assert_eq!(replies.each_ref().map(|reply| Bias::of(&replies).remove(reply).stance()), Stance::ALL);
        assert!(probes().1.into_iter().counts().values().all(|count| *count == 4));
    }
}
