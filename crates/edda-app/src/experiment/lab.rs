//! One arm on one split, by the product's own steps. The project remembers all that the LLM wrote.

use edda_augment::vote::{self, LEAST_WEIGHT};
use edda_core::generated::{Vote, Voter};
use edda_core::{Blind, Pair, Probabilities, Progress, Result, Stance, Verdict};
use edda_ren::{Classifier, Recipe};
use edda_store::Project;
use itertools::{Itertools, izip};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::Experiment;
use super::arm::{Arm, Method, Reading};
use super::split::{Split, labelled, lot};
use crate::analyst::Pace;
use crate::augment::{Generator, kept};
use crate::input::Case;
use crate::rationales::Rationales;
use crate::train::Lesson;
use crate::{Choice, Edda, Engine, Generation};

/// What a run leaves in the project. Its model is thrown away.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    /// One for each test row.
    pub stances: Vec<Stance>,
    pub generated: u32,
    pub epoch: Option<u32>,
}

pub struct Lab<'a> {
    pub edda: &'a Edda,
    pub request: &'a Experiment,
    pub project: &'a Project,
    pub split: &'a Split,
    pub arm: &'a Arm,
    pub progress: Progress,
}

impl Lab<'_> {
    pub fn run(&self, seed: u32) -> Result<Outcome> {
        if self.arm.judges.is_empty() {
            return self.train_and_test(seed);
        }
        let mut ballots = vec![Vec::new(); self.split.test.len()];
        self.add_votes(&self.arm.judges, &pairs(&self.split.test), &mut ballots)?;
        Ok(Outcome { stances: ballots.iter().map(|votes| vote::count(votes).0).collect(), generated: 0, epoch: None })
    }

    fn train_and_test(&self, seed: u32) -> Result<Outcome> {
        let (Self { edda, project, arm, split, progress, .. }, reading) = (self, self.arm.rationales);
        let base = edda.published(&arm.backbone)?;
        let mut parts = [split.train.clone(), self.generated()?, split.dev.clone(), split.test.clone()];
        let mut rules = Vec::new();
        for part in parts.iter_mut().filter(|_| reading != Reading::None) {
            rules = self.rationales(part)?;
            for (case, Blind(rule)) in izip!(part, &rules).filter(|_| reading == Reading::Appended) {
                case.pair.text += &format!(" {rule}");
            }
        }
        let [cases, brought, dev, test] = &parts;
        let writer = (reading == Reading::Attention).then(|| edda.writer(&self.choice(&arm.llm)?)).transpose()?;
        let recipe = &Recipe { seed, ..arm.training.clone() };
        let lesson = Lesson {
            base_name: &arm.backbone,
            base: &base,
            cases,
            dev,
            generation: None,
            brought,
            rationales: writer.as_ref(),
            recipe,
        };
        let (trained, (_, generated)) = lesson.learn(project, progress)?;

        progress.begin("Testing", test.len());
        let mut rows =
            test.iter().enumerate().map(|(at, case)| (&case.pair, rules.get(at).filter(|_| writer.is_some())));
        let classifier = Classifier::load(base.backbone()?, &trained.checkpoint, recipe.precision)?;
        let (mut pace, mut stances) = (Pace::new(false), Vec::new());
        while let Some(batch) = pace.take(&mut rows) {
            stances.extend(classifier.judge_with(&batch, progress)?.iter().map(|verdict| opinion(verdict).stance()));
        }
        Ok(Outcome { stances, generated, epoch: Some(trained.epoch) })
    }

    /// The arm's generated rows, which are the same for every seed. A smaller count takes the first of a larger one's.
    pub fn generated(&self) -> Result<Vec<Case>> {
        let (source, train) = (&self.arm.generate, &self.split.train);
        let count = source.count as usize;
        let rows = match source.method {
            _ if count == 0 => Vec::new(),
            Method::Edda => self.written(edda_augment::Method::Edda)?,
            Method::Tdda => self.written(edda_augment::Method::Tdda)?,
            Method::File => self
                .split
                .unseen(labelled(&self.request.data().join(&source.file), true, &self.progress)?, &self.progress),
            Method::Eda => {
                let mut random = ChaCha8Rng::seed_from_u64(0);
                let sources = train.iter().sorted_by_cached_key(|case| lot(case)).collect_vec();
                let disturbed = |case: &Case| Case {
                    pair: case.pair.with_text(edda_augment::eda::disturb(&case.pair.text, &mut random)),
                    ..*case
                };
                sources.into_iter().cycle().take(count).map(disturbed).collect()
            }
        };
        Ok(rows.into_iter().take(count).collect())
    }

    /// The untrained backbone stands where the product has its classifier, and so casts no vote.
    fn written(&self, method: edda_augment::Method) -> Result<Vec<Case>> {
        let (Self { edda, project, arm, split, progress, .. }, source) = (self, &self.arm.generate);
        let choice = self.choice(&arm.llm)?;
        let generation = Generation {
            method,
            count: source.count,
            seed: 0,
            swap_chance: source.swap_chance,
            labelling: source.labelling,
            senticnet: source.senticnet.as_ref().map(|file| self.request.data().join(file)),
        };
        let aim = split.test.iter().filter(|_| source.aim).map(|case| case.pair.target.clone()).unique().collect_vec();
        let mut rows = {
            let (writer, backbone) = (edda.writer(&choice)?, edda.published(&arm.backbone)?);
            let generator = Generator::new(&generation, &aim, &writer, &backbone, &choice)?;
            // So that other counts and other backbones share the rows.
            let mut origin = generator.origin(&split.train);
            origin["settings"]["count"].take();
            origin["classifier"].take();
            let id = project.generation(&origin)?;
            generator.run(project, id, &split.train, progress)?;
            kept(project, id)?
        };
        rows.truncate(source.count as usize);
        let mut ballots = rows.iter().map(|row| row.votes.clone()).collect_vec();
        self.add_votes(&source.voters, &rows.iter().map(|row| &row.pair).collect_vec(), &mut ballots)?;
        let settled =
            izip!(rows, ballots.iter().map(|votes| vote::count(votes))).filter(|(_, (_, is_split))| !is_split);
        Ok(settled
            .map(|(row, (stance, _))| Case { row: row.source_row, pair: row.pair, label: Some(stance.into()) })
            .collect())
    }

    pub fn rationales(&self, cases: &[Case]) -> Result<Vec<Blind>> {
        Rationales::of_all(
            &self.edda.writer(&self.choice(&self.arm.llm)?)?,
            self.project,
            &pairs(cases),
            &self.progress,
        )
    }

    /// Each LLM has the weight that it earns on a few training rows.
    fn add_votes(&self, llms: &[String], pairs: &[&Pair], ballots: &mut [Vec<Vote>]) -> Result<()> {
        let (known, truths) =
            vote::known_rows(self.split.train.iter().filter_map(|case| Some((&case.pair, case.label?.stance()))));
        let asked = known.iter().chain(pairs.iter().copied()).collect_vec();
        for llm in llms {
            let opinions = self.opinions(llm, &asked)?;
            let right = izip!(&opinions, &truths).filter(|(opinion, truth)| opinion.stance() == **truth).count();
            let weight = vote::weight(right, truths.len()).max(LEAST_WEIGHT);
            for (ballot, probabilities) in izip!(&mut *ballots, &opinions[known.len()..]) {
                ballot.push(Vote { voter: Voter::Llm, weight, probabilities: *probabilities });
            }
        }
        Ok(())
    }

    fn opinions(&self, llm: &str, pairs: &[&Pair]) -> Result<Vec<Probabilities>> {
        let choice = self.choice(llm)?;
        if self.arm.if_then {
            let rules = Rationales::of_all(&self.edda.writer(&choice)?, self.project, pairs, &self.progress)?;
            return Ok(rules.iter().map(|Blind(rule)| Probabilities::certain(rule.stance)).collect());
        }
        self.progress.begin(format!("Asking {llm}"), pairs.len());
        let analyst = self.edda.analyst(&Choice { engine: Engine::Llm, ..choice }, false, None)?;
        Ok(analyst.judge_all(Some(self.project), pairs, &self.progress)?.iter().map(opinion).collect())
    }

    fn choice(&self, llm: &str) -> Result<Choice> {
        self.arm.choice(llm, self.request)
    }
}

fn pairs(cases: &[Case]) -> Vec<&Pair> {
    cases.iter().map(|case| &case.pair).collect()
}

/// A row that gets no stance counts as neutral.
fn opinion(verdict: &Verdict) -> Probabilities {
    verdict.probabilities.unwrap_or(Probabilities::certain(Stance::Neutral))
}
