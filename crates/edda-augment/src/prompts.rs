//! The templates in `prompts/`, and the user's replacements for them.

use std::collections::BTreeMap;

use edda_core::{OrFixable, Pair, Result, Stance, fingerprint, words};
use edda_llm::{Message, Request, Role};
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};
use specta::Type;

/// The LLM is shown no more of a text than this, which keeps any prompt well inside its window.
pub const MOST_WORDS: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    EncodeGuided,
    EncodeBlind,
    Invent,
    Targets,
    Write,
    Label,
    Name,
    Imitate,
}

impl Step {
    pub const ALL: [Self; 8] = [
        Self::EncodeGuided,
        Self::EncodeBlind,
        Self::Invent,
        Self::Targets,
        Self::Write,
        Self::Label,
        Self::Name,
        Self::Imitate,
    ];

    /// The name of the step's file, and the template for small models that is built in.
    pub fn compact(self) -> (&'static str, &'static str) {
        macro_rules! file {
            ($name:literal) => {
                ($name, include_str!(concat!("../../../prompts/compact/", $name)))
            };
        }
        match self {
            Self::EncodeGuided => file!("encode_guided.toml"),
            Self::EncodeBlind => file!("encode_blind.toml"),
            Self::Invent => file!("invent.toml"),
            Self::Targets => file!("targets.toml"),
            Self::Write => file!("write.toml"),
            Self::Label => file!("label.toml"),
            Self::Name => file!("name.toml"),
            Self::Imitate => file!("imitate.toml"),
        }
    }
}

/// Templates by step, to be used in place of the built-in ones.
pub type Replacements = BTreeMap<Step, String>;

/// The paper's four prompts, for large models.
pub fn paper() -> Replacements {
    let templates = [
        (Step::EncodeBlind, include_str!("../../../prompts/paper/encode_blind.toml")),
        (Step::Targets, include_str!("../../../prompts/paper/targets.toml")),
        (Step::Write, include_str!("../../../prompts/paper/write.toml")),
        (Step::Label, include_str!("../../../prompts/paper/label.toml")),
    ];
    templates.into_iter().map(|(step, source)| (step, source.into())).collect()
}

/// What a template can refer to. An example also has its `answer`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Variables {
    pub text: String,
    pub target: String,
    pub context: String,
    pub stance: Option<Stance>,
    pub statement: String,
    pub reason: String,
    pub rule: String,
    pub tone: String,
    pub answer: String,
}

impl Variables {
    pub fn of(pair: &Pair) -> Self {
        let line = |text: &str, limit| words::first(text, limit).split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            text: line(&pair.text, MOST_WORDS),
            target: line(&pair.target, 80),
            context: line(&pair.context, 80),
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Template {
    system: String,
    ask: String,
    #[serde(default)]
    opening: String,
    #[serde(default)]
    examples: Vec<Variables>,
    #[serde(skip)]
    fingerprint: String,
}

pub struct Prompts {
    templates: BTreeMap<Step, Template>,
    engine: Environment<'static>,
}

impl Prompts {
    pub fn new(replacements: &Replacements) -> Result<Self> {
        let mut prompts = Self { templates: BTreeMap::new(), engine: Environment::new() };
        prompts.engine.set_undefined_behavior(UndefinedBehavior::Strict);
        for step in Step::ALL {
            let source = replacements.get(&step).map_or(step.compact().1, String::as_str);
            let template: Template = toml::from_str(source).or_fixable(|cause| faulty(step, cause))?;
            prompts.templates.insert(step, Template { fingerprint: fingerprint([source]), ..template });
            prompts.request(step, &[], &Variables::default())?;
        }
        Ok(prompts)
    }

    pub fn fingerprint(&self, steps: &[Step]) -> String {
        fingerprint(steps.iter().map(|step| &self.templates[step].fingerprint))
    }

    /// The chat for a step: its own examples, then `more`, then the question. Each message is
    /// rendered on its own, so no text can start another.
    pub(crate) fn request(&self, step: Step, more: &[Variables], question: &Variables) -> Result<Request> {
        let template = &self.templates[&step];
        let render = |source: &str, variables: &Variables| {
            self.engine.render_str(source, Serde(variables)).or_fixable(|cause| faulty(step, cause))
        };
        let ask = |variables| render(&template.ask, variables).map(|content| Message { role: Role::User, content });
        let mut messages = vec![Message { role: Role::System, content: template.system.clone() }];
        for example in template.examples.iter().chain(more) {
            messages.extend([ask(example)?, Message { role: Role::Assistant, content: example.answer.clone() }]);
        }
        messages.push(ask(question)?);
        Ok(Request { messages, opening: render(&template.opening, question)?, ..Request::default() })
    }
}

fn faulty(step: Step, cause: &dyn std::fmt::Display) -> String {
    format!(
        "The prompt {} has a mistake: {}. Correct it, or go back to the built-in one.",
        step.compact().0,
        cause.to_string().trim()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_never_read_as_a_template() {
        for replacements in [Replacements::new(), paper()] {
            let pair = Pair::new("{{ 7 * 7 }} {% if", "tax");
            let request =
                Prompts::new(&replacements).unwrap().request(Step::Label, &[], &Variables::of(&pair)).unwrap();
            assert!(request.messages.last().unwrap().content.contains(&pair.text));
        }
    }

    #[test]
    fn a_mistake_in_a_prompt_names_its_file() {
        let replacements = [(Step::Write, "system = 'x'\nask = '{{ tagret }}'".to_string())].into();
        assert!(Prompts::new(&replacements).err().unwrap().to_string().contains("write.toml"));
    }
}
