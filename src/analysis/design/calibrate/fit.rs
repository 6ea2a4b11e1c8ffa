//! Least squares in millimetres.
//!
//! A sensor switches on a contour of the magnet's field. A row's residual is its distance from that
//! contour: the field's excess over the threshold, divided by the field's slope. For a given gap the
//! best threshold is then a weighted mean, which leaves only the gap to search for.
//!
//! Numbers here are in millimetres and millitesla.

use super::sheet::Row;
use crate::{analysis::design::search::boundary, chess::Square, physics::Magnet, units::Length};
use std::collections::BTreeMap;

const LARGEST_GAP: f64 = 50.0;
const LEAST_THRESHOLD: f64 = 0.01;
/// However well the rows agree, they were measured with paper that is this thick.
const LEAST_NOISE: f64 = 0.1;

/// Whose threshold a row measures: one square's or every square's, and operate (true) or release.
pub type Owner = (Option<Square>, bool);

/// Rows, and how thresholds are shared among them.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub magnet: Magnet,
    pub rows: &'a [Row],
    pub per_square: bool,
}

/// The best thresholds for one gap.
pub struct Fit {
    pub gap: f64,
    pub thresholds: BTreeMap<Owner, f64>,
    /// Positive where the sensor switched with the piece farther away than the fit says.
    pub residuals: Vec<f64>,
}

/// The field where a row was measured, and how steeply it changes there.
#[derive(Clone, Copy)]
struct Sample {
    field: f64,
    slope: f64,
}

impl Fit {
    pub fn squares(&self) -> f64 {
        self.residuals.iter().map(|residual| residual * residual).sum()
    }

    /// The variance of one measurement.
    fn variance(&self) -> f64 {
        let spare_rows = self.residuals.len().saturating_sub(self.thresholds.len() + 1).max(1);
        (self.squares() / spare_rows as f64).max(LEAST_NOISE * LEAST_NOISE)
    }

    /// Whether its extra thresholds explain more than they would of mere noise.
    pub fn beats(&self, simpler: &Self) -> bool {
        let extra = self.thresholds.len() - simpler.thresholds.len();
        extra > 0 && simpler.squares() - self.squares() > (2 * extra + 6) as f64 * self.variance()
    }
}

impl Model<'_> {
    pub fn at(&self, gap: f64) -> Fit {
        self.fit(gap, weighted_mean)
    }

    pub fn best(&self) -> Fit {
        self.at(least(|gap| self.at(gap).squares()))
    }

    /// The gaps that fit within two standard errors of the best.
    pub fn plausible_gaps(&self, best: &Fit) -> [f64; 2] {
        let allowed = best.squares() + 4.0 * best.variance();
        [0.0, LARGEST_GAP].map(|end| boundary(best.gap, end, 50, |gap| self.at(gap).squares() <= allowed))
    }

    /// Two standard errors of the mean of the rows that switch on, or off.
    pub fn uncertainty(&self, best: &Fit, on: bool) -> f64 {
        2.0 * libm::sqrt(best.variance() / self.rows.iter().filter(|row| row.on == on).count().max(1) as f64)
    }

    /// How far a row is from a fit that it may have had no part in.
    pub fn residual(&self, fit: &Fit, row: &Row) -> Option<f64> {
        Some(self.sample(fit.gap, row).residual(*fit.thresholds.get(&self.owner(row))?))
    }

    /// Which rows are slips of the pen: far from a fit that a few bad rows cannot drag towards them.
    pub fn outliers(&self) -> Vec<bool> {
        let misses = |gap| self.fit(gap, median_field).residuals.into_iter().map(f64::abs);
        let misses: Vec<f64> = misses(least(|gap| misses(gap).map(libm::log1p).sum())).collect();
        // It takes two rows to outvote a third.
        let company = |row| self.rows.iter().filter(|other| self.owner(other) == self.owner(row)).count();
        let judged: Vec<bool> = self.rows.iter().map(|row| company(row) >= 3).collect();
        let usual = misses.iter().zip(&judged).filter(|(miss, judged)| **judged && **miss > 0.0);
        let allowed = median(usual.map(|(miss, _)| *miss)).map_or(0.0, |usual| 7.0 * usual).max(1.0);
        misses.iter().zip(judged).map(|(&miss, judged)| judged && miss > allowed).collect()
    }

    fn fit(&self, gap: f64, estimate: fn(&[Sample]) -> f64) -> Fit {
        let samples: Vec<_> = self.rows.iter().map(|row| (self.owner(row), self.sample(gap, row))).collect();
        let mut groups = BTreeMap::<Owner, Vec<Sample>>::new();
        samples.iter().for_each(|&(owner, sample)| groups.entry(owner).or_default().push(sample));
        let thresholds: BTreeMap<_, _> =
            groups.into_iter().map(|(owner, group)| (owner, estimate(&group).max(LEAST_THRESHOLD))).collect();
        let residuals = samples.iter().map(|(owner, sample)| sample.residual(thresholds[owner])).collect();
        Fit { gap, thresholds, residuals }
    }

    fn owner(&self, row: &Row) -> Owner {
        (self.per_square.then_some(row.square), row.on)
    }

    fn sample(&self, gap: f64, row: &Row) -> Sample {
        const NUDGE: Length = Length::mm(1e-3);
        let depth = Length::mm(gap) + row.height;
        let [field, below, beside] =
            [(depth, row.offset), (depth + NUDGE, row.offset), (depth, row.offset + NUDGE)]
                .map(|(depth, offset)| self.magnet.axial(depth, offset).as_mt());
        Sample { field, slope: (libm::hypot(below - field, beside - field) / NUDGE.as_mm()).max(1e-12) }
    }
}

impl Sample {
    fn residual(self, threshold: f64) -> f64 {
        (threshold - self.field) / self.slope
    }
}

fn weighted_mean(samples: &[Sample]) -> f64 {
    let weight = |sample: &Sample| 1.0 / (sample.slope * sample.slope);
    samples.iter().map(|sample| sample.field * weight(sample)).sum::<f64>()
        / samples.iter().map(weight).sum::<f64>()
}

fn median_field(samples: &[Sample]) -> f64 {
    median(samples.iter().map(|sample| sample.field)).unwrap_or_default()
}

pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(f64::midpoint(*values.get(values.len() / 2)?, values[(values.len() - 1) / 2]))
}

/// The gap that costs least, on ever finer grids.
fn least(cost: impl Fn(f64) -> f64) -> f64 {
    [(0.5, 50), (0.05, 10), (0.005, 10)].into_iter().fold(LARGEST_GAP / 2.0, |middle, (step, each_way)| {
        let gaps =
            (-each_way..=each_way).map(|index| (middle + step * f64::from(index)).clamp(0.0, LARGEST_GAP));
        gaps.map(|gap| (gap, cost(gap))).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(middle, |best| best.0)
    })
}
