use super::*;
use crate::{
    events::{EventKind, I2cTransfer},
    units::Time,
};
use Symbol::{Start, Stop};

const PERIOD: Time = Time::us(10);

const fn byte(value: u8, ack: bool) -> Symbol {
    Symbol::Byte { value, ack }
}

/// GPIOA and GPIOB of an MCP23017 at 0x20.
const REGISTER_READ: [Symbol; 8] = [
    Start,
    byte(0x40, true),
    byte(0x12, true),
    Start,
    byte(0x41, true),
    byte(0x5a, true),
    byte(0x81, false),
    Stop,
];

/// The levels of SCL and SDA at the start and after each edge.
fn waveform(symbols: &[Symbol]) -> Vec<(Time, bool, bool)> {
    let (mut encoder, mut now, mut levels) = (Encoder::default(), Time::ZERO, vec![(Time::ZERO, true, true)]);
    for &symbol in symbols {
        encoder.draw(symbol, now, PERIOD, |at, line, level| {
            let (_, scl, sda) = *levels.last().unwrap();
            levels.push(if line == Line::Scl { (at, level, sda) } else { (at, scl, level) });
        });
        now += PERIOD * if matches!(symbol, Start | Stop) { 1 } else { 9 };
    }
    levels
}

fn decode(levels: &[(Time, bool, bool)]) -> Vec<Symbol> {
    let mut decoder = Decoder::default();
    levels.iter().filter_map(|&(_, scl, sda)| decoder.update(scl, sda)).collect()
}

#[test]
fn what_is_drawn_decodes_to_the_same_symbols_with_one_edge_at_a_time() {
    let levels = waveform(&REGISTER_READ.repeat(2));
    assert_eq!(decode(&levels), REGISTER_READ.repeat(2));
    assert!(levels.windows(2).all(|pair| pair[0].0 < pair[1].0));
}

#[test]
fn data_that_changes_in_the_same_sample_as_the_clock_is_no_start_or_stop() {
    let levels = waveform(&REGISTER_READ);
    // Leaving out the state before a data edge joins it to SCL's fall; leaving out the one after, to its rise.
    for left_out in [0, 1] {
        let is_data_edge = |pair: &[(Time, bool, bool)]| !pair[0].1 && !pair[1].1;
        let gone: Vec<Time> =
            levels.windows(2).filter(|pair| is_data_edge(pair)).map(|pair| pair[left_out].0).collect();
        let coarse: Vec<_> = levels.iter().copied().filter(|(at, ..)| !gone.contains(at)).collect();
        assert_eq!(decode(&coarse), REGISTER_READ);
    }
}

#[test]
fn a_capture_may_begin_anywhere() {
    let levels = waveform(&REGISTER_READ.repeat(2));
    for first in 1..levels.len() / 2 {
        let symbols = decode(&levels[first..]);
        assert!(
            REGISTER_READ.repeat(2).ends_with(&symbols) && symbols.len() >= 8,
            "from {first}: {symbols:?}"
        );
    }
}

#[test]
fn a_transfer_runs_from_a_start_to_the_next_or_to_a_stop_or_the_end() {
    let mut recorder = Recorder::default();
    let cut_off = [Start, Stop, Start, byte(0x42, true), byte(1, true), byte(2, false)];
    let symbols = [byte(9, true)].into_iter().chain(REGISTER_READ).chain(cut_off);
    let mut events: Vec<_> =
        symbols.zip(0..).filter_map(|(symbol, at)| recorder.push(Time::us(at), symbol)).collect();
    events.extend(recorder.finish(Time::us(20)));
    let transfer = |end, address, data: &[u8]| I2cTransfer {
        end: Time::us(end),
        address,
        data: data.into(),
        ack: true,
        ..Default::default()
    };
    let expected = [
        (1, transfer(4, 0x20, &[0x12])),
        (4, I2cTransfer { read: true, stop: true, ..transfer(8, 0x20, &[0x5a, 0x81]) }),
        (11, I2cTransfer { nack_at: Some(1), ..transfer(20, 0x21, &[1, 2]) }),
    ];
    let events: Vec<_> = events.into_iter().map(|event| (event.at, event.kind)).collect();
    assert_eq!(events, expected.map(|(at, transfer)| (Time::us(at), EventKind::I2c(transfer))));
}

/// A chip at 0x20 that sends what it holds, and notes each call.
struct Chip(Vec<u8>, Vec<String>);

impl Targets for Chip {
    fn start(&mut self) {
        self.1.push("start".into());
    }

    fn address(&mut self, address: u8, read: bool) -> bool {
        self.1.push(format!("{address:x}{}", if read { "r" } else { "w" }));
        address == 0x20
    }

    fn write(&mut self, byte: u8) -> bool {
        self.1.push(format!("{byte:x}"));
        true
    }

    fn begin_read(&mut self) -> u8 {
        self.1.push("begin".into());
        self.0.remove(0)
    }

    fn end_read(&mut self) {
        self.1.push("end".into());
    }

    fn stop(&mut self) {
        self.1.push("stop".into());
    }
}

/// What the bus carries, and what the chip is told, when the controller alone would send `symbols`.
fn bit_bang(symbols: &[Symbol], held: &[u8]) -> (Vec<Symbol>, String) {
    let (mut port, mut chip) = (TargetPort::default(), Chip(held.into(), Vec::new()));
    let seen =
        waveform(symbols).into_iter().filter_map(|(_, scl, sda)| port.update(scl, sda, &mut chip)).collect();
    (seen, chip.1.join(" "))
}

#[test]
fn targets_fill_in_the_acknowledgements_and_the_bytes_read() {
    let sent = [
        Start,
        byte(0x40, false),
        byte(0x12, false),
        Start,
        byte(0x41, false),
        byte(0xff, true),
        byte(0xff, false),
        Stop,
    ];
    let calls = "start 20w 12 start 20r begin end begin end stop";
    assert_eq!(bit_bang(&sent, &[0x5a, 0x81]), (REGISTER_READ.into(), calls.into()));
}

#[test]
fn targets_ignore_what_follows_an_address_that_is_not_theirs() {
    let sent = [Start, byte(0x42, false), byte(0x12, false), Stop];
    assert_eq!(bit_bang(&sent, &[]), (sent.into(), "start 21w stop".into()));
}

#[test]
fn acknowledging_the_last_byte_can_block_the_stop_until_nine_clocks_free_the_bus() {
    let sent = [Start, byte(0x41, false), byte(0xff, true), Stop];
    assert_eq!(bit_bang(&sent, &[1, 0]).1, "start 20r begin end begin");
    let recovered = [&sent[..3], &[byte(0xff, false), Stop]].concat();
    assert_eq!(bit_bang(&recovered, &[1, 0]).1, "start 20r begin end begin end stop");
}
