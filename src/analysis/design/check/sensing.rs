//! What the sensors make of the magnets, with typical parts and with the worst that are sold.

use super::Conditions;
use crate::{
    analysis::design::search::boundary,
    board::Board,
    chess::Square,
    parts::{HallPart, Polarity},
    physics::{Grade, Magnet, tolerances::strength_range},
    units::{Flux, Length},
};

/// How high a tidy hand carries a piece.
pub const CARRY_HEIGHT: Length = Length::mm(40.0);
const SEARCH_STEPS: u32 = 60;

/// Everything that sensing depends on.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub magnet: Magnet,
    pub gap: Length,
    pub pitch: Length,
    pub part: HallPart,
    pub conditions: Conditions,
    pub grade: Option<Grade>,
}

/// One figure for typical parts, and for the parts and temperature that are worst for that figure.
#[derive(Clone, Copy, Debug)]
pub struct Cases<T> {
    pub typical: T,
    pub worst: T,
}

impl<T> Cases<T> {
    pub fn map<U>(self, figure: impl Fn(T) -> U) -> Cases<U> {
        Cases { typical: figure(self.typical), worst: figure(self.worst) }
    }
}

/// A magnet, and the sensor under it.
#[derive(Clone, Copy, Debug)]
pub struct Pairing {
    pub magnet: Magnet,
    pub operate: Flux,
    pub release: Flux,
}

#[derive(Clone, Copy, Debug)]
pub struct Sensing {
    pub centred_field: Cases<Flux>,
    pub operate: Cases<Flux>,
    /// The centred field over the operate point.
    pub margin: Cases<f64>,
    pub placement_tolerance: Cases<Length>,
    /// With the neighbours' fields against it.
    pub crowded_tolerance: Cases<Length>,
    pub set_down_height: Cases<Length>,
    pub lift_height: Cases<Length>,
    /// The strongest field that the other 63 squares can put on an empty one.
    pub crosstalk: Cases<Flux>,
    /// Lower than this, a carried piece trips the squares that it crosses.
    pub overhead_height: Cases<Length>,
    pub overhead_field: Cases<Flux>,
}

impl Setup {
    pub fn new(board: &Board, conditions: Conditions) -> Self {
        let (gap, pitch) = (board.stack.gap, board.stack.pitch);
        Self { magnet: board.magnet, grade: board.grade, gap, pitch, part: board.sensor.part, conditions }
    }

    pub fn sensing(&self) -> Sensing {
        let (dull, keen) = (self.dullest(), self.keenest());
        let centred = |pairing: Pairing| pairing.magnet.axial(self.gap, Length::ZERO);
        Sensing {
            centred_field: dull.map(centred),
            operate: dull.map(|pairing| pairing.operate),
            margin: dull.map(|pairing| centred(pairing).as_mt() / pairing.operate.as_mt()),
            placement_tolerance: dull.map(|pairing| self.tolerance(pairing.magnet, pairing.operate)),
            crowded_tolerance: dull.map(|pairing| self.crowded_tolerance(pairing)),
            set_down_height: dull.map(|pairing| self.height(pairing.magnet, pairing.operate)),
            lift_height: keen.map(|pairing| self.height(pairing.magnet, pairing.release)),
            crosstalk: keen.map(|pairing| {
                let (opposing, aiding) = self.neighbours(pairing.magnet);
                if aiding + opposing > Flux::ZERO { aiding } else { opposing }
            }),
            overhead_height: keen.map(|pairing| self.height(pairing.magnet, pairing.operate)),
            overhead_field: keen.map(|pairing| pairing.magnet.axial(self.gap + CARRY_HEIGHT, Length::ZERO)),
        }
    }

    /// At worst, the weakest magnet on the hottest day, over the least sensitive switch.
    pub fn dullest(&self) -> Cases<Pairing> {
        let strength = strength_range(self.grade)[0] * Grade::strength_at(self.conditions.hottest);
        self.beside_typical(strength, self.part.operate.max, self.part.release.max)
    }

    /// At worst, the strongest magnet on the coldest day, over the most sensitive switch.
    pub fn keenest(&self) -> Cases<Pairing> {
        let strength = strength_range(self.grade)[1] * Grade::strength_at(self.conditions.coldest);
        self.beside_typical(strength, self.part.operate.min, self.part.release.min)
    }

    fn beside_typical(&self, strength: f64, operate: Flux, release: Flux) -> Cases<Pairing> {
        Cases {
            typical: Pairing {
                magnet: self.magnet,
                operate: self.part.operate.typ,
                release: self.part.release.typ,
            },
            worst: Pairing { magnet: self.magnet.scaled(strength), operate, release },
        }
    }

    pub fn omnipolar(&self) -> bool {
        self.part.polarity == Polarity::Omnipolar
    }

    /// How far off-centre a standing piece still gives `needed`.
    fn tolerance(&self, magnet: Magnet, needed: Flux) -> Length {
        let enough = |offset| magnet.axial(self.gap, Length::mm(offset)) >= needed;
        Length::mm(boundary(0.0, magnet.reach(needed).as_mm(), SEARCH_STEPS, enough))
    }

    pub fn crowded_tolerance(&self, Pairing { magnet, operate, .. }: Pairing) -> Length {
        self.tolerance(magnet, operate - self.neighbours(magnet).0)
    }

    /// How high a centred piece still gives `needed`.
    pub fn height(&self, magnet: Magnet, needed: Flux) -> Length {
        let enough = |height| magnet.axial(self.gap + Length::mm(height), Length::ZERO) >= needed;
        Length::mm(boundary(0.0, magnet.reach(needed).as_mm(), 1, enough))
    }

    /// The size of the strongest reversed field in the ring around a standing piece.
    pub fn reversed_peak(&self, magnet: Magnet) -> Flux {
        let stride = (self.gap + magnet.height + magnet.diameter) * (3.0 / f64::from(SEARCH_STEPS));
        let fields = (0..=SEARCH_STEPS).map(|step| magnet.axial(self.gap, stride * step.into()).as_mt());
        Flux::mt(-fields.fold(0.0, f64::min))
    }

    /// The most that centred pieces on other squares can take from a middle square's field, and add to it.
    pub fn neighbours(&self, magnet: Magnet) -> (Flux, Flux) {
        const MIDDLE: Square = Square::new(3, 3).unwrap();
        let field = |square: Square| {
            let (files, ranks) =
                (square.file().abs_diff(MIDDLE.file()), square.rank().abs_diff(MIDDLE.rank()));
            magnet.axial(self.gap, self.pitch * libm::hypot(files.into(), ranks.into()))
        };
        Square::all().filter(|&square| square != MIDDLE).map(field).fold(
            (Flux::ZERO, Flux::ZERO),
            |(opposing, aiding), field| {
                if field < Flux::ZERO { (opposing + field, aiding) } else { (opposing, aiding + field) }
            },
        )
    }
}
