//! Results go to standard output, and summaries to standard error.

use std::io::Write;

use edda_app::store::ClassifierInfo;
use edda_app::{Analysis, Evaluation, GenerationSummary, ModelInfo, TrainSummary};
use edda_core::Stance;

/// Unlike `print!`, does not panic when the reader has gone.
pub fn out(text: &str) {
    std::io::stdout().write_all(text.as_bytes()).ok();
}

pub fn analysis(analysis: &Analysis) {
    let [favor, against, neutral] = analysis.stances;
    eprintln!("{favor} favor, {against} against, {neutral} neutral: the model's own counts, not checked by a person.");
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
    text += "\ntrue \\ predicted   favor against neutral\n";
    for (stance, [favor, against, neutral]) in Stance::ALL.iter().zip(scores.confusion) {
        text += &format!("{stance:<16}{favor:>8}{against:>8}{neutral:>8}\n");
    }
    if unlabelled + without_stance > 0 {
        text += &format!("\nLeft out: {unlabelled} rows without a label, and {without_stance} that got no stance.\n");
    }
    text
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
        format!("{:<20} {} UTC  {how}\n", classifier.name, classifier.added_at)
    };
    classifiers.iter().map(line).collect()
}
