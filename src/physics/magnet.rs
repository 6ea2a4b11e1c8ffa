//! The exact field of an axially magnetised cylinder, after Derby and Olbert.

use crate::units::{Flux, Length};
use libm::{cbrt, sqrt};
use std::f64::consts::PI;

/// A piece's magnets, as one upright cylinder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnet {
    pub diameter: Length,
    /// Of the whole stack.
    pub height: Length,
    /// Negative for a magnet that is upside down.
    pub remanence: Flux,
}

/// The flux density at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// Positive straight under the magnet. A Hall switch senses only this.
    pub axial: Flux,
    /// Positive away from the axis.
    pub radial: Flux,
}

/// One face of the cylinder, as seen from the point in question.
struct Face {
    /// Along the axis.
    depth: f64,
    /// To the far side of the rim.
    distance: f64,
    /// The complementary modulus of the elliptic integrals.
    modulus: f64,
}

/// The radial field is infinite on the rim itself, so a point there is taken to be just beside it.
const SMALLEST_MODULUS: f64 = 1e-9;

impl Magnet {
    /// The field `gap` below the lower face and `offset` from the axis.
    pub fn field(&self, gap: Length, offset: Length) -> Field {
        let radius = self.radius();
        let term = |face: Face| radius / face.distance * cel(face.modulus, 1.0, -1.0);
        let [far, near] = self.faces(gap, offset).map(term);
        Field { axial: self.axial(gap, offset), radial: self.remanence * ((far - near) / PI) }
    }

    /// The axial part of [`field`](Self::field), for half the work.
    pub fn axial(&self, gap: Length, offset: Length) -> Flux {
        let (radius, rho) = (self.radius(), offset.as_mm().abs());
        let gamma = (radius - rho) / (radius + rho);
        let term = |face: Face| {
            let integral = if rho == 0.0 {
                PI / 2.0
            } else if gamma == 0.0 {
                cel(face.modulus, 1.0, 1.0)
            } else {
                cel(face.modulus, gamma * gamma, gamma)
            };
            face.depth / face.distance * integral
        };
        let [far, near] = self.faces(gap, offset).map(term);
        self.remanence * (radius / (radius + rho) * (far - near) / PI)
    }

    /// Anywhere below the lower face and farther than this from its centre, the field is under `negligible`.
    pub fn reach(&self, negligible: Flux) -> Length {
        // No part of the magnet is nearer than the face's rim, and none gives more than a dipole end-on.
        let radius = self.radius();
        let volume = PI * radius * radius * self.height.as_mm();
        let strength = self.remanence.as_mt().abs() / negligible.as_mt();
        Length::mm(radius + cbrt(strength * volume / (2.0 * PI)))
    }

    /// The same magnet with `factor` times the remanence.
    pub fn scaled(self, factor: f64) -> Self {
        Self { remanence: self.remanence * factor, ..self }
    }

    fn radius(&self) -> f64 {
        self.diameter.as_mm() / 2.0
    }

    /// The upper face, then the lower.
    fn faces(&self, gap: Length, offset: Length) -> [Face; 2] {
        let (radius, rho) = (self.radius(), offset.as_mm().abs());
        [gap + self.height, gap].map(Length::as_mm).map(|depth| {
            let to_rim = |across: f64| sqrt(depth * depth + across * across);
            let distance = to_rim(radius + rho);
            Face { depth, distance, modulus: (to_rim(radius - rho) / distance).max(SMALLEST_MODULUS) }
        })
    }
}

/// Bulirsch's integral. It fails only at distances that overflow, where there is no field.
fn cel(modulus: f64, p: f64, s: f64) -> f64 {
    ellip::cel(modulus, p, 1.0, s).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAGNET: Magnet =
        Magnet { diameter: Length::mm(5.0), height: Length::mm(4.0), remanence: Flux::mt(1200.0) };

    fn field(gap: f64, offset: f64) -> [f64; 2] {
        let field = MAGNET.field(Length::mm(gap), Length::mm(offset));
        [field.axial.as_mt(), field.radial.as_mt()]
    }

    #[test]
    fn the_field_matches_magpylib_on_the_axis_off_it_and_in_the_negative_lobe() {
        let offsets = [0.0, 2.5, 5.0, 10.0, 25.0, 50.0];
        #[rustfmt::skip]
        let table = [
            (3.0, [104.1, 60.51, 11.29, -2.138, -0.4008, -0.05738], [0.0, 46.78, 32.06, 6.485, 0.2617, 0.01757]),
            (4.0, [63.89, 41.92, 12.55, -0.9545, -0.3696, -0.05625], [0.0, 26.90, 23.11, 6.293, 0.3011, 0.02085]),
            (5.0, [41.45, 29.78, 11.82, -0.0316, -0.3354, -0.05494], [0.0, 16.33, 16.52, 5.834, 0.3345, 0.02402]),
            (6.0, [28.24, 21.70, 10.41, 0.6332, -0.2993, -0.05346], [0.0, 10.38, 11.87, 5.237, 0.3618, 0.02705]),
            (8.0, [14.70, 12.32, 7.504, 1.342, -0.2252, -0.05006], [0.0, 4.693, 6.346, 3.975, 0.3981, 0.03266]),
            (10.0, [8.571, 7.563, 5.294, 1.525, -0.1539, -0.04616], [0.0, 2.392, 3.591, 2.897, 0.4121, 0.03758]),
            (15.0, [3.036, 2.849, 2.366, 1.201, -0.01366, -0.03509], [0.0, 0.6326, 1.087, 1.277, 0.3788, 0.04658]),
            (20.0, [1.404, 1.351, 1.207, 0.7892, 0.06303, -0.02362], [0.0, 0.2313, 0.4215, 0.5988, 0.3021, 0.05090]),
        ];
        for (gap, axial, radial) in table {
            for (column, offset) in offsets.into_iter().enumerate() {
                for (ours, theirs) in field(gap, offset).into_iter().zip([axial[column], radial[column]]) {
                    let allowed = 1e-3 * f64::abs(theirs) + 1e-9;
                    assert!((ours - theirs).abs() < allowed, "gap {gap}, offset {offset}: {ours}, {theirs}");
                }
            }
        }
    }

    #[test]
    fn the_field_is_finite_on_the_rim() {
        assert!(field(0.0, 2.5).iter().all(|part| part.is_finite() && *part > 0.0));
    }

    #[test]
    fn the_field_is_smooth_under_the_rim_and_across_the_axis() {
        for offset in [0.0, 2.5] {
            for beside in [offset - 1e-13, offset + 1e-13] {
                assert!((field(3.0, beside)[0] - field(3.0, offset)[0]).abs() < 1e-6, "{beside}");
            }
        }
    }

    #[test]
    fn nothing_that_matters_lies_beyond_the_reach() {
        for negligible in [0.01, 0.5, 50.0] {
            let reach = MAGNET.reach(Flux::mt(negligible)).as_mm();
            let strongest = (0..=90)
                .map(|degrees| libm::sincos(f64::from(degrees).to_radians()))
                .map(|(sin, cos)| field(reach * sin, reach * cos))
                .map(|[axial, radial]| libm::hypot(axial, radial))
                .fold(0.0, f64::max);
            assert!((negligible / 10.0..negligible).contains(&strongest), "{strongest} at {reach} mm");
        }
    }
}
