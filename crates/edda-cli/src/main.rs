//! The `edda` command. It turns arguments into a request to `edda-app`, and prints the answer.

mod arguments;
mod experiment;
mod options;
mod print;
mod shares;
mod terminal;

use std::process::ExitCode;

use arguments::{Arguments, Classifiers, Command, Models};
use clap::{CommandFactory, Parser};
use edda_app::totals::Question;
use edda_app::{Analyze, Augment, Edda, Evaluate, NamedColumns, Report, Sample, Train, workbench};
use edda_core::{Error, Result, fixable};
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
        Command::Train {
            input,
            label_column,
            project,
            name,
            dev,
            base,
            augment,
            generated,
            rationales,
            recipe,
            generation,
        } => {
            let request = Train {
                input: input.to_input(label_column.clone()),
                dev: dev.clone(),
                generated: generated.clone(),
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
            print::answer(*json, &evaluation, print::evaluation)?;
        }
        Command::Experiment(arguments) => experiment::perform(edda, arguments, terminal)?,
        Command::Sample { file, from: Some(labelled), reading, .. } => {
            let named = NamedColumns { spellings: reading.labels.clone(), ..NamedColumns::default() };
            eprintln!("Took {} labels.", edda.label_sample(file, labelled, &named)?);
        }
        Command::Sample { file, size, seed, reading, output, .. } => {
            let request = Sample {
                path: file.clone(),
                layout: reading.to_layout(),
                size: size.unwrap_or(0),
                seed: *seed,
                output: output.clone(),
            };
            print::sampled(&terminal.watch(|progress| edda.sample(&request, progress))?);
        }
        Command::Shares(arguments) => {
            shares::print(&terminal.watch(|progress| edda.ledger(&arguments.to_request(), progress))?, arguments)?
        }
        Command::Agreement { file, columns, reading, json } => {
            let agreement = edda.agreement(file, &reading.to_layout(), [&columns[0], &columns[1]], &reading.labels)?;
            print::answer(*json, &agreement, |agreement| shares::agreement(agreement, "first \\ second"))?;
        }
        Command::Report { project, quotes, no_reasons, counting, model, llm, output } => {
            let project = edda.project(project)?;
            let own = workbench::choice_of(&project)?;
            let mut choice = llm.to_choice(model.as_ref().unwrap_or(&own.classifier))?;
            choice.prompts = own.prompts.into_iter().chain(choice.prompts).collect();
            let question = Question {
                denominator: counting.to_denominator(),
                count: counting.to_counting().in_project(&project)?,
            };
            let report = Report { question, reasons: !no_reasons, quotes: *quotes };
            terminal.watch(|progress| edda.report(&project, &choice, report, output, progress))?;
        }
        Command::Import { input, label_column, project } => {
            let imported =
                terminal.watch(|progress| edda.import(&input.to_input(label_column.clone()), project, progress))?;
            eprintln!("Added {} rows. {} were in the project already.", imported.added, imported.known);
        }
        Command::Delete { project, column, values } => {
            print::deleted(&edda.delete(project, column.as_deref(), values)?)
        }
        Command::Passphrase { project, remove } => {
            let new = std::env::var_os("EDDA_NEW_PASSPHRASE").filter(|_| !remove).unwrap_or_default();
            if new.is_empty() && !remove {
                return Err(fixable!(
                    "Give the new passphrase in EDDA_NEW_PASSPHRASE, or decrypt the project with --remove."
                ));
            }
            edda.project(project)?.change_passphrase(&new.to_string_lossy().into_owned().into())?;
        }
        Command::Doctor { model, llm } => {
            let choice = llm.to_choice(model)?;
            let outcomes = terminal.watch(|progress| Ok(edda.self_test(&choice, progress)))?;
            print::out(&print::computer(edda, &edda.device()?));
            print::out(&print::self_test(&outcomes));
            if outcomes.iter().any(|(_, outcome)| !matches!(outcome, Ok(()) | Err(Error::MissingModel(_)))) {
                return Err(fixable!("The self-test failed."));
            }
        }
        Command::Models(Models::Bundle { names, output }) => {
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            eprintln!(
                "Bundled {}.",
                terminal.watch(|progress| edda.bundle_models(&names, output, progress))?.join(", ")
            );
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "edda", &mut script);
            print::out(&String::from_utf8_lossy(&script));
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
            print::out(&print::classifiers(&edda.project(project)?.classifiers()?))
        }
        Command::Classifiers(Classifiers::Export { name, project, output }) => {
            edda.export_classifier(&edda.project(project)?, name, output)?
        }
        Command::Classifiers(Classifiers::Remove { name, project }) => {
            edda.remove_classifier(&edda.project(project)?, name)?
        }
        Command::Classifiers(Classifiers::Import { file, project, name }) => {
            eprintln!(
                "Added {}.",
                edda.import_classifier(|| edda.open_or_create_project(project), file, name.as_deref())?
            );
        }
    }
    Ok(())
}
