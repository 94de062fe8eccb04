//! The commands.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, value_parser};
use edda_app::totals::{Period, Shares};
use edda_app::{NamedColumns, STARTER};

use crate::experiment::ExperimentArguments;
use crate::options::*;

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
    /// Give each text a stance toward each target. With - for FILE, from JSONL on standard input to standard output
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
        /// Also learn from the rows in this file, which augment or another method wrote
        #[arg(long, value_name = "FILE")]
        generated: Option<PathBuf>,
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
    /// Run a grid of trainings from a recipe, and write tables and plots
    Experiment(ExperimentArguments),
    /// Draw a random sample to label, without the model's answers
    Sample {
        /// The output of analyze, or a project
        file: PathBuf,
        /// How many rows to draw
        #[arg(long, value_name = "N", required_unless_present = "from", value_parser = value_parser!(u32).range(1..))]
        size: Option<u32>,
        /// Take the labels of this sample back into the project
        #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "output"])]
        from: Option<PathBuf>,
        /// Seeds the draw from a file
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u32,
        #[command(flatten)]
        reading: ReadingArguments,
        /// A .csv, .tsv, .xlsx or .jsonl file. An earlier sample there is added to [default: CSV on standard output]
        #[arg(long, short, value_name = "OUT")]
        output: Option<PathBuf>,
    },
    /// Give shares with 95% intervals, corrected by a labelled random sample
    Shares(SharesArguments),
    /// Measure how well two columns of labels agree
    Agreement {
        file: PathBuf,
        /// Two people's labels, or true_stance and predicted_stance
        #[arg(long, required = true, num_args = 2, value_name = "NAME", action = clap::ArgAction::Set)]
        columns: Vec<String>,
        #[command(flatten)]
        reading: ReadingArguments,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a project's shares, main reasons and methods as one HTML file
    Report {
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        /// Quote passages from people's texts under each reason
        #[arg(long, conflicts_with = "no_reasons")]
        quotes: bool,
        /// Leave out the main reasons, which take a few minutes for each target
        #[arg(long)]
        no_reasons: bool,
        #[command(flatten)]
        counting: CountingArguments,
        /// The classifier that finds the passages [default: the project's]
        #[arg(long, value_name = "NAME")]
        model: Option<String>,
        #[command(flatten)]
        llm: LlmArguments,
        /// An .html file
        #[arg(long, short, value_name = "OUT")]
        output: PathBuf,
    },
    /// Add a file's rows and labels to a project, without judging them
    Import {
        #[command(flatten)]
        input: InputArguments,
        /// The column of stances, if there is one
        #[arg(long, value_name = "NAME")]
        label_column: Option<String>,
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
    },
    /// Erase rows from a project, with what was generated from them
    Delete {
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        /// The column to look in, such as id [default: the numbers that the window and the report show]
        #[arg(long, value_name = "NAME")]
        column: Option<String>,
        /// The rows with these values there are erased
        #[arg(required = true, value_name = "VALUE")]
        values: Vec<String>,
    },
    /// Encrypt a project with EDDA_NEW_PASSPHRASE, or change to it from EDDA_PASSPHRASE
    Passphrase {
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
        /// Decrypt the project instead
        #[arg(long)]
        remove: bool,
    },
    /// Show this computer's devices and models, and test that each part works
    Doctor {
        /// The classifier to test
        #[arg(long, value_name = "NAME", default_value = STARTER)]
        model: String,
        #[command(flatten)]
        llm: LlmArguments,
    },
    /// Print a script that completes edda's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// List, fetch, add, verify and remove models
    #[command(subcommand)]
    Models(Models),
    /// List, export, import and remove a project's trained classifiers
    #[command(subcommand)]
    Classifiers(Classifiers),
}

#[derive(Subcommand)]
pub enum Models {
    /// Show the catalog and what is installed
    List,
    /// Download catalog models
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
    /// Copy installed models to a folder, for `models add` on a computer with no network
    Bundle {
        /// [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        #[arg(long, short, value_name = "FOLDER")]
        output: PathBuf,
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
    /// Delete a classifier from a project
    Remove {
        name: String,
        #[arg(long, value_name = "FILE")]
        project: PathBuf,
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
pub struct SharesArguments {
    /// The output of analyze, or a project
    file: PathBuf,
    /// The column of true stances, filled in for a random sample [default: true_stance]
    #[arg(long, value_name = "NAME")]
    truth_column: Option<String>,
    /// Take the true stances from this file, which sample wrote
    #[arg(long, value_name = "FILE")]
    sample: Option<PathBuf>,
    /// The column of survey weights
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// Give shares for each value of this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Give shares over time, by the dates that are found or that --by names
    #[arg(long, value_parser = one_of([("day", Period::Day), ("month", Period::Month)]))]
    period: Option<Period>,
    /// Give the first group's shares less the second's
    #[arg(long, num_args = 2, value_name = "GROUP", action = clap::ArgAction::Set)]
    pub difference: Option<Vec<String>>,
    #[command(flatten)]
    pub counting: CountingArguments,
    /// Say how many more labels bring every share within this margin
    #[arg(long, value_name = "SHARE", default_value_t = 0.05, value_parser = rate)]
    pub margin: f32,
    /// The column of targets [default: found by its name]
    #[arg(long, value_name = "NAME")]
    target_column: Option<String>,
    /// The column of texts, for --distinct [default: found by its name and contents]
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    #[command(flatten)]
    reading: ReadingArguments,
    /// Print JSON, with shares from 0 to 1
    #[arg(long)]
    pub json: bool,
}

impl SharesArguments {
    pub fn to_request(&self) -> Shares {
        Shares {
            path: self.file.clone(),
            layout: self.reading.to_layout(),
            columns: NamedColumns {
                text: self.text_column.clone(),
                target: self.target_column.clone(),
                context: None,
                label: self.truth_column.clone(),
                spellings: self.reading.labels.clone(),
            },
            sample: self.sample.clone(),
            weight: self.weight_column.clone(),
            by: self.by.clone(),
            period: self.period,
            day_first: self.reading.dates,
            counting: self.counting.to_counting(),
        }
    }
}
