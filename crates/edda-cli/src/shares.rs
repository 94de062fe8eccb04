//! Shares and agreement, for reading at a terminal.

use edda_app::totals::{Difference, Ledger, Total, differences};
use edda_core::Result;
use edda_core::statistics::{Agreement, ByStance, Denominator, Estimate};

use crate::arguments::SharesArguments;
use crate::print;

/// Advice is given for this many targets.
const ADVISED: usize = 10;

pub fn print(ledger: &Ledger, arguments: &SharesArguments) -> Result<()> {
    let (request, of) = (arguments.to_request(), arguments.counting.to_denominator());
    let totals = ledger.totals((request.by.is_some() || request.period.is_some()).then_some(0), of);
    let basis = if of == Denominator::All { "all rows with a stance" } else { "the rows that address the target" };
    match &arguments.difference {
        Some(groups) => print::answer(arguments.json, &differences(&totals, [&groups[0], &groups[1]])?[..], |found| {
            gaps(found, basis)
        })?,
        None => print::answer(arguments.json, &totals[..], |totals| {
            let checked = ledger
                .agreement(None)
                .map(|found| format!("\nThe model against the sample\n{}", agreement(&found, "sample \\ model")));
            table(totals, basis) + &checked.unwrap_or_default()
        })?,
    }
    if totals.iter().any(|total| total.labelled == 0) {
        eprintln!(
            "A total with no labelled row is the model's uncorrected count. Draw rows to label with `edda sample`."
        );
    }
    for total in ledger.totals(None, of).iter().take(ADVISED) {
        if let more @ 1.. = total.more_labels_for(arguments.margin.into()) {
            eprintln!(
                "{}: a margin of {:.1} points needs about {more} more labels.",
                title(&total.target),
                100.0 * arguments.margin
            );
        }
    }
    Ok(())
}

/// A name from a file must not move the terminal's cursor.
fn title(name: &str) -> String {
    if name.is_empty() { "(blank)".into() } else { name.replace(char::is_control, " ") }
}

fn cells(shares: ByStance<Estimate>, is_corrected: bool) -> String {
    let cell = |Estimate { estimate, low, high }| {
        let range =
            if is_corrected { format!("({:.1} to {:.1})", 100.0 * low, 100.0 * high) } else { "(uncorrected)".into() };
        format!("{:>7.1} {range:<17}", 100.0 * estimate)
    };
    shares.to_array().map(cell).concat()
}

fn heading(width: usize) -> String {
    format!("{:width$}  {:<25}{:<25}{:<23}", "", "favor", "against", "neutral")
}

fn table(totals: &[Total], basis: &str) -> String {
    let name = |total: &Total| total.group.as_deref().map_or("all".into(), title);
    let width = totals.iter().map(|total| name(total).chars().count()).max().unwrap_or(0).min(40);
    let mut text = format!("Percentages of {basis}, with 95% intervals\n");
    for totals in totals.chunk_by(|a, b| a.target == b.target) {
        text += &format!("\n{}\n{}    rows labelled\n", title(&totals[0].target), heading(width));
        for total in totals {
            text += &format!(
                "{:width$}{}{:>8}{:>9}\n",
                name(total),
                cells(total.shares, total.labelled > 0),
                total.rows,
                total.labelled
            );
        }
    }
    text
}

fn gaps(found: &[Difference], basis: &str) -> String {
    let line = |Difference { target, groups: [first, second], difference }: &Difference| {
        format!(
            "\n{}: {first} less {second}\n{}\n{}\n",
            title(target),
            heading(0).trim_end(),
            cells(*difference, true).trim_end()
        )
    };
    format!("Percentage points of {basis}, with 95% intervals\n{}", found.iter().map(line).collect::<String>())
}

pub fn agreement(found: &Agreement, corner: &str) -> String {
    let figures = [
        ("Accuracy", found.accuracy),
        ("F1, favor", found.f1.favor),
        ("F1, against", found.f1.against),
        ("F1, neutral", found.f1.neutral),
        ("Cohen's kappa", found.kappa),
        ("Krippendorff's alpha", found.alpha),
    ];
    let line = |(name, figure): (&str, Option<Estimate>)| match figure {
        Some(Estimate { estimate, low, high }) => format!("{name:<22}{estimate:>5.2} ({low:.2} to {high:.2})\n"),
        None => format!("{name:<22} undefined\n"),
    };
    format!(
        "{:<22}{:>5}\n{}{}",
        "Rows",
        found.rows,
        figures.map(line).concat(),
        print::confusion(&found.confusion, corner)
    )
}
