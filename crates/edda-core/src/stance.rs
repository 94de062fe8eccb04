use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{Display, EnumString, FromRepr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, Type, Display, EnumString, FromRepr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Stance {
    Favor,
    Against,
    Neutral,
}

impl Stance {
    /// In the order of every array that is indexed by stance.
    pub const ALL: [Self; 3] = [Self::Favor, Self::Against, Self::Neutral];

    /// The stance with the highest score. A tie goes to neutral.
    pub fn highest(scores: [f32; 3]) -> Self {
        let best = Self::ALL.into_iter().max_by(|a, b| scores[*a as usize].total_cmp(&scores[*b as usize]));
        best.unwrap_or(Self::Neutral)
    }
}

/// What a person says of a text. A neutral text either takes no side or is about something else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, Type, Display, FromRepr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Label {
    Favor,
    Against,
    Neutral,
    Unrelated,
}

impl Label {
    /// Reads the usual spellings. Numbers are left out: data sets disagree on what 0 and 1 mean.
    pub fn parse(spelling: &str) -> Option<Self> {
        Some(match crate::words::split(spelling).join(" ").as_str() {
            "favor" | "favour" | "in favor" | "in favour" | "for" | "pro" | "support" | "supports" | "supportive"
            | "agree" | "agrees" => Self::Favor,
            "against" | "con" | "contra" | "anti" | "oppose" | "opposes" | "opposed" | "object" | "disagree"
            | "disagrees" => Self::Against,
            "neutral" | "none" | "neither" | "no stance" | "no side" => Self::Neutral,
            "unrelated" | "off topic" | "irrelevant" => Self::Unrelated,
            _ => return None,
        })
    }

    pub fn stance(self) -> Stance {
        match self {
            Self::Favor => Stance::Favor,
            Self::Against => Stance::Against,
            Self::Neutral | Self::Unrelated => Stance::Neutral,
        }
    }
}

impl From<Stance> for Label {
    fn from(stance: Stance) -> Self {
        match stance {
            Stance::Favor => Self::Favor,
            Stance::Against => Self::Against,
            Stance::Neutral => Self::Neutral,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
pub struct Probabilities {
    pub favor: f32,
    pub against: f32,
    pub neutral: f32,
    /// That the text is about the target at all. The LLM alone does not say.
    pub addressed: Option<f32>,
}

impl Probabilities {
    /// Scales three non-negative scores so that they sum to one.
    pub fn normalised(scores: [f32; 3], addressed: Option<f32>) -> Self {
        let total: f32 = scores.iter().sum();
        let [favor, against, neutral] = scores.map(|score| score / total);
        Self { favor, against, neutral, addressed }
    }

    pub fn certain(of: Stance) -> Self {
        Self::normalised(Stance::ALL.map(|stance| f32::from(stance == of)), None)
    }

    pub fn to_array(self) -> [f32; 3] {
        [self.favor, self.against, self.neutral]
    }

    pub fn of(self, stance: Stance) -> f32 {
        self.to_array()[stance as usize]
    }

    pub fn stance(self) -> Stance {
        Stance::highest(self.to_array())
    }

    /// The probability of the most likely stance.
    pub fn confidence(self) -> f32 {
        self.of(self.stance())
    }

    pub fn log_odds(self, stance: Stance) -> f32 {
        let p = self.of(stance).clamp(1e-6, 1.0 - 1e-6);
        (p / (1.0 - p)).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_read_in_any_usual_spelling_but_numbers_are_not_guessed() {
        assert_eq!(Label::parse(" In Favour "), Some(Label::Favor));
        assert_eq!(Label::parse("CON"), Some(Label::Against));
        assert_eq!(Label::parse("NONE"), Some(Label::Neutral));
        assert_eq!(Label::parse("off-topic"), Some(Label::Unrelated));
        assert_eq!(Label::parse("1"), None);
    }
}
