//! Random firmware: it never panics or hangs, and fusing, translating, skipping, slicing and cloning change nothing.

use super::*;
use crate::mcu::avr::cpu::{FUSIONS, Kind, Origin};
use rand::RngExt;

const RUN: Time = Time::us(1500);

/// Everything that a run gave out, and all the state that the firmware can see at its end.
#[derive(Debug, PartialEq)]
struct Outcome {
    outputs: Vec<(Time, Output)>,
    place: (u64, u32, Option<Stop>),
    memory: Vec<Option<u8>>,
    /// What the sanitizer keeps beside it.
    shadow: Vec<(u8, Origin)>,
    trail: (Origin, u32, u64),
}

/// Changes a random pin and answers the TWI at fixed times, and runs between them in `slices`.
fn run(firmware: &Firmware, seed: u64, single_steps: bool, mut slices: Option<Random>) -> Outcome {
    let chip = firmware.chip();
    let mut avr = Avr::new(firmware.clone(), Frequency::hertz(16e6), stream(seed, "avr"));
    if single_steps {
        avr.resume(Traps { breakpoints: vec![u32::MAX], ..Traps::default() });
    }
    let (pins, mut board, mut outputs) = (chip.pins().collect::<Vec<_>>(), stream(seed, "board"), Vec::new());
    pins.iter().filter(|_| board.random()).for_each(|&pin| avr.watch(pin));
    for until in (1..=12).map(|step| RUN * step / 12) {
        while avr.now() < until {
            let slice = slices.as_mut().map(|slices| Time::ns(1 << slices.random_range(4..17)));
            avr.run(slice.map_or(until, |slice| until.min(avr.now() + slice)));
            outputs.extend(std::iter::from_fn(|| avr.next_output()));
        }
        if slices.is_some() {
            avr = avr.clone();
        }
        let drive = [Drive::High, Drive::Low, Drive::Floating][board.random_range(0..3)];
        avr.set_input(pins[board.random_range(0..pins.len())], drive);
        avr.twi_done([Reply::Done, Reply::Ack(true), Reply::ArbitrationLost][board.random_range(0..3)]);
        if avr.stop().is_some() {
            avr.reset(ResetCause::External);
        }
    }
    outputs.extend(std::iter::from_fn(|| avr.next_output()));
    assert!(outputs.is_sorted_by_key(|(at, _)| *at), "seed {seed}");
    let memory = (0..=chip.layout().ram_end).map(|address| avr.peek(address)).collect();
    let cpu = &avr.bus.cpu;
    Outcome {
        outputs,
        place: (avr.cycles(), avr.pc(), avr.stop().cloned()),
        memory,
        shadow: (0..=chip.layout().ram_end).map(|at| (cpu.traps(at), cpu.origin(at))).collect(),
        trail: (cpu.callers, cpu.jumped_from, if cpu.interrupts_enabled { cpu.enabled_at } else { 0 }),
    }
}

fn chip_for(seed: u64) -> Chip {
    Chip::ALL[seed as usize % 2]
}

fn check(seeds: u64, program: impl Fn(u64, &mut Random) -> Vec<u16>) {
    for seed in 0..seeds {
        let chip = chip_for(seed);
        let mut words = program(seed, &mut stream(seed, "program"));
        // So long a program is not translated in so short a run, until that is asked for.
        words.resize(words.len().max(1000), 0xffff);
        let firmware =
            Firmware::from_flash(words.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), chip);
        let plain = run(&firmware, seed, true, None);
        assert!(plain == run(&firmware, seed, false, None), "seed {seed} differs from single steps");
        let in_slices = || run(&firmware, seed, false, Some(stream(seed, "slices")));
        assert!(plain == in_slices(), "seed {seed} differs in slices");
        firmware.program().translate();
        assert!(plain == run(&firmware, seed, false, None), "seed {seed} differs once translated");
        assert!(plain == in_slices(), "seed {seed} differs once translated, in slices");
    }
}

#[test]
fn random_bytes_run_as_firmware() {
    check(200, |_, random| (0..random.random_range(0..4096)).map(|_| random.random()).collect());
}

#[test]
fn random_use_of_every_register_runs_the_same_every_way() {
    check(300, |seed, random| {
        let map = Map::of(chip_for(seed));
        let is_peripheral =
            |&address: &u16| !matches!(map.owner(address), map::Owner::Nobody | map::Owner::Cpu);
        let addresses: Vec<u16> = (0..0x200).filter(is_peripheral).collect();
        let mut main = vec![SEI[0]];
        for _ in 0..60 {
            let (address, value) =
                (addresses[random.random_range(0..addresses.len())], random.random::<u8>());
            match random.random_range(0..12) {
                0 => main.extend(lds(random.random_range(0..16), address)),
                1 => main.extend([SLEEP, WDR, SEI, CLI, NOP, SEI][random.random_range(0..6)]),
                // Small values make for fast timers and baud rates.
                2..6 => main.extend(store(address, value % 4)),
                _ => main.extend(store(address, value)),
            }
        }
        with_handler(&[&inc(5), RETI], &[&main, &rjmp(-random.random_range(1..8)), SPIN])
    });
}

/// Interrupts every few hundred cycles, and keeps the count of timer 0, SREG and r24 as it finds them.
fn interrupted(random: &mut Random, main: &[&[u16]]) -> Vec<u16> {
    let record = |register: u16| [0x920d | register << 4];
    let handler: &[&[u16]] = &[
        &input(2, 0x46),
        &record(2),
        &input(2, 0x5f),
        &record(2),
        &record(24),
        &lds(2, 0x84),
        &sts(0x200, 2),
        RETI,
    ];
    let timer: &[&[u16]] = &[
        &store(0x47, random.random_range(20..90)),
        &store(0x44, 2),
        &store(0x45, 2),
        &store(0x6e, 2),
        &store(0x81, 1),
    ];
    with_handler(handler, &[&timer.concat(), &ldi(26, 0), &ldi(27, 3), SEI, &main.concat()])
}

/// For each kind of instruction, the first words of those that leave X, Y and Z alone, and go nowhere far.
/// A second word is to be 0x240, or a register's address.
fn tame_encodings() -> Vec<Vec<u16>> {
    let every_word: Vec<u8> =
        (0..=u16::MAX).flat_map(|word| [word, 0x240]).flat_map(u16::to_le_bytes).collect();
    let program = Program::new(&every_word, MEGA, &Default::default());
    let mut encodings = vec![Vec::new(); Kind::SINGLE];
    for word in 0..=u16::MAX {
        let (pc, op) = (2 * u32::from(word), program.op(2 * u32::from(word)));
        let stays_near = match op.kind {
            Kind::rjmp | Kind::rcall => op.k == pc + 2,
            Kind::call | Kind::jmp => op.k == 0x240,
            _ => word >> 11 != 0x1e || op.k == pc + 2,
        };
        // X is the handler's, and Y and Z must go on pointing into RAM.
        if stays_near
            && (op.d < 26 || matches!(op.kind, Kind::sbic | Kind::sbis | Kind::sbi | Kind::cbi))
            && (op.r != 26 || word >> 12 != 9)
        {
            encodings[op.kind as usize].push(word);
        }
    }
    // Those were all decoded with an address in RAM.
    encodings[Kind::sts_io as usize] = encodings[Kind::sts as usize].clone();
    encodings[Kind::lds_io as usize] = encodings[Kind::lds as usize].clone();
    encodings
}

/// Runs instructions of those kinds over and over, on random operands, while a timer interrupts.
fn looped(kinds: &[Kind], encodings: &[Vec<u16>], random: &mut Random) -> Vec<u16> {
    let mut body: Vec<u16> = (16..26).flat_map(|register| ldi(register, random.random())).collect();
    body.extend([&ldi(29, 7)[..], &ldi(31, 7), &ldi(16, 6), &out(0x5e, 16), &out(0x5d, 16)].concat());
    for &kind in kinds {
        let choices = &encodings[kind as usize];
        let address = match kind {
            Kind::sts_io => 0x25,
            Kind::lds_io => 0x46,
            _ => 0x240,
        };
        body.extend(&[choices[random.random_range(0..choices.len())], address][..kind.words()]);
    }
    body.push(NOP[0]);
    let again = rjmp(4 - body.len() as i16);
    let mut words = interrupted(random, &[&body, &again]);
    words.resize(0x240, 0);
    [&words, RET].concat()
}

#[test]
fn every_fused_run_equals_its_instructions() {
    let encodings = tame_encodings();
    check(2 * FUSIONS.len() as u64, |seed, random| {
        let mut kinds = Vec::new();
        for turn in 0..6 {
            let index = if turn % 2 == 0 { seed as usize / 2 } else { random.random_range(0..FUSIONS.len()) };
            kinds.extend(FUSIONS[index].1.iter().chain([&Kind::nop]));
        }
        looped(&kinds, &encodings, random)
    });
}

/// Each is followed by others that overwrite some of its flags, and by one that shows the rest.
#[test]
fn every_instruction_is_translated_as_it_is_interpreted() {
    use Kind::*;
    let encodings = tame_encodings();
    #[rustfmt::skip]
    let kinds = [
        add, adc, sub, subi, sbc, sbci, neg, cp, cpi, cpc, inc, dec, adiw, sbiw, and, andi, or, ori, eor, com, lsr, asr,
        ror, swap, mul, muls, mulsu, fmul, fmuls, fmulsu, mov, movw, ldi, bset, bclr, bst, bld, ldd, ld_inc, ld_dec, std,
        st_inc, st_dec, lds, lds_io, sts, sts_io, in_passive, in_sp, out_sreg, lpm, lpm_inc, push, pop, reserve, sbi, cbi,
        breq, brne, brcs, brcc, brmi, brpl, brlt, brge, brbs, brbc, cpse, sbrc, sbrs, sbic, sbis, rjmp, call,
    ];
    let arithmetic = kinds.iter().position(|&kind| kind == ldd).unwrap();
    check(6 * kinds.len() as u64, |seed, random| {
        let mut chosen = Vec::new();
        for _ in 0..8 {
            chosen.push(kinds[seed as usize / 6]);
            chosen.extend((0..random.random_range(0..3)).map(|_| kinds[random.random_range(0..arithmetic)]));
            chosen.extend([in_sreg, std]);
        }
        looped(&chosen, &encodings, random)
    });
}

#[test]
fn runs_of_pushes_and_pops_are_translated_as_they_are_interpreted() {
    let encodings = tame_encodings();
    check(40, |_, random| {
        let mut kinds = Vec::new();
        for _ in 0..3 {
            let count = random.random_range(2..20);
            kinds.extend([vec![Kind::push; count], vec![Kind::inc], vec![Kind::pop; count]].concat());
        }
        looped(&kinds, &encodings, random)
    });
}

/// As a WS2812's driver does, which stores a level whether or not the pin has it.
#[test]
fn stores_through_a_pointer_to_a_port_are_translated_as_they_are_interpreted() {
    let store_through_z = |register: u16| [0x8200 | register << 4];
    check(40, |_, random| {
        // PINB, whose bits toggle, and PORTB.
        let address = [0x23, 0x25, 0x25][random.random_range(0..3)];
        let mut body = [ldi(30, address), ldi(31, 0), ldi(16, 0), ldi(17, 1), ldi(18, 3)].concat();
        body.extend((0..30).flat_map(|_| store_through_z(random.random_range(16..19))));
        let again = rjmp(-(body.len() as i16) - 1);
        interrupted(random, &[&store(0x24, 0xff), &body, &again])
    });
}

/// As a driver does between one step and the next. What it reads stays in the registers.
#[test]
fn accesses_to_a_waiting_twi_are_translated_as_they_are_interpreted() {
    use crate::mcu::avr::peripherals::twi::{TWCR, TWDR};
    const PRR: u16 = 0x64;
    check(120, |_, random| {
        let mut body = Vec::new();
        for register in 4..16 {
            body.extend(match random.random_range(0..24) {
                0 => store(PRR, 0x80),
                1..3 => store(PRR, 0),
                3..12 => store(TWDR, random.random()),
                12..14 => store(TWCR, random.random::<u8>() & 0x7f),
                _ => store(TWCR, random.random::<u8>() & 0x7f | 0x04),
            });
            body.extend(lds(register, [TWDR, TWCR][random.random_range(0..2)]));
            // ADD to R3.
            body.push(0x0c30 | register);
        }
        let start = store(TWCR, [0xa4, 0xa5][random.random_range(0..2)]);
        // Until TWINT is set, when a write to TWDR is no collision.
        let wait = [&lds(24, TWCR)[..], &[0xff87], &rjmp(-4)].concat();
        let again = rjmp(-((start.len() + wait.len() + body.len()) as i16) - 1);
        let handler: &[&[u16]] = &[&inc(2), &ldi(25, 0x04), &sts(TWCR, 25), RETI];
        with_handler(handler, &[[SEI, NOP][random.random_range(0..2)], &start, &wait, &body, &again])
    });
}

#[test]
fn skipped_waits_end_on_the_same_cycle() {
    let brne = |offset: i16| [0xf401 | (offset as u16 & 0x7f) << 3];
    let loops: &[&[&[u16]]] = &[
        &[&[0x958a], &brne(-2)],
        &[&[0x9701], &brne(-2)],
        &[&[0x5081, 0x4090, 0x4040], &brne(-4)],
        &[&lds(24, 0x200), &andi(24, 3), &brne(-4)],
        &[&sbis(0x23, 0), &rjmp(-2)],
        &[
            &input(0, 0x5f),
            CLI,
            &lds(24, 0x200),
            &push(24),
            &[0x918f],
            &out(0x5f, 0),
            &andi(24, 1),
            &brne(-9),
        ],
        // This one looks the same in its registers at every turn, but counts in memory.
        &[&lds(24, 0x201), &inc(24), &sts(0x201, 24), &ldi(24, 0), &[0x2388], &rjmp(-8)],
    ];
    check(140, |_, random| {
        let wait = loops[random.random_range(0..loops.len())].concat();
        let counts =
            [ldi(24, random.random()), ldi(25, random.random_range(0..9)), sbi(0x25, 0), sbi(0x24, 1)]
                .concat();
        interrupted(random, &[&counts, &wait, &sbi(0x23, 1), &rjmp(-(wait.len() as i16) - 6)])
    });
}

#[test]
fn an_hour_in_a_wait_loop_passes_at_once() {
    let mut rig = Rig::running(UNO, &[&lds(24, 0x200), &[0x2388, 0xf3e1]]);
    assert_eq!(rig.pass_time(Time::secs(3600)).avr.cycles(), 3600 * 16_000_000);
}
