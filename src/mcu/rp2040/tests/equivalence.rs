//! Translating, skipping waits, cutting a run into calls, cloning, recording and debugging all change nothing.

use super::{Bench, Firmware, images::reference, toolchain};
use crate::{
    mcu::rp2040::{
        Traps,
        cpu::{Cpu, Exit, Flags, Kind, PC, SP, kind_of},
        flash::Flash,
        memory::{Direct, RAM, Ram, XIP_BASE},
        translator::Translator,
        waiting::Waiting,
        writers::{Writer, Writers},
    },
    mcu::{Inspect, Mcu},
    random::{Random, stream},
    units::Time,
};
use rand::RngExt;

/// So few that most stores have none of them, and at every place in a word.
fn some_bytes() -> impl Iterator<Item = u32> {
    RAM.step_by(11)
}

fn writing_instruction(bench: &Bench, address: u32) -> Option<u32> {
    match bench.chip.bus.writers.last(address)? {
        Writer::Core(state) => Some(state.cpu.r[PC]),
        Writer::Other(_) => None,
    }
}

/// Compares the plainest way to run with the others, at `stops` evenly spaced instants. Gives what came over USB.
fn assert_equivalent(start: &Bench, duration: Time, stops: u64, input: &str) -> String {
    let (mut plain, mut whole, mut sliced, mut debugged) =
        (start.clone(), start.clone(), start.clone(), start.clone());
    (plain.chip.translator.is_off, plain.chip.waiting) = (true, Waiting::never());
    debugged.chip.resume(Traps { breakpoints: vec![0x3000_0000], ..Traps::default() });
    let mut covered = start.clone();
    for bench in [&mut debugged, &mut covered] {
        bench.chip.record_coverage();
        bench.chip.bus.writers = Writers::of(some_bytes());
    }
    let mut random = stream(1, "slices");
    for stop in 1..=stops {
        let until = Time::ps(duration.as_ps() * stop / stops);
        while sliced.now < until {
            let longest = 1 << random.random_range(14..30);
            sliced.run_to(until.min(sliced.now + Time::ps(random.random_range(1..longest))));
        }
        sliced = sliced.clone();
        plain.run_to(until);
        for (name, other) in [
            ("whole", &mut whole),
            ("sliced", &mut sliced),
            ("debugged", &mut debugged),
            ("covered", &mut covered),
        ] {
            other.run_to(until);
            let cpus = |bench: &Bench| bench.chip.cores.each_ref().map(|core| (core.cpu, core.state));
            assert_eq!(cpus(other), cpus(&plain), "{name}, at {until}");
            assert!(other.chip.bus.ram.bytes() == plain.chip.bus.ram.bytes(), "{name}, at {until}");
            assert!(other.outputs == plain.outputs, "{name}, at {until}");
        }
        // With no wait skipped, more bytes are written too often to stay recorded.
        for address in some_bytes().filter(|&address| debugged.chip.records_writer(address)) {
            let [fast, slow] = [&covered, &debugged].map(|bench| writing_instruction(bench, address));
            assert_eq!(fast, slow, "{address:#x}, at {until}");
        }
        if stop == stops / 2 {
            [&mut plain, &mut whole, &mut sliced, &mut debugged, &mut covered]
                .into_iter()
                .for_each(|bench| bench.send(input));
        }
    }
    // Under a debugger no wait is skipped.
    assert!(covered.chip.coverage() == debugged.chip.coverage());
    assert!(plain.outputs.is_sorted_by_key(|(at, _)| *at));
    plain.text()
}

#[test]
fn the_reference_firmware_runs_the_same_every_way() {
    let text = assert_equivalent(&Bench::new(reference()), Time::ms(140), 8, "show ff0000 e2\n");
    assert!(text.contains("$ok "), "{text}");
}

#[test]
fn loops_that_watch_the_time_end_at_the_same_cycle_every_way() {
    // r2 = TIMER; r7 = 200; r4 = the time.
    let set_up = [0x4a00, 0xe001, 0x4000, 0x4005, 0x27c8, 0x6a94];
    let loops: [&[u16]; 5] = [
        // do r0 = time - r4 while r0 < r7
        &[0x6a90, 0x1b00, 0x42b8, 0xd3fb],
        // r4 += r7; do r0 = r4 - time while r0 >= 0
        &[0x19e4, 0x6a90, 0x1a20, 0xd5fc],
        // r4 += r7; do push time, and pop it to r1, while r1 != r4
        &[0x19e4, 0x6a90, 0xb401, 0xbc02, 0x42a1, 0xd1fa],
        // do r0 = time while bit 7 of r0 is clear
        &[0x6a90, 0x0600, 0xd5fc],
        // Takes each difference from r7, as rp2040-hal does.
        &[0x6a90, 0x1b01, 0x0004, 0x1a7f, 0xdcfa],
    ];
    for (code, low) in loops.into_iter().flat_map(|code| [0, 0x7fff_ffb0, 0xffff_ffb0].map(|low| (code, low)))
    {
        // Afterwards it counts in r5, so that leaving a cycle late shows.
        let mut bench = Bench::running(&[&set_up, code, &[0x3501, 0xe7fd]].concat());
        bench.write_all(0x4005_4000, &[(0x4, low), (0x0, 0)]);
        assert_equivalent(&bench, Time::us(260), 2, "");
        bench.run(Time::us(260));
        assert_ne!(bench.chip.cores[0].cpu.r[5], 0, "{code:x?} has ended");
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn two_cores_that_race_and_wait_run_the_same_every_way() {
    for (program, duration, input) in [("race", 8, ""), ("system", 12, ""), ("board", 90, "hello\n")] {
        let folder = tempfile::tempdir().unwrap();
        toolchain::compile(&format!("tests/it/rp2040/c/{program}.c"), &[], folder.path());
        let path = folder.path().join("firmware.elf");
        let bench = Bench::new(Firmware::parse(&std::fs::read(&path).unwrap(), &path).unwrap());
        assert_equivalent(&bench, Time::ms(duration), 12, input);
    }
}

/// Mostly numbers at the edges of arithmetic, and addresses at the edges of memory.
pub fn operand(random: &mut Random) -> u32 {
    let near = [
        0,
        0,
        32,
        0x100,
        1 << 31,
        RAM.start,
        RAM.start + 0x2000,
        RAM.start + 0x2000,
        RAM.end,
        XIP_BASE + 0x100,
    ];
    match near.get(random.random_range(0..near.len() + 3)) {
        Some(base) => base.wrapping_add_signed(random.random_range(-3..4) << random.random_range(0..5)),
        None => random.random(),
    }
}

#[test]
fn random_code_does_the_same_translated_as_interpreted() {
    let mut random = stream(1, "code");
    let noise = Ram::new(&mut random);
    for round in 0..150 {
        let mut code = Vec::new();
        while code.len() < 120 {
            let op: u16 = if random.random() { random.random() } else { random.random_range(0x4000..0x4700) };
            match kind_of(op) {
                Kind::Wide => code.extend(
                    [[0xf000, 0xf802], [0xf3ef, 0x8210], [0xf3bf, 0x8f6f], [0xb672, 0xbf00]][round % 4],
                ),
                // Branches stay near.
                Kind::B => code.push(0xe000 | op & 3),
                _ if op >> 12 == 0xd => code.push(op & 0xff03),
                _ => code.push(op),
            }
        }
        let bytes: Vec<u8> = code.iter().flat_map(|op| op.to_le_bytes()).collect();
        let (mut flash, mut ram) = (Flash::new(1 << 20), noise.clone());
        flash.load(0, &bytes);
        flash.xip = true;
        ram.bytes_mut()[0x8000..][..bytes.len()].copy_from_slice(&bytes);
        let start = if round % 2 == 0 { XIP_BASE } else { RAM.start + 0x8000 };
        let guard = if round % 3 == 0 { RAM.start + 0x2000..RAM.start + 0x2020 } else { 0..0 };
        let (mut translator, mut twin) = (Translator::default(), ram.clone());
        let mut writers = if round % 5 == 0 { Writers::of(some_bytes()) } else { Writers::default() };
        for pass in 0..400 {
            // Code in SRAM changes under its translation.
            if pass == 300 {
                [&mut ram, &mut twin]
                    .into_iter()
                    .for_each(|ram| ram.bytes_mut()[0x8000..][..bytes.len()].rotate_left(4));
            }
            let mut cpu = Cpu::new(start + 30 * random.random_range(0..8), 0, 0);
            cpu.r[..PC].fill_with(|| operand(&mut random));
            cpu.r[SP] &= !3;
            (cpu.flags, cpu.stack_mark) = (Flags::from_apsr(random.random()), RAM.start + 0x1ff0);
            let (mut expected, limit) = (cpu, random.random_range(1..60));
            while cpu.cycle < limit {
                let exit = translator.run(
                    &mut cpu,
                    &mut Direct::new(&mut ram, &mut writers, &flash, guard.clone()),
                    &mut Default::default(),
                    limit,
                );
                let expected_exit = expected
                    .run(&mut Direct::new(&mut twin, &mut Writers::default(), &flash, guard.clone()), limit);
                assert_eq!((exit, cpu), (expected_exit, expected), "round {round}, pass {pass}: {code:04x?}");
                if matches!(exit, Exit::Refused | Exit::System) {
                    (cpu.r[PC], cpu.cycle) = (cpu.r[PC].wrapping_add(2), cpu.cycle + 1);
                    expected = cpu;
                }
            }
        }
        assert!(ram.bytes() == twin.bytes(), "round {round}");
    }
}

#[test]
fn a_store_on_the_way_into_a_wait_is_recorded_wherever_the_wait_is_looked_for() {
    const VARIABLE: u32 = RAM.start + 0x100;
    // r1 = VARIABLE; r0 = 200 << 4; str r0, [r1]; a delay loop on r0; b .
    let code = [0x4900, 0xe001, 0x0100, 0x2000, 0x20c8, 0x0100, 0x6008, 0x3801, 0xd1fd, 0xe7fe];
    for delay in 0..12 {
        let mut bench = Bench::running(&code);
        bench.chip.bus.writers = Writers::of([VARIABLE].into_iter());
        while bench.chip.cores[0].cpu.r[PC] != RAM.start {
            bench.run(Time::ns(8));
        }
        bench.chip.waiting.next_look = bench.chip.cores[0].cpu.cycle + delay;
        bench.run(Time::us(200));
        assert_eq!(writing_instruction(&bench, VARIABLE), Some(RAM.start + 12), "after {delay}");
    }
}

#[test]
fn coverage_has_the_instructions_that_ran() {
    // movs r0, 0; beq over the next; movs r0, 1; b .
    let mut bench = Bench::running(&[0x2000, 0xd000, 0x2001, 0xe7fe]);
    bench.chip.record_coverage();
    bench.run(Time::us(10));
    assert_eq!(bench.chip.coverage(), [0x2000_0000, 0x2000_0002, 0x2000_0006]);
}
