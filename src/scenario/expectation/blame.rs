//! Which variables and LEDs of a failed expectation are traced back to the firmware's lines.

use super::{Expectation, Follower};
use crate::{
    scenario::{
        condition::Condition,
        writers::{self, LedWriters},
    },
    simulation::Simulation,
};

const MAX_CONDITIONS: usize = 4;

impl Expectation {
    /// For each condition at fault, the line that last wrote its variable, or the first of its wrong LEDs.
    pub fn last_writers(
        &self,
        simulation: &Simulation,
        follower: &Follower,
        leds: &LedWriters,
    ) -> Vec<String> {
        let at_fault = self
            .conditions
            .iter()
            .filter(|condition| self.holds(condition, simulation, follower) != self.wanted);
        let traced = at_fault.filter_map(|condition| match condition {
            Condition::Variable(name, ..) => {
                let (name, variable) =
                    self.variables.iter().find(|(known, _)| name.text().is_ok_and(|name| name == known))?;
                Some(vec![writers::of_variable(name, variable, simulation)?])
            }
            Condition::Led { places, shows, .. } => {
                Some(leds.describe(self.wrong_leds(places, *shows, simulation).next()?.0, simulation))
            }
            _ => None,
        });
        traced.take(MAX_CONDITIONS).flatten().collect()
    }
}
