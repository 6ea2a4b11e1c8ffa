//! Grades of sintered neodymium.

use crate::units::Flux;

/// A grade, with the remanence that makers promise for it at [`Grade::RATED_CELSIUS`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grade {
    pub name: &'static str,
    pub min: Flux,
    pub typical: Flux,
    pub max: Flux,
}

const fn grade(name: &'static str, [min, typical, max]: [f64; 3]) -> Grade {
    Grade { name, min: Flux::mt(min), typical: Flux::mt(typical), max: Flux::mt(max) }
}

impl Grade {
    pub const N35: Self = grade("N35", [1170.0, 1200.0, 1220.0]);

    /// Makers give only the ends of a range, so the typical value is its middle, to 10 mT.
    pub const ALL: [Self; 8] = [
        Self::N35,
        grade("N38", [1220.0, 1240.0, 1250.0]),
        grade("N40", [1250.0, 1270.0, 1280.0]),
        grade("N42", [1280.0, 1300.0, 1320.0]),
        grade("N45", [1320.0, 1350.0, 1380.0]),
        grade("N48", [1380.0, 1400.0, 1420.0]),
        grade("N50", [1400.0, 1430.0, 1450.0]),
        grade("N52", [1430.0, 1460.0, 1480.0]),
    ];

    pub const RATED_CELSIUS: f64 = 20.0;
    /// The fraction by which remanence changes for each degree of warming.
    pub const TEMPERATURE_COEFFICIENT: f64 = -0.0012;

    /// The strength at a temperature, as a fraction of the rated strength.
    pub fn strength_at(celsius: f64) -> f64 {
        1.0 + Self::TEMPERATURE_COEFFICIENT * (celsius - Self::RATED_CELSIUS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thirty_degrees_of_warming_cost_3_6_percent() {
        assert!((Grade::strength_at(50.0) - 0.964).abs() < 1e-12);
    }
}
