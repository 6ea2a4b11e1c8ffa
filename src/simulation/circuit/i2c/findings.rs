//! What is wrong with the way an I2C bus is built or used.

use super::{Around, I2cBus};
use crate::{
    events::FindingKind,
    net::{Drive, TerminalId},
    parts::Subject,
    physics::{self, BusDriver, Edges},
    units::{Frequency, Time},
};

const CLOCK_ALLOWANCE: f64 = physics::Bus::CLOCK_ALLOWANCE;

impl I2cBus {
    pub(super) fn report_unanswered(&self, address: u8, around: &mut Around) {
        let wiring = &around.chips.board.wiring;
        let seats = || {
            self.seated.iter().filter_map(|&id| Some((wiring.part(id).i2c?.address, &wiring.part(id).label)))
        };
        let is_own = seats().any(|(own, _)| own == address);
        // A scan of the bus is one finding, not a hundred.
        let subject = if is_own { Subject::Address(self.number, address) } else { Subject::Bus(self.number) };
        let from_fault = is_own && self.selection.failed_by_fault;
        around.cx.log.report(FindingKind::I2cNack, subject, from_fault, || {
            let addresses: Vec<String> = seats().map(|(own, _)| format!("{own:#04x}")).collect();
            let remedy = match address >> 1 {
                _ if is_own => {
                    "check that part's cable, power, address straps and multiplexer channel".into()
                }
                half if seats().any(|(own, _)| own == half) => {
                    format!("libraries such as Wire want the 7-bit address, {half:#04x}")
                }
                _ if addresses.is_empty() => "the board has nothing on this bus".into(),
                _ => format!("unless this is a scan, use the board's addresses: {}", addresses.join(", ")),
            };
            (format!("nobody acknowledged I2C address {address:#04x}"), remedy)
        });
    }

    pub(super) fn report_clash(&self, address: u8, from_fault: bool, around: &mut Around) {
        // A multiplexer that missed a write can leave two channels open.
        let behind_upset = |&id| {
            around
                .chips
                .board
                .wiring
                .part(id)
                .i2c
                .and_then(|seat| seat.via)
                .is_some_and(|(mux, _)| around.chips.is_disturbed(mux))
        };
        let from_fault = from_fault || self.selection.parts.iter().any(behind_upset);
        if from_fault {
            self.selection.parts.iter().for_each(|&id| around.chips.slot(id).upset());
        }
        around.cx.log.report(
            FindingKind::AddressClash,
            Subject::Address(self.number, address),
            from_fault,
            || {
                let message =
                    format!("several chips answer at {address:#04x}, so reads give the AND of their bytes");
                (message, "give each chip its own address straps".into())
            },
        );
    }

    pub(super) fn report_blocked(&self, around: &mut Around) {
        let [sda, scl] = [self.lines.sda, self.lines.scl].map(|net| around.chips.nets.level(net));
        let (subject, is_miswired) = (Subject::Bus(self.number), self.is_miswired);
        if sda.is_none() || scl.is_none() {
            around.cx.log.report(FindingKind::I2cStuck, subject, is_miswired, || {
                (
                    "the I2C bus has no pull-ups, so no START can be made".into(),
                    "fit resistors (`i2c.pullup`)".into(),
                )
            });
        } else {
            around.cx.log.report(FindingKind::I2cStuck, subject, is_miswired || self.is_stuck_by_fault, || {
                (
                    format!("{} is held low, so no START can be made", if sda == Some(false) { "SDA" } else { "SCL" }),
                    "time out (Wire.setWireTimeout), pulse SCL up to nine times until SDA rises, then send a STOP".into(),
                )
            });
        }
    }

    /// Whether the lines rise in time to be read at this clock period.
    pub(super) fn check_edges(&mut self, bit: Time, around: &mut Around) -> bool {
        // Pins that the board has no bus on have no cable and no chips to load them.
        if self.lines.terminals.is_none() {
            return true;
        }
        let (board, nets) = (&around.chips.board, &around.chips.nets);
        let is_pulling = |&terminal: &TerminalId| nets.drive_of(terminal) == Drive::WeakPullUp;
        let on_sda = || nets.terminals(self.lines.sda).iter().copied();
        let is_on_sda = |&terminal: &TerminalId| nets.net_at(terminal) == self.lines.sda;
        let pulling = self.pulling.filter(is_on_sda).filter(is_pulling).or_else(|| on_sda().find(is_pulling));
        self.pulling = pulling;
        let checked = (bit, pulling.is_some(), self.lines.pullup, board.i2c.capacitance);
        if self.last_in_spec == Some(checked) {
            return true;
        }
        let clock = Frequency::hertz(1.0 / bit.as_secs());
        let driver = BusDriver {
            clock,
            pullup: pulling.map(|terminal| board.wiring.netlist().terminal(terminal).pull),
        };
        if self.fastest.is_none_or(|fastest| fastest.clock < clock) {
            self.fastest = Some(driver);
        }
        let resistors = self.lines.pullup.into_iter().chain(driver.pullup);
        let Some(bus) = physics::Bus::pulled_up_by(resistors, board.i2c.capacitance) else { return false };
        let edges = bus.edges(clock * (1.0 / CLOCK_ALLOWANCE));
        self.last_in_spec = (edges == Edges::InSpec).then_some(checked);
        if edges != Edges::InSpec {
            around.cx.log.report(FindingKind::I2cTiming, Subject::Bus(self.number), false, || {
                let allowed = physics::Bus::allowed_rise(clock * (1.0 / CLOCK_ALLOWANCE));
                let result = if edges == Edges::Slow { "" } else { ", and no chip can read it" };
                let message = format!(
                    "the I2C bus rises in {:.1} where {clock:.0} allows {allowed}{result}",
                    bus.rise_time()
                );
                let largest = bus.largest_pullup(clock * (1.0 / CLOCK_ALLOWANCE));
                (message, format!("use pull-ups of {largest:.1} or less, shorter wires or a slower clock"))
            });
        }
        edges != Edges::Unreadable
    }

    #[inline]
    pub(super) fn check_part_clocks(&self, bit: Time, around: &mut Around) {
        if bit < self.slowest_top_bit {
            self.report_part_clocks(bit, around);
        }
    }

    #[cold]
    fn report_part_clocks(&self, bit: Time, around: &mut Around) {
        for &id in &self.selection.parts {
            let part = around.chips.board.wiring.part(id);
            let Some((_, top_clock)) = part.design.i2c else { continue };
            if bit.as_secs() * top_clock.as_hertz() * CLOCK_ALLOWANCE < 1.0 {
                around.cx.log.report(FindingKind::I2cTiming, Subject::Part(id), false, || {
                    let clock = Frequency::hertz(1.0 / bit.as_secs());
                    (
                        format!("{} is clocked at {clock:.0}", part.label),
                        format!("a {} is rated for {top_clock}", part.design.name),
                    )
                });
            }
        }
    }
}
