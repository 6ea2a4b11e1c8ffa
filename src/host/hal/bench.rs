//! A scenario whose controller is the test itself.

use super::{Delay, I2c, Pin, Serial, Spi, without_controller};
use crate::{
    events::{Colour, EventKind, Finding, Party, Screen},
    input::{
        Error, unknown,
        yaml::{Node, PackedList},
    },
    scenario::{Overrides, Runner, Scenario, Verdict, own_board},
    simulation::Simulation,
    units::Time,
};
use std::{
    collections::VecDeque,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

/// How much time passes for a turn of firmware that takes none.
const IDLE_TURN: Time = Time::ms(1);
/// The least time from one write of a pin to the next, so that a chip sees them in their order.
const PIN_WRITE: Time = Time::ns(20);

/// A board whose controller is your own code.
///
/// Simulated time passes only while a handle is in use, so a test gives the same result every time.
/// Pieces are moved, and results checked, with the steps of a scenario file. A clone is another handle
/// on the same board.
///
/// ```
/// use embedded_hal::i2c::I2c;
/// use hallsim::hal::Bench;
///
/// const GPPUA: u8 = 0x0c;
/// const GPIOA: u8 = 0x12;
///
/// let bench = Bench::new("position: start")?;
/// let mut i2c = bench.i2c();
/// i2c.write(0x20, &[GPPUA, 0xff, 0xff]).unwrap();
///
/// bench.play("lift: a2")?;
///
/// let mut pins = [0];
/// i2c.write_read(0x20, &[GPIOA], &mut pins).unwrap();
/// assert_eq!(pins, [0b0000_0010]);
/// # Ok::<(), hallsim::Error>(())
/// ```
#[derive(Clone)]
pub struct Bench(Arc<Mutex<State>>);

pub(super) struct State {
    runner: Runner,
    /// What the host has sent, and the firmware has yet to read.
    pub received: VecDeque<u8>,
    /// When a pin may next be written.
    next_write: Time,
}

impl State {
    fn advance(&mut self, time: Time) {
        let until = self.runner.simulation.now() + time;
        // The runner stops early at its verdict.
        loop {
            self.runner.advance(until, &mut |event| {
                if let EventKind::Serial { from: Party::Host, bytes } = &event.kind {
                    self.received.extend(bytes);
                }
            });
            if self.runner.simulation.now() >= until {
                return;
            }
        }
    }
}

impl Bench {
    /// Powers on the board of a scenario given as text. Every key may be left out, `steps` too, and the
    /// board's `controller` is ignored.
    pub fn new(scenario: &str) -> Result<Self, Error> {
        let text = if scenario.trim().is_empty() { "{}" } else { scenario };
        Self::read(Node::from_text("scenario", text)?, PackedList::default())
    }

    /// As [`Bench::new`], from a scenario file. [`Bench::finish`] then takes your firmware through its steps.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (node, steps) = Scenario::read_file(path.as_ref())?;
        Self::read(node, steps)
    }

    fn read(mut node: Node, steps: PackedList) -> Result<Self, Error> {
        let description = own_board(&node)?;
        if let Some(host) = node.get("host") {
            return Err(host.error("a bench runs on simulated time, so it starts no programs"));
        }
        if node.get("steps").is_none() {
            node.set("steps", Node::from_text("steps", "[]")?);
        }
        let overrides =
            Overrides { board: Some(without_controller(description)?.description), ..Overrides::default() };
        let mut runner = Runner::new(Arc::new(Scenario::read_with_steps(node, steps, &overrides)?))?;
        runner.keep_all_text();
        let state = State { runner, received: VecDeque::new(), next_write: Time::ZERO };
        let bench = Self(Arc::new(Mutex::new(state)));
        bench.wait(Time::ZERO);
        Ok(bench)
    }

    /// The I2C bus, at the board's `i2c.clock` or else 100 kHz. Each call gives another handle on it.
    pub fn i2c(&self) -> I2c {
        I2c::new(self.clone())
    }

    /// The SPI port that a chain's `spi` key names, or `spi` for the pins called SCK, MOSI and MISO. It is in mode 0,
    /// with a clock of so many hertz.
    pub fn spi(&self, name: &str, hertz: u32) -> Result<Spi, Error> {
        let state = self.lock();
        let ports: Vec<&str> =
            state.runner.simulation.board().wiring.spi.iter().map(|port| port.name.as_str()).collect();
        match ports.iter().find(|port| port.eq_ignore_ascii_case(name)) {
            Some(_) if hertz == 0 => Err(Error::new("an SPI clock cannot be 0 Hz")),
            Some(port) => Ok(Spi::new(self.clone(), port, hertz)),
            None if ports.is_empty() => Err(Error::new(format!("no chain has `spi: {name}`"))),
            None => Err(unknown("SPI port", name, &ports)),
        }
    }

    /// A pin that the board names, or `SDA` or `SCL`. It is an input until it is set high or low.
    pub fn pin(&self, name: &str) -> Result<Pin, Error> {
        let state = self.lock();
        let board = state.runner.simulation.board();
        let net = board.net_named(name).ok().filter(|&net| board.wiring.pin_on(net).is_some());
        let net =
            net.ok_or_else(|| unknown("pin", name, &board.wiring.signal_names().collect::<Vec<_>>()))?;
        Ok(Pin::new(self.clone(), board.wiring.net_name(net)))
    }

    /// Delays that take simulated time, and next to none of yours.
    pub fn delay(&self) -> Delay {
        Delay::new(self.clone())
    }

    /// The firmware's end of the serial port, for the steps `send` and `expect: { serial: ... }`.
    pub fn serial(&self) -> Serial {
        Serial::new(self.clone())
    }

    /// Adds a step, or a list of them, after any that are left. They go on as the firmware spends time.
    pub fn start(&self, steps: &str) -> Result<(), Error> {
        let steps = Node::from_text("steps", steps)?;
        self.lock().runner.append(steps.one_or_more());
        self.wait(Time::ZERO);
        self.outcome().unwrap_or(Ok(()))
    }

    /// Calls `firmware` again and again until the steps are over. If one fails, the error is its full report.
    ///
    /// ```
    /// use embedded_hal::digital::{InputPin, OutputPin};
    /// use hallsim::hal::Bench;
    ///
    /// let bench = Bench::new(
    ///     "
    ///     board:
    ///       buttons: { confirm: { pin: GP2 } }
    ///       leds: [{ part: LED, pin: GP25, name: status }]
    ///     steps:
    ///       - expect: { led: { status: off } }
    ///       - start: { press: confirm }
    ///       - expect: { led: { status: on }, within: 10 ms }
    ///     ",
    /// )?;
    /// let (mut button, mut led) = (bench.pin("GP2")?.pulled_up(), bench.pin("GP25")?);
    ///
    /// bench.finish(|| led.set_state(button.is_low().unwrap().into()).unwrap())?;
    /// # Ok::<(), hallsim::Error>(())
    /// ```
    pub fn finish(&self, mut firmware: impl FnMut()) -> Result<(), Error> {
        loop {
            if let Some(outcome) = self.outcome() {
                return outcome;
            }
            let before = self.now();
            firmware();
            if self.now() == before {
                self.wait(IDLE_TURN);
            }
        }
    }

    /// Starts steps and waits for their end, while the firmware does nothing.
    pub fn play(&self, steps: &str) -> Result<(), Error> {
        self.start(steps)?;
        self.finish(|| {})
    }

    /// The simulated time since power-on.
    pub fn now(&self) -> Time {
        self.lock().runner.simulation.now()
    }

    /// What an LED shows at this instant, by its square, its name, or its chain and place (`status.1`).
    pub fn led(&self, name: &str) -> Result<Colour, Error> {
        let simulation = &self.lock().runner.simulation;
        let (chain, place) = simulation.board().leds_named(name)?[0];
        Ok(simulation.led_now(chain, place))
    }

    /// What a display shows, by its name or address. It follows the chip within 20 ms, as an eye would.
    pub fn screen(&self, name: &str) -> Result<Screen, Error> {
        let simulation = &self.lock().runner.simulation;
        let display = simulation.board().display_named(&Node::argument(name))?;
        Ok(simulation.screen(display).expect("a display has a screen").clone())
    }

    /// Every contract of a part that has been broken so far.
    pub fn findings(&self) -> Vec<Finding> {
        self.lock().runner.simulation.findings().to_vec()
    }

    fn outcome(&self) -> Option<Result<(), Error>> {
        Some(match self.lock().runner.verdict()? {
            Verdict::Passed => Ok(()),
            Verdict::Failed(failure) => Err(Error::new(failure.to_string())),
            Verdict::Invalid(error) => Err(error.clone()),
        })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn wait(&self, time: Time) {
        self.lock().advance(time);
    }

    /// Waits until a pin may be written.
    pub(super) fn pace_write(&self) {
        let mut state = self.lock();
        let now = state.runner.simulation.now();
        let at = state.next_write.max(now);
        state.advance(at - now);
        state.next_write = at + PIN_WRITE;
    }

    /// Acts as the controller, and lets the steps see what came of it.
    pub(super) fn act<T>(&self, act: impl FnOnce(&mut Simulation) -> T) -> T {
        let mut state = self.lock();
        let outcome = act(&mut state.runner.simulation);
        state.advance(Time::ZERO);
        outcome
    }
}
