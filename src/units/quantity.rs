//! Physical quantities, each a type of its own.

use super::spelling;
use std::{fmt, ops, str::FromStr};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, $from:ident, $to:ident, $example:literal, shown $shown:expr, also $also:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(f64);

        impl $name {
            /// None of it.
            #[allow(dead_code, reason = "not every quantity has a use for it")]
            pub const ZERO: Self = Self(0.0);

            /// The quantity, from a number in the unit named.
            pub const fn $from(value: f64) -> Self {
                Self(value)
            }

            /// The quantity, as a number in the unit named.
            pub const fn $to(self) -> f64 {
                self.0
            }
        }

        impl FromStr for $name {
            type Err = String;
            fn from_str(text: &str) -> Result<Self, String> {
                let units = [&$shown[..], &$also[..]].concat();
                spelling::parse(text, &units, $example).map(|(value, size)| Self(value * size))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&spelling::show(self.0, &$shown, f.precision().unwrap_or(3)))
            }
        }

        impl ops::Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl ops::Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl ops::Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }
    };
}

quantity!(
    /// A distance.
    Length, mm, as_mm, "6 mm",
    shown [("mm", 1.0)], also [("um", 1e-3), ("cm", 10.0), ("m", 1e3), ("in", 25.4), ("mil", 0.0254)]
);
quantity!(
    /// A magnetic flux density.
    Flux, mt, as_mt, "3.5 mT",
    shown [("mT", 1.0), ("T", 1e3)], also [("uT", 1e-3), ("G", 0.1), ("gauss", 0.1)]
);
quantity!(
    /// An electric potential.
    Voltage, volts, as_volts, "5 V",
    shown [("mV", 1e-3), ("V", 1.0)], also []
);
quantity!(
    /// An electric current.
    Current, amps, as_amps, "500 mA",
    shown [("uA", 1e-6), ("mA", 1e-3), ("A", 1.0)], also []
);
quantity!(
    /// An electrical resistance.
    Resistance, ohms, as_ohms, "4.7 kohm",
    shown [("mohm", 1e-3), ("ohm", 1.0), ("kohm", 1e3), ("Mohm", 1e6)], also [("k", 1e3)]
);
quantity!(
    /// An electrical capacitance.
    Capacitance, farads, as_farads, "100 nF",
    shown [("pF", 1e-12), ("nF", 1e-9), ("uF", 1e-6), ("F", 1.0)], also [("mF", 1e-3)]
);
quantity!(
    /// A rate of repetition.
    Frequency, hertz, as_hertz, "16 MHz",
    shown [("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)], also []
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spacing_case_and_symbols_do_not_matter() {
        for text in ["4.7 kohm", "4.7kΩ", "4.7 KOhm", "4700 ohms", "4.7k"] {
            assert_eq!(text.parse(), Ok(Resistance::ohms(4700.0)), "{text}");
        }
        assert_eq!("16 mhz".parse(), Ok(Frequency::hertz(16e6)));
        assert_eq!("35 G".parse(), Ok(Flux::mt(3.5)));
    }

    #[test]
    fn case_tells_milli_from_mega() {
        assert_eq!("50 mohm".parse(), Ok(Resistance::ohms(0.05)));
        assert_eq!("1 Mohm".parse(), Ok(Resistance::ohms(1e6)));
        assert!("1 MOHM".parse::<Resistance>().is_err());
    }

    #[test]
    fn a_mistake_is_named() {
        let problem = |text: &str| text.parse::<Length>().unwrap_err();
        assert!(problem("6").contains("needs a unit"));
        assert!(problem("6 mT").contains("`mT` is not a unit for this; use mm"));
        assert!(problem("6,5 mm").contains("comma"));
        assert!(problem("1e999 mm").contains("not a number"));
    }
}
