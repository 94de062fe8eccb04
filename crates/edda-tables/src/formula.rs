//! A spreadsheet runs a CSV cell that starts like a formula. An apostrophe in front keeps it text.

use std::borrow::Cow;

/// Apostrophes already there are looked past, so that every cell comes back exactly as it was.
fn looks_like_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'');
    let is_number = || cell.replace(',', ".").trim_end_matches('%').parse::<f64>().is_ok_and(f64::is_finite);
    cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']) && !is_number()
}

pub fn guard(cell: &str) -> Cow<'_, str> {
    if looks_like_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell)
}
