//! Making a failing scenario short.
//!
//! Almost any scenario fails once the right step is gone: take out a lift, and the step that expects it
//! fails. So a shorter one counts only if it fails in the same way and also passes under a control.

use super::{Survey, Symptom, follows_wall_clock, games, read, run, tree, varied};
use crate::{
    input::{Error, yaml::Node},
    scenario::{Failure, Scenario, hands::Style, paths::relocate},
    simulation::Tolerances,
    units::Time,
};
use rayon::prelude::*;
use std::path::Path;

/// The simulated time that shrinking may spend: this much, or this many times the failure's own.
const LEAST_BUDGET: Time = Time::secs(3000);
const BUDGET_IN_FAILURES: u64 = 60;
/// What one candidate may spend on other seeds, and the bounds on their number.
const RESEEDING: Time = Time::secs(200);
const SEEDS: [u64; 2] = [4, 64];
/// What a run is charged for being set up.
const OVERHEAD: Time = Time::ms(100);
/// Groups of up to this many steps are tried at every place, since a move and its checks go together.
const LONGEST_GROUP: usize = 6;

/// The shortest failing scenario found.
pub struct Shrunk {
    node: Node,
    /// The tolerances that it still needs.
    pub needs: Vec<&'static str>,
    pub steps: usize,
    pub seed: u64,
    /// Why it could only be cut off after the failing step, if so.
    pub hindrance: Option<&'static str>,
}

/// Circumstances in which the whole scenario passes.
#[derive(Clone, Copy)]
enum Control {
    TypicalPartsAndTidyHands,
    Seed(u64),
    /// As the first, with the default board's magnets, stack, sensors, bus and supply too.
    SoundBoard,
}

struct Shrinker<'a> {
    best: Scenario,
    symptom: Symptom,
    control: Option<Control>,
    budget: Time,
    progress: &'a dyn Fn(usize),
}

/// Shrinks the run of `scenario` under `seed`, which failed in `survey`. `progress` hears how many steps are left.
pub fn shrink(
    scenario: &Scenario,
    seed: u64,
    survey: &Survey,
    progress: &dyn Fn(usize),
) -> Result<Shrunk, Error> {
    let best = read(&seeded(&tree::document(scenario), seed))?;
    if follows_wall_clock(scenario) {
        return Ok(Shrunk::of(
            &best,
            Some("A program takes part on the wall clock, so runs need not repeat"),
        ));
    }
    let first = run(&best, seed)?;
    if first.failure.is_none() && scenario.has_program() {
        return Ok(Shrunk::of(
            &best,
            Some("It passed when it was run again: the program does not repeat itself"),
        ));
    }
    let failure = first
        .failure
        .ok_or_else(|| Error::new(format!("seed {seed} failed once and then passed; has a file changed?")))?;
    let mut controls = [Control::TypicalPartsAndTidyHands]
        .into_iter()
        .chain(survey.first_pass.map(Control::Seed))
        .chain([Control::SoundBoard]);
    let best = read(&tree::with_steps(&best.node, best.steps.iter().take(first.begun).collect()))?;
    let mut shrinker = Shrinker {
        control: controls.find(|control| control.passes(&best).is_some()),
        symptom: Symptom::of(&failure),
        budget: LEAST_BUDGET.max(first.took * BUDGET_IN_FAILURES),
        best,
        progress,
    };
    if shrinker.control.is_none() && matches!(shrinker.symptom, Symptom::Unmet(_)) {
        return Ok(Shrunk::of(
            &shrinker.best,
            Some("It fails with typical parts and tidy hands too, so there is no telling which steps matter"),
        ));
    }
    shrinker.shrink();
    Ok(Shrunk::of(&shrinker.best, None))
}

fn seeded(scenario: &Node, seed: u64) -> Node {
    let mut seeded = scenario.clone();
    seeded.set("seed", tree::text(scenario, seed));
    seeded
}

impl Control {
    /// How long the scenario takes, if it passes.
    fn passes(self, scenario: &Scenario) -> Option<Time> {
        let mut scenario = scenario.clone();
        if let Self::Seed(seed) = self {
            scenario.setup.seed = seed;
        } else {
            (scenario.setup.tolerances, scenario.hands) = (Tolerances::default(), Style::Tidy);
        }
        if let Self::SoundBoard = self {
            scenario.board = scenario.board.with_usual_physics().ok()?;
        }
        run(&scenario, scenario.setup.seed)
            .ok()
            .filter(|trial| trial.failure.is_none())
            .map(|trial| trial.took)
    }
}

impl Shrinker<'_> {
    fn shrink(&mut self) {
        self.narrow_tolerances();
        let folded = self.best.clone();
        self.accept(&games::unfolded(&self.best), false);
        let unfolded = self.best.steps.len();
        self.end_game_early();
        self.cut_steps(false);
        // Hands draw their aim and timing move by move, so without one move the rest are made differently,
        // and it takes another seed to bring the failure back.
        if self.best.setup.tolerances.hands || self.best.hands != Style::Tidy {
            self.cut_steps(true);
        }
        self.narrow_tolerances();
        if self.best.steps.len() == unfolded && unfolded > folded.steps.len() {
            self.best = folded;
        }
    }

    fn narrow_tolerances(&mut self) {
        for name in varied(&self.best).into_iter().rev() {
            let others: Vec<_> = varied(&self.best).into_iter().filter(|other| *other != name).collect();
            let mut candidate = tree::document(&self.best);
            tree::set_tolerances(&mut candidate, &others);
            // The steps are the same, so the control has nothing to say, and the budget need not be asked.
            if let Ok(candidate) = read(&candidate)
                && fails(&candidate, candidate.setup.seed, &self.symptom).is_some()
            {
                self.best = candidate;
            }
        }
    }

    /// Whatever has the wrong game at the end lost track at some move: finds the first.
    fn end_game_early(&mut self) {
        let asks_for_the_game = self
            .best
            .steps
            .last()
            .is_some_and(|step| step.get("expect").is_some_and(|expect| expect.get("game").is_some()));
        let Some(control) = self.control.filter(|_| asks_for_the_game) else { return };
        let seed = self.best.setup.seed;
        let failure = |ending: &Node| -> Option<(Scenario, Box<Failure>)> {
            let scenario = read(ending).ok()?;
            let failure = run(&scenario, seed)
                .ok()?
                .failure
                .filter(|failure| failure.step + 1 == scenario.steps.len())?;
            Some((scenario, failure))
        };
        let endings = games::endings(&self.best);
        let first = endings.partition_point(|ending| failure(ending).is_none());
        if let Some((scenario, failure)) = endings.get(first).and_then(failure)
            && control.passes(&scenario).is_some()
        {
            (self.best, self.symptom) = (scenario, Symptom::of(&failure));
        }
    }

    fn cut_steps(&mut self, reseed: bool) {
        loop {
            let before = self.best.steps.len();
            games::late_starts(&self.best).iter().any(|candidate| self.accept(candidate, reseed));
            let halves = std::iter::successors(Some(self.best.steps.len() / 2), |size| Some(size / 2));
            for size in halves.take_while(|&size| size > LONGEST_GROUP).chain((1..=LONGEST_GROUP).rev()) {
                let mut from = 0;
                while from + size < self.best.steps.len() && self.budget > Time::ZERO {
                    let mut kept = self.best.steps.to_vec();
                    kept.drain(from..from + size);
                    if !self.accept(&tree::with_steps(&self.best.node, kept), reseed) {
                        from += if size > LONGEST_GROUP { size } else { 1 };
                    }
                }
            }
            if self.best.steps.len() == before {
                return;
            }
        }
    }

    /// Makes `candidate` the best so far, if it passes under the control and fails in the same way.
    fn accept(&mut self, candidate: &Node, reseed: bool) -> bool {
        (self.progress)(self.best.steps.len());
        let Some(scenario) = read(candidate).ok().filter(|_| self.budget > Time::ZERO) else { return false };
        let took = match self.control {
            Some(control) => control.passes(&scenario),
            None => Some(Time::secs(scenario.steps.len() as u64)),
        };
        let cost = took.unwrap_or(Time::secs(1)) + OVERHEAD;
        self.budget = self.budget - cost;
        if took.is_none() {
            return false;
        }
        let count = if reseed { (RESEEDING.as_ps() / cost.as_ps()).clamp(SEEDS[0], SEEDS[1]) } else { 1 };
        let (own, symptom) = (scenario.setup.seed, &self.symptom);
        let found = (0..count)
            .into_par_iter()
            .find_map_first(|index| Some((index, fails(&scenario, own.wrapping_add(index), symptom)?)));
        self.budget = self.budget - cost * found.map_or(count, |(index, _)| index + 1);
        let Some((index, begun)) = found else { return false };
        let steps = scenario.steps.iter().take(begun).collect();
        read(&tree::with_steps(&seeded(candidate, own.wrapping_add(index)), steps))
            .map(|best| self.best = best)
            .is_ok()
    }
}

/// How many steps began, if the run fails with this symptom.
fn fails(scenario: &Scenario, seed: u64, symptom: &Symptom) -> Option<usize> {
    let trial = run(scenario, seed).ok()?;
    (Symptom::of(&*trial.failure?) == *symptom).then_some(trial.begun)
}

impl Shrunk {
    fn of(scenario: &Scenario, hindrance: Option<&'static str>) -> Self {
        let node = tree::document(scenario);
        Self {
            node,
            needs: varied(scenario),
            steps: scenario.steps.len(),
            seed: scenario.setup.seed,
            hindrance,
        }
    }

    /// The text of a file at `path`.
    pub fn document(&self, path: &Path) -> String {
        let mut node = self.node.clone();
        relocate(&mut node, path);
        node.to_document()
    }
}

/// How the scenario file at `path` fails, if it does.
pub fn failure_of(path: &Path) -> Result<Option<Box<Failure>>, Error> {
    let scenario = Scenario::load(path)?;
    Ok(run(&scenario, scenario.setup.seed)?.failure)
}
