//! The controller's place in the simulation.

use super::Tolerances;
use crate::{
    board::{Board, FirmwareSource, reference},
    events::Finding,
    input::{self, Error},
    mcu::{self, Conditions, Firmware, Inspect, Mcu, Outside, Progress, ResetCause, rp2040},
    net::{PinId, TerminalId},
    parts::{Context, Subject},
    random::stream,
    units::Time,
};
use rand::RngExt;
use std::{any::Any, collections::BTreeSet};

const FIRMWARE_LIMIT_MB: u64 = 32;

/// The image that a board's description asks for, unless its controller is outside.
pub fn load_firmware(board: &Board) -> Result<Option<Firmware>, Error> {
    let Some(mcu) = board.mcu() else { return Ok(None) };
    let firmware = match &mcu.firmware {
        FirmwareSource::Reference => reference::image(board)?,
        FirmwareSource::File(path, place) => input::read_bytes(path, FIRMWARE_LIMIT_MB)
            .and_then(|bytes| Firmware::read(mcu.chip, bytes, path))
            .map_err(|error| place.iter().fold(error, Error::at))?,
    };
    let Some(mut image) = firmware.downcast::<rp2040::Firmware>().cloned() else { return Ok(Some(firmware)) };
    if let Some((folder, place)) = &mcu.files {
        image = image.with_files(folder).map_err(|cause| place.error(cause))?;
    }
    if let Some((bytes, place)) = &mcu.flash {
        image = image.with_flash_size(*bytes).map_err(|cause| place.error(cause))?;
    }
    Ok(Some(Firmware::new(image)))
}

#[derive(Clone)]
pub struct Controller {
    pub mcu: Box<dyn Mcu>,
    pub firmware: Option<Firmware>,
    /// When the power first came on: the chip's own clock starts there.
    epoch: Time,
    /// For each pin, its terminal and whether it is watched.
    pins: [Option<(TerminalId, bool)>; 256],
    /// For each pin, whether a fault is why it last floated, and why the ADC last found it so.
    /// Firmware may use what it read then after the repair.
    pub floated_by_fault: [bool; 256],
    pub sampled_by_fault: [bool; 256],
    /// Whether it is held in reset for want of a supply, and what it will be told was the cause.
    pub is_held: bool,
    held_by: ResetCause,
    /// Its findings so far, by their subjects and their words.
    findings: Vec<(mcu::Subject, String)>,
    /// If coverage is being recorded, the instructions that ran before the board was last rebuilt.
    covered: Option<Vec<u32>>,
    /// Those whose writers are recorded.
    pub recorded_variables: BTreeSet<String>,
}

impl Controller {
    pub fn new(board: &Board, firmware: Option<Firmware>, tolerances: Tolerances, cx: &Context) -> Self {
        let firmware = firmware.filter(|_| board.mcu().is_some());
        let mcu = match (board.mcu(), &firmware) {
            (Some(setup), Some(firmware)) => {
                let most = setup.chip.electrics().clock_tolerance;
                let error =
                    if tolerances.clock { stream(cx.seed, "clock").random_range(-most..=most) } else { 0.0 };
                firmware.power_on(Conditions {
                    clock: setup.clock * (1.0 + error),
                    supply: board.supply.voltage,
                    random: stream(cx.seed, "controller"),
                    bootloader: setup.booting.bootloader,
                })
            }
            _ => Box::new(Outside::default()),
        };
        let mut controller = Self {
            mcu,
            firmware,
            epoch: cx.now,
            pins: [None; _],
            floated_by_fault: [false; _],
            sampled_by_fault: [false; _],
            is_held: false,
            held_by: ResetCause::BrownOut,
            findings: Vec::new(),
            covered: None,
            recorded_variables: BTreeSet::new(),
        };
        for pin in &board.wiring.pins {
            controller.pins[pin.id.index()] = Some((pin.terminal, false));
            if pin.is_wired {
                controller.watch(pin.id);
            }
        }
        controller
    }

    #[inline]
    pub fn terminal(&self, pin: PinId) -> Option<TerminalId> {
        self.pins[pin.index()].map(|(terminal, _)| terminal)
    }

    /// Has the chip tell of a pin's drive from now on.
    pub fn watch(&mut self, pin: PinId) -> Option<TerminalId> {
        let (terminal, is_watched) = self.pins[pin.index()].as_mut()?;
        if !std::mem::replace(is_watched, true) {
            self.mcu.watch(pin);
        }
        Some(*terminal)
    }

    /// Runs the chip to `until`, and lends its next output or stop, with the board's time, if that is due by then
    /// and comes before `before`.
    #[inline(always)]
    pub fn run(&mut self, until: Time, before: Time) -> Option<(Time, &mut Progress)> {
        let progress = self.mcu.run(until - self.epoch);
        let (Progress::Output(at, _) | Progress::Stopped(at)) = *progress else { return None };
        let at = self.epoch + at;
        (at < before && at <= until).then_some((at, progress))
    }

    pub fn reset(&mut self, cause: ResetCause) {
        if !self.is_held {
            self.mcu.reset(cause);
        }
    }

    /// Says what the hold that it is in will have been, when it ends.
    pub fn restart_as(&mut self, cause: ResetCause) {
        self.held_by = cause;
    }

    pub fn set_held(&mut self, is_held: bool) {
        match (std::mem::replace(&mut self.is_held, is_held), is_held) {
            (false, true) => self.mcu.hold_in_reset(),
            (true, false) => self.mcu.reset(std::mem::replace(&mut self.held_by, ResetCause::BrownOut)),
            _ => {}
        }
    }

    pub fn flash(&mut self, firmware: Firmware) {
        self.mcu.reflash(&firmware);
        self.mcu.record_writers(&self.recorded_variables);
        self.firmware = Some(firmware);
        if self.is_held {
            self.mcu.hold_in_reset();
        }
    }

    pub fn record_writers(&mut self, variables: BTreeSet<String>) {
        self.mcu.record_writers(&variables);
        self.recorded_variables = variables;
    }

    pub fn record_coverage(&mut self, covered: Vec<u32>) {
        self.covered = Some(covered);
        self.mcu.record_coverage();
    }

    pub fn coverage(&self) -> Option<Vec<u32>> {
        Some([self.covered.clone()?, self.mcu.inspect()?.coverage()].concat())
    }

    pub fn downcast<T: Mcu>(&mut self) -> Option<&mut T> {
        (&mut *self.mcu as &mut dyn Any).downcast_mut()
    }

    /// Where the firmware is, by function and line if its image says.
    pub fn place(&self) -> Option<String> {
        self.mcu.inspect().filter(|_| !self.is_held).map(Inspect::place)
    }

    /// Takes one of the chip's own findings, or a batch of its repeats.
    pub fn report(&mut self, subject: mcu::Subject, finding: Finding, from_fault: bool, cx: &mut Context) {
        let is_it = |(known, words): &(mcu::Subject, String)| *known == subject && *words == finding.message;
        let number = self.findings.iter().position(is_it).unwrap_or_else(|| {
            self.findings.push((subject, finding.message.clone()));
            self.findings.len() - 1
        });
        let Finding { kind, at, message, remedy, source, count, is_meant, .. } = finding;
        let known = cx.log.report(kind, Subject::Controller(number), from_fault, || (message, remedy));
        if known.count == 1 {
            (known.at, known.source, known.is_meant) = (self.epoch + at, source, is_meant);
        }
        known.count += count.saturating_sub(1);
    }
}
