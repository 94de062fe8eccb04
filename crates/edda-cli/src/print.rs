//! Results go to standard output, and summaries to standard error.

use std::io::Write;

use edda_app::store::{ClassifierInfo, Deleted};
use edda_app::{Analysis, Device, Edda, Evaluation, GenerationSummary, ModelInfo, Sampled, TrainSummary};
use edda_core::{Error, Result, Stance};
use serde::Serialize;

/// Unlike `print!`, does not panic when the reader has gone.
pub fn out(text: &str) {
    std::io::stdout().write_all(text.as_bytes()).ok();
}

pub fn answer<T: Serialize + ?Sized>(json: bool, answer: &T, in_words: impl FnOnce(&T) -> String) -> Result<()> {
    out(&if json { serde_json::to_string_pretty(answer)? + "\n" } else { in_words(answer) });
    Ok(())
}

pub fn sampled(Sampled { drawn, labelled }: &Sampled) {
    eprintln!(
        "Drew {drawn} rows, of which {} need a label. Fill in true_stance from the top, with favor, against, neutral or unrelated.",
        drawn - labelled
    );
}

pub fn deleted(Deleted { records, generated, classifiers }: &Deleted) {
    eprintln!("Erased {records} rows, and {generated} generated rows that came from them.");
    if !classifiers.is_empty() {
        eprintln!(
            "These classifiers learned from them, and should be trained again and removed: {}.",
            classifiers.join(", ")
        );
    }
}

pub fn analysis(analysis: &Analysis) {
    let [favor, against, neutral] = analysis.stances;
    eprintln!("{favor} favor, {against} against, {neutral} neutral: the model's uncorrected count.");
    if analysis.without_stance > 0 {
        eprintln!("{} got no stance. The note column says why.", analysis.without_stance);
    }
}

pub fn generation(summary: &GenerationSummary) {
    let dropped: Vec<_> = summary.dropped.iter().map(|(why, count)| format!("{count} ({why})")).collect();
    eprintln!(
        "Kept {} generated rows. Dropped {}.",
        summary.kept,
        if dropped.is_empty() { "none".into() } else { dropped.join(", ") }
    );
    if summary.kept < summary.wanted {
        eprintln!(
            "That is {} short: too many of the LLM's texts were dropped. A larger LLM may do better.",
            summary.wanted - summary.kept
        );
    }
}

pub fn training(name: &str, summary: &TrainSummary) {
    summary.generation.iter().for_each(generation);
    let training = &summary.training;
    eprintln!("Trained \"{name}\" on {} labelled and {} generated rows.", training.labelled, training.generated);
    if let Some(dev) = &training.dev {
        eprintln!(
            "Kept epoch {}, with a macro F1 of {:.1} on {} dev rows.",
            training.epoch,
            100.0 * dev.macro_f1,
            dev.rows
        );
    }
}

pub fn evaluation(Evaluation { scores, unlabelled, without_stance }: &Evaluation) -> String {
    let mut text = String::from("          precision  recall      F1    rows\n");
    for (stance, score) in Stance::ALL.iter().zip([scores.favor, scores.against, scores.neutral]) {
        let [precision, recall, f1] = [score.precision, score.recall, score.f1].map(|share| 100.0 * share);
        text += &format!("{stance:<10}{precision:>9.1}{recall:>8.1}{f1:>8.1}{:>8}\n", score.support);
    }
    text += &format!("\nMacro F1 (the score for VAST)                    {:>5.1}\n", 100.0 * scores.macro_f1);
    text += &format!("F1 of favor and against (the score for SemEval)  {:>5.1}\n", 100.0 * scores.f1_favor_against);
    text += &format!("Accuracy                                         {:>5.1}\n", 100.0 * scores.accuracy);
    text += &format!("Calibration error                                {:>5.3}\n", scores.calibration_error);
    text += &confusion(&scores.confusion, "true \\ predicted");
    if unlabelled + without_stance > 0 {
        text += &format!("\nLeft out: {unlabelled} rows without a label, and {without_stance} that got no stance.\n");
    }
    text
}

pub fn confusion(matrix: &[[u32; 3]; 3], corner: &str) -> String {
    let line = |(stance, [favor, against, neutral]): (&Stance, &[u32; 3])| {
        format!("{stance:<16}{favor:>8}{against:>8}{neutral:>8}\n")
    };
    format!("\n{corner:<16}   favor against neutral\n{}", Stance::ALL.iter().zip(matrix).map(line).collect::<String>())
}

pub fn computer(edda: &Edda, Device { computer, gpu, reason, classifier }: &Device) -> String {
    let installed: Vec<_> =
        edda.models().into_iter().filter(|model| model.installed_mb.is_some()).map(|model| model.name).collect();
    let facts = [
        ("Edda", format!("{} on {} {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH)),
        ("Processor", format!("{} cores, with {}", computer.cores, edda_app::processor_features().join(", "))),
        ("Memory", format!("{} GB", computer.memory_gb)),
        (
            "GPU",
            format!("{}. {}", gpu.as_deref().unwrap_or("None"), reason.as_deref().unwrap_or_default()).trim().into(),
        ),
        ("Classifier on", classifier.clone()),
        ("Data folder", edda.home().display().to_string()),
        ("Models", if installed.is_empty() { "None".into() } else { installed.join(", ") }),
    ];
    facts.map(|(name, fact)| format!("{name:<20}{fact}\n")).concat() + "\n"
}

pub fn self_test(outcomes: &[(&str, Result<()>)]) -> String {
    let line = |(name, outcome): &(&str, Result<()>)| match outcome {
        Ok(()) => format!("{name:<20}Works\n"),
        Err(Error::MissingModel(model)) => {
            format!("{name:<20}Not tested. Fetch its model with `edda models get {model}`.\n")
        }
        Err(error) => format!("{name:<20}FAILED. {error}\n"),
    };
    outcomes.iter().map(line).collect()
}

pub fn models(models: &[ModelInfo]) -> String {
    let line = |model: &ModelInfo| {
        let state = match (model.installed_mb, model.download_mb) {
            (Some(size), _) => format!("installed, {size} MB"),
            (None, size) => format!("{} MB to fetch", size.unwrap_or(0)),
        };
        let recommended = if model.recommended { " Recommended for this computer." } else { "" };
        let untried = if model.measured || model.download_mb.is_none() { "" } else { " We have not run it." };
        format!("{:<17} {:<9} {state:<19} {}{recommended}{untried}\n", model.name, model.kind.noun(), model.about)
    };
    models.iter().map(line).collect()
}

pub fn classifiers(classifiers: &[ClassifierInfo]) -> String {
    let line = |classifier: &ClassifierInfo| {
        let how = classifier.training.as_ref().map_or("imported".into(), |training| {
            format!(
                "from {}, on {} labelled and {} generated rows",
                training.base, training.labelled, training.generated
            )
        });
        let mark =
            if classifier.needs_retraining { ". It learned from deleted rows, and needs retraining" } else { "" };
        format!("{:<20} {} UTC  {how}{mark}\n", classifier.name, classifier.added_at)
    };
    classifiers.iter().map(line).collect()
}
