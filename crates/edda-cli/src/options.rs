//! The groups of options that several commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use edda_app::totals::Counting;
use edda_app::{
    Choice, Engine, Generation, Input, Labelling, Layout, Method, NamedColumns, Precision, Recipe, STARTER,
};
use edda_core::statistics::Denominator;
use edda_core::{Label, Result};

#[derive(Args)]
pub struct InputArguments {
    /// A CSV, TSV, Excel, ODS, JSON, JSONL or text file, or a folder of TXT, DOCX and PDF files
    file: PathBuf,
    /// A phrase or a whole claim. Repeat it for several
    #[arg(long, short, value_name = "TEXT", conflicts_with = "target_column")]
    target: Vec<String>,
    /// The column that gives each row its own target
    #[arg(long, value_name = "NAME")]
    target_column: Option<String>,
    /// The column of texts [default: found by its name and contents]
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// The question that every text answers
    #[arg(long, value_name = "TEXT", conflicts_with = "context_column")]
    context: Option<String>,
    /// The column with the question or post that each text answers
    #[arg(long, value_name = "NAME")]
    context_column: Option<String>,
    /// Also judge the footer that most texts end in
    #[arg(long)]
    keep_footer: bool,
    #[command(flatten)]
    reading: ReadingArguments,
}

impl InputArguments {
    pub fn to_input(&self, label: Option<String>) -> Input {
        Input {
            path: self.file.clone(),
            layout: self.reading.to_layout(),
            columns: NamedColumns {
                text: self.text_column.clone(),
                target: self.target_column.clone(),
                context: self.context_column.clone(),
                label,
                spellings: self.reading.labels.clone(),
            },
            targets: self.target.clone(),
            context: self.context.clone(),
            keep_footer: self.keep_footer,
            day_first: self.reading.dates,
        }
    }
}

#[derive(Args)]
pub struct ReadingArguments {
    /// The sheet of a workbook [default: the one with the most text]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The row with the columns' names, or 0 if there is none [default: found]
    #[arg(long, value_name = "N")]
    header_row: Option<u32>,
    /// What the file's own labels mean, as in 0=against,1=favor,2=neutral
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = spelling)]
    pub labels: Vec<(String, Label)>,
    /// How to read a date such as 5/1/2026 [default: as the other dates show]
    #[arg(long, value_name = "ORDER", value_parser = one_of([("day-first", true), ("month-first", false)]))]
    pub dates: Option<bool>,
}

impl ReadingArguments {
    pub fn to_layout(&self) -> Layout {
        Layout { sheet: self.sheet.clone(), header_row: self.header_row }
    }
}

#[derive(Args)]
pub struct CountingArguments {
    /// Give shares of the rows that address the target, and not of all rows
    #[arg(long)]
    addressed: bool,
    /// Count a form letter and its copies once
    #[arg(long, conflicts_with = "author_column")]
    distinct: bool,
    /// Count the rows that have the same value here once
    #[arg(long, value_name = "NAME")]
    author_column: Option<String>,
}

impl CountingArguments {
    pub fn to_denominator(&self) -> Denominator {
        if self.addressed { Denominator::Addressed } else { Denominator::All }
    }

    pub fn to_counting(&self) -> Counting {
        self.author_column
            .clone()
            .map_or(if self.distinct { Counting::Text } else { Counting::Submission }, Counting::Author)
    }
}

#[derive(Args)]
pub struct LlmArguments {
    /// The LLM, among the models
    #[arg(long, value_name = "NAME", default_value_t = Choice::default().llm)]
    llm: String,
    /// Send the LLM's work, texts included, to your own llama-server or vLLM. Repeat it for replicas
    #[arg(long, value_name = "URL")]
    llm_server: Vec<String>,
    /// compact, paper, or a folder of your own prompts
    #[arg(long, value_name = "SET", default_value = "compact")]
    prompts: String,
}

impl LlmArguments {
    pub fn to_choice(&self, classifier: &str) -> Result<Choice> {
        Ok(Choice {
            classifier: classifier.into(),
            llm: self.llm.clone(),
            servers: self.llm_server.clone(),
            prompts: edda_app::read_prompts(&self.prompts)?,
            ..Choice::default()
        })
    }
}

#[derive(Args)]
pub struct JudgeArguments {
    /// fast: the classifier. ren: it also reads the LLM's rationale. llm: the LLM alone
    #[arg(long, default_value = "fast", value_parser = one_of([("fast", Engine::Fast), ("ren", Engine::Ren), ("llm", Engine::Llm)]))]
    engine: Engine,
    /// A classifier in the project, or the path of an exported one
    #[arg(long, value_name = "NAME", default_value = STARTER)]
    model: String,
    #[command(flatten)]
    precision: PrecisionArgument,
    #[command(flatten)]
    llm: LlmArguments,
}

impl JudgeArguments {
    pub fn to_choice(&self) -> Result<Choice> {
        Ok(Choice { engine: self.engine, precision: self.precision.precision, ..self.llm.to_choice(&self.model)? })
    }
}

#[derive(Args)]
struct PrecisionArgument {
    /// How the classifier multiplies. f32 is the slow reference
    #[arg(long, default_value = "int8", value_parser = one_of([("int8", Precision::Int8), ("f32", Precision::F32)]))]
    precision: Precision,
}

#[derive(Args)]
pub struct GenerationArguments {
    /// Seeds everything that is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u32,
    #[command(flatten)]
    pub llm: LlmArguments,
    /// edda: from if-then rules. tdda: from the texts alone, the paper's baseline
    #[arg(long, default_value = "edda", value_parser = one_of([("edda", Method::Edda), ("tdda", Method::Tdda)]))]
    method: Method,
    /// vote: the intended stance, the classifier and the LLM. llm: the LLM alone, as in the paper
    #[arg(long, default_value = "vote", value_parser = one_of([("vote", Labelling::Vote), ("llm", Labelling::Llm)]))]
    labelling: Labelling,
    /// The chance that an emotion word in a rule is swapped
    #[arg(long, value_name = "P", default_value_t = Generation::default().swap_chance)]
    swap_chance: f64,
    /// Swap words by SenticNet, from its Python file [default: VADER and WordNet]
    #[arg(long, value_name = "FILE")]
    senticnet: Option<PathBuf>,
}

impl GenerationArguments {
    pub fn to_generation(&self, count: u32) -> Generation {
        Generation {
            method: self.method,
            count,
            seed: self.seed,
            swap_chance: self.swap_chance,
            labelling: self.labelling,
            senticnet: self.senticnet.clone(),
        }
    }
}

#[derive(Args)]
pub struct RecipeArguments {
    /// Passes over the rows
    #[arg(long, value_name = "N", default_value_t = Recipe::default().epochs, value_parser = value_parser!(u32).range(1..=1000))]
    epochs: u32,
    /// Train the whole encoder, and not only adapters
    #[arg(long)]
    all_weights: bool,
    /// Train only the part that reads rationales, which leaves --engine fast as it was
    #[arg(long, requires = "rationales", conflicts_with = "all_weights")]
    attention_only: bool,
    /// [default: 3e-4 for adapters, 2e-5 for all weights]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    learning_rate: Option<f32>,
    /// Average the new weights with the base's, which get this share [default: 0, but with generated rows 0.25, or 0.5 under 20 labels]
    #[arg(long, value_name = "SHARE")]
    keep: Option<f32>,
    /// The sentence that the target is put into, at {target} [default: the base's]
    #[arg(long, value_name = "TEXT")]
    hypothesis: Option<String>,
    #[command(flatten)]
    precision: PrecisionArgument,
}

impl RecipeArguments {
    pub fn to_recipe(&self, seed: u32) -> Recipe {
        let Self { epochs, all_weights, attention_only, learning_rate, keep, .. } = *self;
        let (precision, hypothesis) = (self.precision.precision, self.hypothesis.clone());
        Recipe {
            epochs,
            seed,
            all_weights,
            attention_only,
            learning_rate,
            keep,
            hypothesis,
            precision,
            ..Recipe::default()
        }
    }
}

fn spelling(text: &str) -> Result<(String, Label), &'static str> {
    let parts = text.rsplit_once('=').and_then(|(own, meaning)| Some((own.trim().into(), Label::parse(meaning)?)));
    parts.ok_or("each part must be like 1=favor, with favor, against, neutral or unrelated")
}

pub fn rate(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|rate| *rate > 0.0 && *rate < 1.0).ok_or("it must be a number between 0 and 1")
}

pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let pick =
        move |name: String| choices.iter().find(|(known, _)| *known == name).map(|(_, value)| *value).ok_or("unknown");
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(pick)
}
