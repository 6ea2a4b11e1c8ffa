//! Looking at a simulation without disturbing it.

use super::{Body, PieceId, Point, Simulation, circuit::Trouble};
use crate::{
    board::Board,
    chess::{Placement, Square},
    engine::Engine,
    events::{Colour, Finding, Screen},
    input::Error,
    mcu::{Firmware, Inspect, Mcu, Stop},
    net::{NetId, PartId},
    parts::{Instance, Register, View},
    physics::{BusDriver, Rails},
    units::{Flux, Frequency, Time},
};
use std::{collections::BTreeSet, sync::Arc};

/// A piece lower than this is standing on the board.
const STANDING_MM: f64 = 1.0;

impl Simulation {
    /// The board as it is now built.
    pub fn board(&self) -> &Board {
        &self.board
    }

    pub(crate) fn shared_board(&self) -> Arc<Board> {
        self.board.clone()
    }

    /// Whether a square's sensor senses a piece, if the square has one.
    pub fn sensed(&self, square: Square) -> Option<bool> {
        self.sensing.is_active(square)
    }

    /// What a square's LED shows, if it has one; the first, if it has several.
    pub fn led(&self, square: Square) -> Option<Colour> {
        self.board.chains.iter().enumerate().find_map(|(index, chain)| {
            Some(self.chain(index)[chain.leds.iter().position(|led| led.squares.contains(&square))?])
        })
    }

    /// What each LED of a chain shows. The chains count from 0, in the board file's order.
    pub fn chain(&self, chain: usize) -> &[Colour] {
        self.circuit.colours(chain)
    }

    /// What one LED shows at this very instant, which for a plain one may be too brief for an eye.
    pub(crate) fn led_now(&self, chain: usize, place: usize) -> Colour {
        self.circuit.colour_now(chain, place)
    }

    /// Every contract that has been broken so far.
    pub fn findings(&self) -> &[Finding] {
        self.cx.log.findings()
    }

    /// What a part shows, if it is a display.
    pub(crate) fn screen(&self, part: PartId) -> Option<&Screen> {
        let blank = self.board.wiring.parts.get(part.index())?.design.screen.as_ref()?;
        match self.circuit.view(part) {
            View::Screen(screen) => Some(screen),
            _ => Some(blank),
        }
    }

    /// A part's registers, of which it has none while it has no power.
    pub(crate) fn registers(&self, part: PartId) -> Vec<Register> {
        self.circuit.registers(part)
    }

    /// A net's level, unless it floats. On a pin that the board does not wire, it is known only once probed.
    pub(crate) fn level(&self, net: NetId) -> Option<bool> {
        self.circuit.nets().level(net)
    }

    /// A net's voltage, unless it floats. An analogue sensor counts as it was when last measured or at rest.
    #[cfg(feature = "gui")]
    pub(crate) fn voltage(&self, net: NetId) -> Option<crate::units::Voltage> {
        self.circuit.nets().voltage(net, self.cx.now)
    }

    /// Has each edge on a net count as news, up to `until`.
    pub(crate) fn probe(&mut self, net: NetId, until: Time) {
        self.watch_net(net);
        self.circuit.record(net);
        self.probes.probe(net, self.cx.now, until);
    }

    pub(super) fn watch_net(&mut self, net: NetId) {
        if let Some(pin) = self.board.wiring.pin_on(net) {
            self.controller.watch(pin.id);
        }
    }

    /// A probed net's frequency, if it has a steady one.
    pub(crate) fn frequency(&self, net: NetId) -> Option<Frequency> {
        self.probes.frequency(net, self.cx.now)
    }

    /// The fastest that the controller has clocked the board's I2C bus so far.
    pub(crate) fn fastest_i2c(&self) -> Option<BusDriver> {
        self.circuit.fastest_i2c(self.board.wiring.main_bus?)
    }

    /// A look into the controller, unless it is outside.
    pub(crate) fn inspect(&self) -> Option<&dyn Inspect> {
        self.controller.mcu.inspect()
    }

    /// The controller, if it is of that type, for a debugger.
    pub(crate) fn mcu_as<T: Mcu>(&mut self) -> Option<&mut T> {
        self.controller.downcast()
    }

    /// Notes from now on who writes these variables, in this firmware and any that replaces it.
    pub(crate) fn record_writers(&mut self, variables: BTreeSet<String>) {
        self.controller.record_writers(variables);
    }

    /// Notes from now on which of the firmware's instructions run.
    pub(crate) fn record_coverage(&mut self) {
        self.controller.record_coverage(Vec::new());
    }

    /// Their byte addresses, if they are being recorded.
    pub(crate) fn coverage(&self) -> Option<Vec<u32>> {
        self.controller.coverage()
    }

    /// Why the firmware is not running, if it is not.
    pub(crate) fn stop(&self) -> Option<&Stop> {
        self.controller.mcu.stop()
    }

    pub(crate) fn firmware(&self) -> Option<&Firmware> {
        self.controller.firmware.as_ref()
    }

    /// Where the firmware is, by function and line if its image says.
    pub(crate) fn firmware_place(&self) -> Option<String> {
        self.controller.place()
    }

    /// Whether what has just happened on the board is the controller's doing, at this instant.
    pub(crate) fn controller_acted_last(&self) -> bool {
        self.circuit.nets().controller_acted_last()
    }

    pub(crate) fn is_switched_on(&self) -> bool {
        self.power.is_on
    }

    pub(crate) fn is_held_in_reset(&self) -> bool {
        self.controller.is_held && self.inspect().is_some()
    }

    /// Why the firmware cannot go on, and where: it crashed, or used something that is not modelled.
    pub fn crash(&self) -> Option<String> {
        let what = match (self.stop(), &self.circuit.trouble) {
            (Some(Stop::Crashed(reason)), _) => format!("the firmware crashed: {reason}"),
            (Some(Stop::Unmodelled(name)), _) | (_, Some(Trouble::Unmodelled(name))) => {
                format!("the firmware uses {name}, which hallsim does not model")
            }
            _ => return None,
        };
        Some(self.firmware_place().map_or(what.clone(), |place| format!("{what} ({place})")))
    }

    /// The mistake in the board file that has stopped its circuit, if one has.
    pub(crate) fn wiring_error(&self) -> Option<Error> {
        let Some(Trouble::Oscillation(net)) = self.circuit.trouble else { return None };
        let wiring = &self.board.wiring;
        let net = NetId::new(net.index().min(wiring.netlist().nets.len() - 1));
        let is_in_loop = |part: &&Instance| {
            part.design.name != "resistor"
                && part.wiring.iter().any(|pin| wiring.plan.are_coupled(pin.net, net))
        };
        let error =
            Error::new(format!("{} oscillates: it is in a loop that never settles", wiring.net_name(net)));
        let error = error.help("look for an output that comes back, inverted, to an input of its own part");
        Some(wiring.parts.iter().find(is_in_loop).map_or(error.clone(), |part| error.at(&part.place)))
    }

    pub(crate) fn engine(&self) -> Option<&Engine> {
        self.link.engine.as_deref()
    }

    /// How long one byte takes on the host's serial line.
    pub(crate) fn byte_time(&self) -> Time {
        self.link.byte_time()
    }

    /// When the last byte that the host has queued will be in.
    pub(crate) fn sent_by(&self) -> Time {
        self.link.sent_by(self.cx.now)
    }

    /// The id that the next piece brought will have.
    pub(crate) fn next_piece(&self) -> PieceId {
        self.sensing.next_piece()
    }

    /// One rail for each module, and then the controller's.
    pub(crate) fn rails(&self) -> &Rails {
        &self.power.rails
    }

    /// The field in the sensors' plane below `at`, now.
    pub(crate) fn field(&self, at: Point) -> Flux {
        self.sensing.field(at.at_height(0.0), self.cx.now)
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
