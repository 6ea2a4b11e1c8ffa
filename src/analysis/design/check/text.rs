//! The report, for people.

use super::{
    Report,
    bench::Bench,
    has_sensors, in_words,
    sensing::{CARRY_HEIGHT, Cases},
};
use crate::{
    analysis::{
        design::table::{row, table},
        traces::counted,
    },
    input::printable,
    physics::Bus,
    units::{Length, Time, Voltage},
};
use std::fmt;

pub fn millimetres(length: Length) -> String {
    format!("{:.1} mm", length.as_mm())
}

impl Report {
    /// The problems with their fixes, and a last line that sums them up.
    pub fn verdict(&self) -> String {
        let mut text = String::new();
        for problem in &self.problems {
            let severity = if problem.fatal { "problem" } else { "warning" };
            text += &format!("{severity}: {}\n    fix: {}\n\n", problem.message, problem.fix);
        }
        let count = |fatal, noun| match self.listed(fatal).count() {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            many => format!("{many} {noun}s"),
        };
        let outcome = match (self.works(), has_sensors(&self.board)) {
            (true, true) => "should work",
            (true, false) => "senses no square, but its other parts should work",
            (false, _) => "cannot be relied on",
        };
        printable(&format!(
            "{text}This board {outcome}: {}, {}.\n",
            count(true, "problem"),
            count(false, "warning")
        ))
    }

    fn write_sensing(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !has_sensors(&self.board) {
            return writeln!(f, "Sensing: not checked, since the board has no sensors\n");
        }
        let (setup, sensing) = (&self.setup, &self.sensing);
        let grade = setup.grade.map_or_else(|| setup.magnet.remanence.to_string(), |grade| grade.name.into());
        writeln!(
            f,
            "Sensing: {}, {} below {grade} magnets {} across and {} high, from {} to {} °C",
            setup.part.name,
            setup.gap,
            setup.magnet.diameter,
            setup.magnet.height,
            setup.conditions.coldest,
            setup.conditions.hottest
        )?;
        let field = |field: crate::units::Flux| format!("{:.2} mT", field.as_mt());
        let carried = format!("field of a piece carried {CARRY_HEIGHT} up");
        let mut figures = vec![
            ("", Cases { typical: "typical", worst: "worst" }.map(String::from)),
            ("field of a centred piece", sensing.centred_field.map(field)),
            ("operate point", sensing.operate.map(field)),
            ("margin", sensing.margin.map(|margin| format!("{margin:.1} x"))),
            ("a piece may stand off-centre by", sensing.placement_tolerance.map(millimetres)),
            ("  and on a full board by", sensing.crowded_tolerance.map(millimetres)),
            ("setting down is seen at a height of", sensing.set_down_height.map(millimetres)),
            ("a lift is seen at a height of", sensing.lift_height.map(millimetres)),
            ("crosstalk from a full board", sensing.crosstalk.map(field)),
            ("a carried piece trips squares below", sensing.overhead_height.map(millimetres)),
            (&carried, sensing.overhead_field.map(field)),
        ];
        figures.extend(setup.part.sampling.map(|period| {
            (
                "a lift can be missed if shorter than",
                Cases { typical: period.typ, worst: period.max }.map(|time| time.to_string()),
            )
        }));
        let rows: Vec<_> =
            figures.iter().map(|(name, cases)| row![name, cases.typical, cases.worst]).collect();
        writeln!(f, "{}", table(&rows, 1))
    }

    fn write_signal(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(signal) = &self.signal else { return Ok(()) };
        let millivolts = |voltage: Voltage| format!("{:.1} mV", voltage.as_volts() * 1e3);
        writeln!(
            f,
            "Signal: {} with no piece, where a step of the ADC is {}",
            signal.at_rest,
            millivolts(signal.step)
        )?;
        let rows = [
            row!["", "typical", "worst"],
            row![
                "a centred piece moves it by",
                millivolts(signal.swing.typical),
                millivolts(signal.swing.worst)
            ],
            row!["a sensor's own offset", millivolts(Voltage::ZERO), millivolts(signal.offset)],
            row!["noise, root mean square", millivolts(signal.noise), millivolts(signal.noise)],
        ];
        writeln!(f, "{}", table(&rows, 1))
    }

    fn write_scan(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(scan) = &self.scan else { return Ok(()) };
        let (squares, steps) = (counted(scan.squares, "square"), counted(scan.steps, "step"));
        writeln!(f, "Scan: {squares} in {steps}, into {}", printable(&in_words(&scan.inputs, "and")))?;
        let figures = [
            ("wait after changing a selection", scan.settling),
            ("and after powering sensors", scan.power_on),
            ("least time for a scan", scan.least),
        ];
        let figures = figures.into_iter().filter(|(_, times)| times.worst > Time::ZERO);
        let mut rows = vec![row!["", "typical", "worst"]];
        rows.extend(
            figures.map(|(name, times)| {
                row![name, format!("{:.2}", times.typical), format!("{:.2}", times.worst)]
            }),
        );
        rows.extend(scan.period.map(|period| row!["the firmware scans every", format!("{period:.2}")]));
        writeln!(f, "{}", table(&rows, 1))
    }

    fn write_loads(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.loads.is_empty() {
            return Ok(());
        }
        writeln!(f, "Pin currents: the most on each kind of chip, with every square occupied and lit")?;
        let mut rows = vec![row!["", "carries", "rated", "maximum"]];
        rows.extend(self.loads.iter().map(|load| {
            row![printable(&load.pin), format!("{:.1}", load.current), load.rating.rated, load.rating.limit]
        }));
        writeln!(f, "{}", table(&rows, 1))
    }

    fn write_electrics(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(timing) = self.timing {
            let (bus, clock) = (timing.bus, timing.clock);
            let origin = if timing.is_observed { ", as the firmware drives it" } else { "" };
            writeln!(f, "I2C: {:.2} and {} at {clock:.0}{origin}", bus.pullup, bus.capacitance)?;
            writeln!(
                f,
                "  rise time  {:.0} ns of the {} ns allowed\n",
                bus.rise_time().as_secs() * 1e9,
                Bus::allowed_rise(timing.nominal_clock()).as_ns()
            )?;
        }
        let (supply, power) = (self.board.supply, self.power);
        let fed = if self.board.modules.is_empty() { "the board" } else { "each module" };
        writeln!(
            f,
            "Power: {} and {}, through {} to {fed}",
            supply.voltage, supply.limit, supply.resistance
        )?;
        let rows = [
            row!["LEDs dark", format!("{:.2}", power.idle)],
            row![power.shown(), format!("{:.2}", power.lit)],
            row!["lowest rail, settled", format!("{:.2}", power.settled)],
            row!["lowest rail, as the LEDs light", format!("{:.2}", power.dip)],
        ];
        writeln!(f, "{}", table(&rows, 1))
    }
}

impl fmt::Display for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "At the bench: a multimeter on module {}, alone on the supply", printable(&self.module))?;
        let supply = self.supply.iter().map(|reading| {
            row![
                reading.state,
                format!("{:.1} mA at {:.3} V", reading.current.as_amps() * 1e3, reading.voltage.as_volts())
            ]
        });
        let rows: Vec<_> = supply.chain(self.probes.iter().map(|(at, reading)| row![at, reading])).collect();
        writeln!(f, "{}", table(&rows, 2))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_sensing(f)?;
        self.write_signal(f)?;
        self.write_scan(f)?;
        self.write_loads(f)?;
        self.write_electrics(f)?;
        Bench::of(&self.board).iter().try_for_each(|bench| bench.fmt(f))?;
        f.write_str(&self.verdict())
    }
}
