//! Dates as exports spell them.

use chrono::{Datelike, NaiveDate};

const UNAMBIGUOUS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%b-%Y", "%a, %d %b %Y"];
const DAY_FIRST: [&str; 2] = ["%d/%m/%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 2] = ["%m/%d/%Y", "%m-%d-%Y"];

/// The date that a cell starts with, as `YYYY-MM-DD`. Any time after it is ignored.
pub fn parse(cell: &str, day_first: bool) -> Option<String> {
    let cell = cell.trim();
    let formats = UNAMBIGUOUS.iter().chain(if day_first { &DAY_FIRST } else { &MONTH_FIRST });
    let mut readings = formats.filter_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
        // A year of two digits can only come last.
        let date = if date.year() < 100 && format.ends_with('Y') { date.with_year(date.year() + 2000)? } else { date };
        (date.year() >= 1900 && (rest.is_empty() || rest.starts_with([' ', 'T', ',']) && rest.len() < 30))
            .then_some(date)
    });
    let twitter = || NaiveDate::parse_from_str(cell, "%a %b %d %H:%M:%S %z %Y").ok();
    readings.next().or_else(twitter).map(|date| date.to_string())
}

pub fn is_date(cell: &str) -> bool {
    parse(cell, true).or_else(|| parse(cell, false)).is_some()
}

/// What a column's cells reveal of whether the day or the month comes first.
#[derive(Default)]
pub struct Order {
    day_first: bool,
    month_first: bool,
    matters: bool,
}

impl Order {
    pub fn observe(&mut self, cell: &str) {
        match (parse(cell, true), parse(cell, false)) {
            (Some(_), None) => self.day_first = true,
            (None, Some(_)) => self.month_first = true,
            (one, other) => self.matters |= one != other,
        }
    }

    /// `None` if the order matters and the cells do not settle it.
    pub fn day_first(&self) -> Option<bool> {
        (self.day_first != self.month_first || !self.matters && !self.day_first).then_some(self.day_first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_give_the_same_date() {
        for cell in [
            "2026-05-03T09:00:00Z",
            "3.5.2026",
            "3 May 2026",
            "May 3, 2026",
            "03/05/26 9:00",
            "Sun May 03 09:00:00 +0000 2026",
        ] {
            assert_eq!(parse(cell, true).as_deref(), Some("2026-05-03"), "{cell}");
        }
        assert!(!is_date("1,5") && !is_date("01060"));
    }

    #[test]
    fn the_order_is_known_only_when_a_cell_shows_it() {
        let mut order = Order::default();
        order.observe("05/01/2026");
        assert_eq!(order.day_first(), None);
        order.observe("05/13/2026");
        assert_eq!(order.day_first(), Some(false));
    }
}
