//! Temperature scaling, so that a verdict given with 80% is right four times in five.

use edda_core::{Probabilities, Result, Stance};

use crate::checkpoint::Checkpoint;

/// On fewer dev rows, the fit is noisier than what it corrects.
const FEWEST_ROWS: usize = 300;

/// Scales the output layer by the factor under which the true stances are likeliest.
pub fn calibrate(checkpoint: &mut Checkpoint, outcomes: &[(Stance, Probabilities)]) -> Result<()> {
    let factor = if outcomes.len() < FEWEST_ROWS { return Ok(()) } else { best_factor(outcomes) };
    for (_, tensor) in
        checkpoint.tensors.iter_mut().filter(|(name, _)| ["ren.output", "ren.bias"].contains(&name.as_str()))
    {
        *tensor = (&*tensor * factor)?;
    }
    Ok(())
}

fn best_factor(outcomes: &[(Stance, Probabilities)]) -> f64 {
    let surprise = |factor: f64| {
        let of_row = |(truth, p): &(Stance, Probabilities)| {
            let unrelated = 1.0 - p.addressed.unwrap_or(1.0);
            let [favor, against, no_side, unrelated] =
                [p.favor, p.against, p.neutral - unrelated, unrelated].map(|p| f64::from(p).max(1e-9).powf(factor));
            let stances = [favor, against, no_side + unrelated];
            (stances.iter().sum::<f64>() / stances[*truth as usize]).ln()
        };
        outcomes.iter().map(of_row).sum::<f64>()
    };
    let factors = (25..=100).map(|step| f64::from(step) / 50.0);
    factors.min_by(|a, b| surprise(*a).total_cmp(&surprise(*b))).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_that_is_too_sure_is_cooled_until_it_is_as_sure_as_it_is_right() {
        // It says 16 to 1, and is right 4 to 1.
        let said = Probabilities::normalised([16.0, 1.0, 0.0], Some(1.0));
        let truths = [Stance::Favor, Stance::Favor, Stance::Favor, Stance::Favor, Stance::Against];
        assert_eq!(best_factor(&truths.map(|truth| (truth, said))), 0.5);
    }
}
