//! Looking at a simulation without disturbing it.

use super::{Body, PieceId, Point, Simulation};
use crate::{
    board::Board,
    chess::{Placement, Square},
    events::{Colour, Finding},
    parts::Expander,
    physics::Rails,
    units::Flux,
};

/// A piece lower than this is standing on the board.
const STANDING_MM: f64 = 1.0;

impl Simulation {
    /// The board as it is now built.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Whether a square's Hall switch senses a piece, if the square has one.
    pub fn sensed(&self, square: Square) -> Option<bool> {
        self.sensing.is_active(square)
    }

    /// What a square's LED shows, if it has one; the first, if it has several.
    pub fn led(&self, square: Square) -> Option<Colour> {
        self.board.chains.iter().zip(&self.lights).find_map(|(chain, lights)| {
            Some(lights.colours()[chain.leds.iter().position(|led| led.squares.contains(&square))?])
        })
    }

    /// What each LED of a chain shows. The chains count from 0, in the board file's order.
    pub fn chain(&self, chain: usize) -> &[Colour] {
        self.lights.get(chain).map_or(&[], |lights| lights.colours())
    }

    /// Every contract that has been broken so far.
    pub fn findings(&self) -> &[Finding] {
        &self.log.findings
    }

    pub(crate) fn expander(&self, module: usize) -> Option<&dyn Expander> {
        self.devices.modules.get(module).map(|device| &*device.expander)
    }

    /// One rail for each module, and then the controller's.
    pub(crate) fn rails(&self) -> &Rails {
        &self.power.rails
    }

    /// The field in the sensors' plane below `at`, now.
    pub(crate) fn field(&self, at: Point) -> Flux {
        self.sensing.field(at.at_height(0.0), self.now)
    }

    /// The operate and release points of a square's own switch.
    pub(crate) fn thresholds(&self, square: Square) -> Option<(Flux, Flux)> {
        self.sensing.thresholds(square)
    }

    pub(crate) fn pieces(&self) -> &[Body] {
        self.sensing.bodies()
    }

    pub(crate) fn piece(&self, id: PieceId) -> Option<&Body> {
        self.pieces().iter().find(|body| body.id == id)
    }

    /// The square that a piece stands on, or will once its path is over.
    pub(crate) fn square_of(&self, body: &Body) -> Option<Square> {
        let (_, end) = body.destination();
        end.square(self.board.stack.pitch).filter(|_| end.z < STANDING_MM && !body.leaving)
    }

    /// The piece whose [`square_of`](Self::square_of) this is; of several, the one nearest the centre.
    pub(crate) fn piece_on(&self, square: Square) -> Option<&Body> {
        let off_centre =
            |body: &Body| body.destination().1.distance(Point::centre(square, self.board.stack.pitch));
        let there = self.pieces().iter().filter(|body| self.square_of(body) == Some(square));
        there.min_by(|one, other| off_centre(one).total_cmp(&off_centre(other)))
    }

    /// Where the pieces stand once every path is over.
    pub(crate) fn placement(&self) -> Placement {
        let mut placement = Placement::EMPTY;
        for body in self.pieces() {
            self.square_of(body).inspect(|&square| placement.set(square, Some(body.piece)));
        }
        placement
    }
}
