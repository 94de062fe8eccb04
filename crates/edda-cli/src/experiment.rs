//! `edda experiment`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use edda_app::{Edda, Experiment, Task};
use edda_core::Result;
use indicatif::HumanDuration;

use crate::print;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct ExperimentArguments {
    /// A .toml file, such as experiments/sample.toml
    recipe: PathBuf,
    /// The folder of the files that the recipe names [default: the recipe's own]
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// The folder for tables and plots [default: results/NAME, after the recipe]
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Keeps generated rows, rationales and finished runs. Recipes can share one [default: experiment.edda in the output folder]
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    /// Print the runs and an estimate of their time, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Use a dozen rows, one epoch and two seeds, to see that the recipe works
    #[arg(long)]
    toy: bool,
    /// An encoder to use in place of every backbone
    #[arg(long, value_name = "MODEL")]
    base: Option<String>,
    /// An LLM to use in place of every other
    #[arg(long, value_name = "NAME")]
    llm: Option<String>,
    /// Send the LLM's work, texts included, to your own llama-server or vLLM. Repeat it for replicas
    #[arg(long, value_name = "URL")]
    llm_server: Vec<String>,
}

pub fn perform(edda: &Edda, arguments: &ExperimentArguments, terminal: &Terminal) -> Result<()> {
    let usual = PathBuf::from("results").join(arguments.recipe.file_stem().unwrap_or_default());
    let output = arguments.output.clone().unwrap_or(usual);
    let request = Experiment {
        recipe: arguments.recipe.clone(),
        data: arguments.data.clone(),
        project: arguments.project.clone().unwrap_or(output.join("experiment.edda")),
        output,
        base: arguments.base.clone(),
        llm: arguments.llm.clone(),
        servers: arguments.llm_server.clone(),
        toy: arguments.toy,
    };
    if arguments.dry_run {
        print::out(&plan(&terminal.watch(|progress| edda.plan_experiment(&request, progress))?));
    } else {
        print::out(&terminal.watch(|progress| edda.experiment(&request, progress))?);
        eprintln!("The tables and plots are in {}.", request.output.display());
    }
    Ok(())
}

fn plan(tasks: &[Task]) -> String {
    let time = |seconds: f64| match seconds {
        ..5400.0 => HumanDuration(Duration::from_secs_f64(seconds)).to_string(),
        _ => format!("{:.1} hours", seconds / 3600.0),
    };
    let width = tasks.iter().map(|task| task.name.chars().count()).max().unwrap_or(0);
    let lines =
        tasks.iter().map(|task| format!("{:width$}  {}\n", task.name, task.seconds.map_or("done".into(), time)));
    format!(
        "{}\nAbout {} in all, on this many cores with the compact LLM and no GPU. It is less if the project holds some of the LLM's work.\n",
        lines.collect::<String>(),
        time(tasks.iter().filter_map(|task| task.seconds).fold(0.0, |sum, seconds| sum + seconds))
    )
}
