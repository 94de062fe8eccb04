use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::Stance;

/// The paper's if-then expression.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Rule {
    pub reason: String,
    pub stance: Stance,
}

impl Rule {
    pub const OPENING: &str = "If (";
    /// What stands between the reason and the stance.
    pub const HINGE: &str = ") then (attitude is";
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{} {})", Self::OPENING, self.reason, Self::HINGE, self.stance)
    }
}

/// A rule written without sight of any label. REN reads no other kind, which would leak the label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blind(pub Rule);
