//! The `edda` command. It turns arguments into a request to `edda-app`, and prints the answer.

mod arguments;
mod print;
mod terminal;

use std::process::ExitCode;

use arguments::{Arguments, Classifiers, Command, Models};
use clap::Parser;
use edda_app::{Analyze, Augment, Edda, Evaluate, Train};
use edda_core::{Error, Result};
use terminal::Terminal;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    edda_app::start();
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Cancelled) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if matches!(error, Error::Internal(_)) { 1 } else { 2 })
        }
    }
}

/// A command changes nothing until it has all its models, so it can simply run again after a download.
fn run(arguments: &Arguments) -> Result<()> {
    let (edda, terminal) = (Edda::new()?, Terminal::new());
    loop {
        match perform(&edda, &arguments.command, &terminal) {
            Err(Error::MissingModel(name)) if arguments.yes || terminal.may_fetch(&edda, &name) => {
                terminal.watch(|progress| edda.fetch_model(&name, progress))?;
            }
            outcome => return outcome,
        }
    }
}

fn perform(edda: &Edda, command: &Command, terminal: &Terminal) -> Result<()> {
    match command {
        Command::Analyze { input, judge, explain, project, output } => {
            let request = Analyze {
                input: input.to_input(None),
                choice: judge.to_choice()?,
                explain: *explain,
                project: project.clone(),
                output: output.clone(),
            };
            print::analysis(&terminal.watch(|progress| edda.analyze(&request, progress))?);
        }
        Command::Augment { input, label_column, project, count, model, generation, output } => {
            let request = Augment {
                input: input.to_input(label_column.clone()),
                choice: generation.llm.to_choice(model)?,
                generation: generation.to_generation(*count),
                project: project.clone(),
                output: output.clone(),
            };
            print::generation(&terminal.watch(|progress| edda.augment(&request, progress))?);
        }
        Command::Train { input, label_column, project, name, dev, base, augment, rationales, recipe, generation } => {
            let request = Train {
                input: input.to_input(label_column.clone()),
                dev: dev.clone(),
                project: project.clone(),
                name: name.clone(),
                choice: generation.llm.to_choice(base)?,
                generation: generation.to_generation(*augment),
                rationales: *rationales,
                recipe: recipe.to_recipe(generation.seed),
            };
            print::training(name, &terminal.watch(|progress| edda.train(&request, progress))?);
        }
        Command::Evaluate { input, label_column, judge, project, json } => {
            let request = Evaluate {
                input: input.to_input(label_column.clone()),
                choice: judge.to_choice()?,
                project: project.clone(),
            };
            let evaluation = terminal.watch(|progress| edda.evaluate(&request, progress))?;
            print::out(&if *json {
                serde_json::to_string_pretty(&evaluation)? + "\n"
            } else {
                print::evaluation(&evaluation)
            });
        }
        Command::Models(Models::List) => print::out(&print::models(&edda.models())),
        Command::Models(Models::Get { names }) => {
            for name in names {
                terminal.watch(|progress| edda.fetch_model(name, progress))?;
                eprintln!("{name} is installed.");
            }
        }
        Command::Models(Models::Add { path, name }) => {
            eprintln!(
                "Added {}.",
                terminal.watch(|progress| edda.add_models(path, name.as_deref(), progress))?.join(", ")
            );
        }
        Command::Models(Models::Verify { name }) => {
            let whole = terminal.watch(|progress| edda.verify_models(name.as_deref(), progress))?;
            eprintln!(
                "{}",
                if whole.is_empty() {
                    "No model is installed.".into()
                } else {
                    format!("Verified {}.", whole.join(", "))
                }
            );
        }
        Command::Models(Models::Remove { name }) => edda.remove_model(name)?,
        Command::Classifiers(Classifiers::List { project }) => {
            print::out(&print::classifiers(&edda.classifiers(project)?))
        }
        Command::Classifiers(Classifiers::Export { name, project, output }) => {
            edda.export_classifier(project, name, output)?
        }
        Command::Classifiers(Classifiers::Import { file, project, name }) => {
            eprintln!("Added {}.", edda.import_classifier(project, file, name.as_deref())?);
        }
    }
    Ok(())
}
