use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use edda_app::{Choice, Engine, Generation, Input, Labelling, Layout, NamedColumns, Precision, Recipe, STARTER};
use edda_core::Result;

/// Finds where each text stands on any target, and why, without a text leaving this computer.
#[derive(Parser)]
#[command(name = "edda", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Fetch any missing model without asking
    #[arg(long, short, global = true)]
    pub yes: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Give each text a stance toward each target
    #[command(alias = "analyse")]
    Analyze {
        #[command(flatten)]
        input: InputArguments,
        #[command(flatten)]
        judge: JudgeArguments,
        /// Add the passage that each verdict rests on, and a rule that the LLM writes for it
        #[arg(long)]
        explain: bool,
        /// Keep texts and results in this project, so that the same command resumes
        #[arg(long, value_name = "FILE")]
        project: Option<PathBuf>,
        /// A .csv, .tsv, .xlsx or .jsonl file [default: CSV on standard output]
        #[arg(long, short, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Generate labelled rows from a file's texts, by the EDDA method
    Augment {
        #[command(flatten)]
        input: InputArguments,
        /// The column of stances, if there is one
        #[arg(long, value_name = "NAME")]
        label_column: Option<String>,
        /// Keeps every generated row with its rule and votes, so that the same command resumes
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        /// How many rows to keep
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
        count: u32,
        /// The classifier that votes, and that guesses the stance of unlabelled rows
        #[arg(long, value_name = "NAME", default_value = STARTER)]
        model: String,
        #[command(flatten)]
        generation: GenerationArguments,
        /// A .csv, .tsv, .xlsx or .jsonl file [default: CSV on standard output]
        #[arg(long, short, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Train a classifier on a file, and on rows generated for it
    Train {
        #[command(flatten)]
        input: InputArguments,
        /// The column of stances
        #[arg(long, value_name = "NAME")]
        label_column: Option<String>,
        /// Where the classifier is kept
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        /// What to call the classifier
        #[arg(long)]
        name: String,
        /// Labelled rows that choose the epoch [default: a tenth of FILE, from 150 labels on]
        #[arg(long, value_name = "FILE")]
        dev: Option<PathBuf>,
        /// A classifier to go on from, or an encoder among the models
        #[arg(long, value_name = "MODEL", default_value = STARTER)]
        base: String,
        /// Also learn from this many generated rows
        #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=1_000_000))]
        augment: u32,
        /// Also learn to read the LLM's rationales, for --engine ren
        #[arg(long)]
        rationales: bool,
        #[command(flatten)]
        recipe: RecipeArguments,
        #[command(flatten)]
        generation: GenerationArguments,
    },
    /// Score a classifier against a labelled file
    Evaluate {
        #[command(flatten)]
        input: InputArguments,
        /// The column of true stances
        #[arg(long, value_name = "NAME")]
        label_column: Option<String>,
        #[command(flatten)]
        judge: JudgeArguments,
        /// The project that holds the classifier
        #[arg(long, value_name = "FILE")]
        project: Option<PathBuf>,
        /// Print JSON, with scores from 0 to 1
        #[arg(long)]
        json: bool,
    },
    /// List, fetch, add, verify and remove models
    #[command(subcommand)]
    Models(Models),
    /// List, export and import a project's trained classifiers
    #[command(subcommand)]
    Classifiers(Classifiers),
}

#[derive(Subcommand)]
pub enum Models {
    /// Show the catalog and what is installed
    List,
    /// Download catalog models. This is Edda's only use of the network
    Get {
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
    /// Add a GGUF file, a model folder or a folder of models, with no network
    Add {
        path: PathBuf,
        /// What to call it [default: its catalog name, or that of its file]
        #[arg(long)]
        name: Option<String>,
    },
    /// Check one installed model, or all, against its checksums
    Verify { name: Option<String> },
    /// Delete an installed model
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum Classifiers {
    /// Show what a project holds
    List {
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
    },
    /// Write a classifier to a file, which --model also takes
    Export {
        name: String,
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        #[arg(long, short, value_name = "OUT")]
        output: PathBuf,
    },
    /// Add an exported classifier to a project
    Import {
        file: PathBuf,
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        /// What to call it [default: the name of its file]
        #[arg(long)]
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct InputArguments {
    /// A CSV, TSV, Excel, ODS, JSON, JSONL or text file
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
    /// The sheet of a workbook [default: the one with the most text]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The row with the columns' names, or 0 if there is none [default: found]
    #[arg(long, value_name = "N")]
    header_row: Option<u32>,
}

impl InputArguments {
    pub fn to_input(&self, label: Option<String>) -> Input {
        Input {
            path: self.file.clone(),
            layout: Layout { sheet: self.sheet.clone(), header_row: self.header_row },
            columns: NamedColumns {
                text: self.text_column.clone(),
                target: self.target_column.clone(),
                context: self.context_column.clone(),
                label,
            },
            targets: self.target.clone(),
            context: self.context.clone(),
        }
    }
}

#[derive(Args)]
pub struct LlmArguments {
    /// The LLM, among the models
    #[arg(long, value_name = "NAME", default_value_t = Choice::default().llm)]
    llm: String,
    /// compact, paper, or a folder of your own prompts
    #[arg(long, value_name = "SET", default_value = "compact")]
    prompts: String,
}

impl LlmArguments {
    pub fn to_choice(&self, classifier: &str) -> Result<Choice> {
        Ok(Choice {
            classifier: classifier.into(),
            llm: self.llm.clone(),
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
    #[command(flatten)]
    precision: PrecisionArgument,
}

impl RecipeArguments {
    pub fn to_recipe(&self, seed: u32) -> Recipe {
        let Self { epochs, all_weights, attention_only, learning_rate, precision: PrecisionArgument { precision } } = *self;
        Recipe { epochs, seed, all_weights, attention_only, learning_rate, precision, ..Recipe::default() }
    }
}

fn rate(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|rate| *rate > 0.0 && *rate < 1.0).ok_or("it must be a number between 0 and 1")
}

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let pick =
        move |name: String| choices.iter().find(|(known, _)| *known == name).map(|(_, value)| *value).ok_or("unknown");
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(pick)
}
