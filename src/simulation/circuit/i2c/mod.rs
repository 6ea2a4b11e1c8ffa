//! An I2C bus in time: a hardware block's steps, firmware that drives the pins itself, and a stuck line.

mod findings;
mod targets;

pub use targets::I2cFaults;

use super::{Chips, Circuit, Effect, Trouble};
use crate::{
    board::{Board, I2cLines},
    events::EventKind,
    net::{Drive, NetId, PartId, TerminalId},
    parts::{Context, Instance, Owner},
    physics::BusDriver,
    random::{Random, stream},
    units::{Capacitance, Resistance, Time},
    wire::i2c::{Encoder, Line, Recorder, Reply, Step, Symbol, TargetPort, Targets},
};
use std::{collections::VecDeque, hint::cold_path};
use targets::Selection;

#[derive(Clone, Copy, Debug)]
struct Underway {
    step: Step,
    began: Time,
    bit: Time,
    /// What the targets are sending, in a read.
    byte: u8,
}

impl Underway {
    #[inline]
    fn ends_at(self) -> Time {
        self.began + self.bit * if matches!(self.step, Step::Write(_) | Step::Read { .. }) { 9 } else { 1 }
    }
}

#[derive(Clone, Debug)]
pub struct I2cBus {
    number: u8,
    pub lines: I2cLines,
    /// The parts on it.
    seated: Vec<PartId>,
    /// The clock period that the slowest of them is rated for.
    slowest_top_bit: Time,
    selection: Selection,
    random: Random,
    /// The controller's I2C block that last used it.
    block: u8,
    underway: Option<Underway>,
    /// A START, at this clock period, that waits for the bus to be free.
    waiting: Option<Time>,
    expects_address: bool,
    /// The clock is too fast for the pull-ups, so no target can follow.
    unreadable: bool,
    /// How many more SCL pulses a target holds SDA low for, and whether a fault is why.
    stuck_for: u8,
    is_stuck_by_fault: bool,
    /// Whether a fault has opened or shorted its lines.
    pub is_miswired: bool,
    port: TargetPort,
    /// SCL as the firmware's own pin left it, and when it last rose.
    scl: (bool, Time),
    /// The shortest period of a bit-banged clock since the last START.
    fastest_bit: Time,
    fastest: Option<BusDriver>,
    /// The last clock period that was in specification, with the controller's pull-up and the bus as they were then.
    last_in_spec: Option<(Time, bool, Option<Resistance>, Capacitance)>,
    /// The pin that was last seen to pull SDA up.
    pulling: Option<TerminalId>,
    recorder: Recorder,
    encoder: Encoder,
}

/// What a bus acts on.
pub struct Around<'a> {
    chips: &'a mut Chips,
    faults: &'a I2cFaults,
    signals: &'a [Option<u32>],
    effects: &'a mut VecDeque<Effect>,
    cx: &'a mut Context,
}

impl Circuit {
    #[inline(always)]
    pub(super) fn with_bus<T>(
        &mut self,
        bus: usize,
        cx: &mut Context,
        act: impl FnOnce(&mut I2cBus, &mut Around) -> T,
    ) -> T {
        act(
            &mut self.buses[bus],
            &mut Around {
                chips: &mut self.chips,
                faults: &self.i2c_faults,
                signals: &self.signals,
                effects: &mut self.effects,
                cx,
            },
        )
    }

    /// The bus on two nets. Where the board has none, it is one on which nobody answers.
    pub fn bus_on(&mut self, sda: NetId, scl: NetId, cx: &Context) -> usize {
        self.buses.iter().position(|bus| (bus.lines.sda, bus.lines.scl) == (sda, scl)).unwrap_or_else(|| {
            let wiring = &self.chips.board.wiring;
            let is_foreign = |part: &&Instance| {
                part.design.name != "resistor"
                    && part.i2c.is_none()
                    && part.wiring.iter().any(|pin| [sda, scl].contains(&pin.net))
            };
            if let Some(part) = wiring.parts.iter().find(is_foreign) {
                let (sda, scl) = (wiring.net_name(sda), wiring.net_name(scl));
                let feature = format!("its I2C block on {sda} and {scl} with {} on them", part.label);
                self.give_up(Trouble::Unmodelled(feature));
            }
            let lines = I2cLines { sda, scl, terminals: None, pullup: None };
            self.buses.push(I2cBus::new(self.buses.len(), lines, &self.chips.board, cx));
            self.buses.len() - 1
        })
    }

    /// The controller's I2C block of that number begins a step. Gives when it will be over, unless it has to wait.
    #[inline(always)]
    pub fn begin_i2c(
        &mut self,
        bus: usize,
        block: u8,
        step: Step,
        bit: Time,
        cx: &mut Context,
    ) -> Option<Time> {
        self.buses[bus].block = block;
        self.with_bus(
            bus,
            cx,
            #[inline(always)]
            |bus, around| bus.begin_step(step, bit, around),
        );
        self.buses[bus].ends_at()
    }

    /// Ends the step on a bus, and gives the number of the controller's block with its reply.
    #[inline(always)]
    pub fn finish_i2c(&mut self, bus: usize, cx: &mut Context) -> Option<(u8, Reply)> {
        self.begin(true);
        self.with_bus(bus, cx, |bus, around| Some((bus.block, bus.finish_step(around)?)))
    }

    /// Makes a target hold SDA for so many pulses of SCL, as a fault does, or with none lets it go.
    pub fn jam_i2c(&mut self, pulses: u8, cx: &mut Context) {
        for bus in 0..self.chips.board.wiring.buses.len() {
            self.buses[bus].is_stuck_by_fault = true;
            self.with_bus(bus, cx, |bus, around| bus.hold_sda(pulses, around));
            self.settle(cx);
            self.with_bus(bus, cx, I2cBus::lines_changed);
        }
    }

    pub fn fastest_i2c(&self, bus: usize) -> Option<BusDriver> {
        self.buses[bus].fastest
    }

    /// Makes a part answer at another address.
    pub fn set_address(&mut self, id: PartId, address: u8) {
        self.chips.slot(id).address = address;
    }

    /// Whether a fault has stopped a bus, or spoilt its last transfer.
    pub fn is_i2c_upset(&self) -> bool {
        self.buses.iter().any(|bus| bus.is_stuck_by_fault || bus.selection.failed_by_fault || bus.is_miswired)
    }
}

impl I2cBus {
    pub fn new(number: usize, lines: I2cLines, board: &Board, cx: &Context) -> Self {
        let is_on_it = |id: &PartId| board.wiring.part(*id).i2c.is_some_and(|seat| seat.bus == number);
        let seated: Vec<PartId> = board.wiring.part_ids().filter(is_on_it).collect();
        let top_clocks = seated.iter().filter_map(|&id| Some(board.wiring.part(id).design.i2c.as_ref()?.1));
        let slowest_top_bit = top_clocks.map(|clock| Time::from_secs(1.0 / clock.as_hertz())).max();
        Self {
            number: number as u8,
            lines,
            seated,
            slowest_top_bit: slowest_top_bit.unwrap_or_default(),
            selection: Selection::default(),
            random: stream(cx.seed, &if number == 0 { "i2c".into() } else { format!("i2c {number}") }),
            block: 0,
            underway: None,
            waiting: None,
            expects_address: false,
            unreadable: false,
            stuck_for: 0,
            is_stuck_by_fault: false,
            is_miswired: false,
            port: TargetPort::default(),
            scl: (false, Time::ZERO),
            fastest_bit: Time::NEVER,
            fastest: None,
            last_in_spec: None,
            pulling: None,
            recorder: Recorder::default(),
            encoder: Encoder::default(),
        }
    }

    /// When the step that is under way will be over.
    fn ends_at(&self) -> Option<Time> {
        self.underway.map(Underway::ends_at)
    }

    fn is_free(&self, around: &Around) -> bool {
        [self.lines.sda, self.lines.scl].into_iter().all(|net| around.chips.nets.level(net) == Some(true))
    }

    #[inline(always)]
    fn begin_step(&mut self, step: Step, bit: Time, around: &mut Around) {
        if self.is_stuck_by_fault {
            cold_path();
            self.seated.iter().for_each(|&id| around.chips.slot(id).upset());
        }
        let mut underway = Underway { step, began: around.cx.now, bit, byte: 0xff };
        match step {
            Step::Release => return self.release(around),
            Step::Start if !self.is_free(around) => {
                self.waiting = Some(bit);
                return self.report_blocked(around);
            }
            Step::Start | Step::Stop | Step::Write(_) => {}
            Step::Read { .. } => {
                underway.byte = self.targets(around).begin_read();
                self.follow_jam(around);
            }
        }
        if self.underway.replace(underway).is_some() {
            cold_path();
            around.cx.agenda.set(Owner::Bus(self.number), None);
        }
        around.cx.agenda.add(Owner::Bus(self.number), underway.ends_at());
    }

    #[inline(always)]
    fn finish_step(&mut self, around: &mut Around) -> Option<Reply> {
        let Underway { step, began, bit, byte } = self.underway.take()?;
        let stuck = self.stuck_for > 0;
        let (symbol, reply) = match step {
            Step::Start => {
                self.targets(around).start();
                self.expects_address = true;
                self.unreadable = !self.check_edges(bit, around);
                (Some(Symbol::Start), Reply::Done)
            }
            // Someone else's zero under the controller's one looks like another controller winning.
            Step::Write(_) | Step::Read { ack: false } if stuck => (None, Reply::ArbitrationLost),
            Step::Write(value) => {
                let ack = match std::mem::take(&mut self.expects_address) {
                    _ if self.unreadable => false,
                    true => {
                        let ack = self.targets(around).address(value >> 1, value & 1 != 0);
                        self.check_part_clocks(bit, around);
                        ack
                    }
                    false => self.targets(around).write(value),
                };
                (Some(Symbol::Byte { value, ack }), Reply::Ack(ack))
            }
            Step::Read { ack } => {
                self.targets(around).end_read();
                let value = if stuck { 0 } else { byte };
                (Some(Symbol::Byte { value, ack }), Reply::Byte(value))
            }
            Step::Stop if !stuck => {
                self.targets(around).stop();
                (Some(Symbol::Stop), Reply::Done)
            }
            Step::Stop | Step::Release => (None, Reply::Done),
        };
        match symbol {
            Some(symbol) => {
                // SDA makes a START or a STOP three quarters of the way through its bit, as it is drawn.
                let at =
                    if matches!(symbol, Symbol::Byte { .. }) { around.cx.now } else { began + bit * 3 / 4 };
                if let Some(transfer) = self.recorder.push(at, symbol) {
                    around.cx.log.events.push(transfer);
                }
                if around.signals[self.lines.sda.index()].is_some() {
                    cold_path();
                    self.draw(symbol, began, bit, around);
                }
            }
            None => self.abandon_transfer(around),
        }
        Some(reply)
    }

    /// The places of SDA and SCL among the board's signals, if waveforms are drawn.
    fn signals(&self, around: &Around) -> Option<[usize; 2]> {
        let place = |net: NetId| around.signals[net.index()].map(|signal| signal as usize);
        Some([place(self.lines.sda)?, place(self.lines.scl)?])
    }

    #[inline(never)]
    fn draw(&mut self, symbol: Symbol, began: Time, bit: Time, around: &mut Around) {
        let Some([sda, scl]) = self.signals(around) else { return };
        self.encoder.draw(symbol, began, bit, |at, line, level| {
            around.cx.emit_at(
                at,
                EventKind::Edge { signal: if line == Line::Sda { sda } else { scl }, level: Some(level) },
            );
        });
    }

    /// The controller lets go. A target that was sending a zero goes on holding SDA for the rest of its byte.
    #[cold]
    fn release(&mut self, around: &mut Around) {
        self.waiting = None;
        around.cx.agenda.set(Owner::Bus(self.number), None);
        if let Some(Underway { step: Step::Read { .. }, began, bit, byte }) = self.underway.take() {
            let sent = ((around.cx.now - began).as_ps() / bit.as_ps().max(1)).min(8) as u32;
            let zeros = (u32::from(byte) << 24 << sent).leading_zeros().min(8 - sent);
            self.is_stuck_by_fault |= zeros > 0 && around.faults.is_resetting;
            self.hold_sda(self.stuck_for.max(zeros as u8), around);
        }
        self.abandon_transfer(around);
    }

    #[cold]
    fn abandon_transfer(&mut self, around: &mut Around) {
        around.cx.log.events.extend(self.recorder.finish(around.cx.now));
        self.encoder = Encoder::default();
        for (signal, net) in self.signals(around).into_iter().flatten().zip([self.lines.sda, self.lines.scl])
        {
            around.cx.emit(EventKind::Edge { signal, level: around.chips.nets.level(net) });
        }
    }

    /// A part's erratum, which is a fault, may have made it hold SDA.
    fn follow_jam(&mut self, around: &mut Around) {
        let pulses = std::mem::take(&mut self.selection.jammed_for);
        if pulses > 0 {
            cold_path();
            self.is_stuck_by_fault = true;
            self.hold_sda(pulses, around);
        }
    }

    /// Makes a target hold SDA for so many SCL pulses, or with none lets it go.
    fn hold_sda(&mut self, pulses: u8, around: &mut Around) {
        if std::mem::replace(&mut self.stuck_for, pulses) > 0 && pulses == 0 {
            self.targets(around).start();
            self.port = TargetPort::default();
        }
        self.is_stuck_by_fault &= pulses > 0;
        self.lines_changed(around);
    }

    /// The firmware may have moved SDA or SCL as ordinary pins.
    pub fn lines_changed(&mut self, around: &mut Around) {
        let Some(terminals) = self.lines.terminals else { return };
        // With nothing to pull it up, a released line stays low.
        let [sda, scl] = terminals.map(|terminal| around.chips.nets.outside(terminal).level() == Some(true));
        let (now, (was_high, rose)) = (around.cx.now, self.scl);
        self.scl = (scl, if scl && !was_high { now } else { rose });
        if self.stuck_for == 0 {
            if scl && !was_high {
                self.fastest_bit = self.fastest_bit.min(now - rose);
            }
            self.follow_bits(scl, sda, around);
        } else if was_high && !scl {
            return self.hold_sda(self.stuck_for - 1, around);
        }
        around
            .chips
            .nets
            .drive(terminals[0], Drive::open_drain(self.stuck_for == 0 && !self.port.holds_sda()));
        if self.stuck_for == 0
            && self.is_free(around)
            && let Some(bit) = self.waiting.take()
        {
            self.begin_step(Step::Start, bit, around);
        }
    }

    fn follow_bits(&mut self, scl: bool, sda: bool, around: &mut Around) {
        let mut port = self.port;
        let symbol = port.update(scl, sda, &mut self.targets(around));
        self.port = port;
        match symbol {
            Some(Symbol::Start) => self.fastest_bit = Time::NEVER,
            Some(Symbol::Byte { .. }) => {
                self.check_edges(self.fastest_bit, around);
                self.check_part_clocks(self.fastest_bit, around);
            }
            Some(Symbol::Stop) | None => {}
        }
        around.cx.log.events.extend(symbol.and_then(|symbol| self.recorder.push(around.cx.now, symbol)));
        self.follow_jam(around);
    }
}
