//! `hallsim decode` beside sigrok-cli on real captures, and on one of them ten times over.

mod support;

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
    process::Command,
};
use support::{Cost, best_of, hallsim};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

const LEDS: &str = "ws2812b_neopixel24_6mhz.sr";
const I2C: &str = "mcp23017_counter_init_ab_write.sr";

fn ours(capture: &Path, scratch: &Path) -> Cost {
    best_of(5, hallsim().arg("decode").arg(capture).arg("-o").arg(scratch.join("trace.jsonl")))
}

fn sigrok(capture: &Path) -> Command {
    let mut command = Command::new("sigrok-cli");
    command.arg("-i").arg(capture);
    command
}

/// Writes a session whose samples are those of `capture`, `times` over.
fn repeat(capture: &Path, times: usize, to: &Path) -> io::Result<()> {
    let (mut from, mut zip) = (ZipArchive::new(File::open(capture)?)?, ZipWriter::new(File::create(to)?));
    for name in ["version", "metadata"] {
        zip.start_file(name, SimpleFileOptions::default())?;
        io::copy(&mut from.by_name(name)?, &mut zip)?;
    }
    let chunks = from.len() - 2;
    for number in 0..chunks * times {
        let chunk = from.by_name(&format!("logic-1-{}", number % chunks + 1))?;
        zip.raw_copy_file_rename(chunk, format!("logic-1-{}", number + 1))?;
    }
    zip.finish()?.flush()
}

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/captures");
    if !folder.is_dir() {
        println!("skipped: the folder {} is absent", folder.display());
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let [long_leds, long_i2c, vcd] = ["leds.sr", "i2c.sr", "i2c.vcd"].map(|name| scratch.path().join(name));
    repeat(&folder.join(LEDS), 10, &long_leds)?;
    // One second of I2C would measure little but how long each program takes to start.
    repeat(&folder.join(I2C), 100, &long_i2c)?;
    assert!(sigrok(&long_i2c).args(["-O", "vcd", "-o"]).arg(&vcd).status()?.success());

    println!("{:<28}{:>12}{:>14}{:>10}", "wall seconds", "hallsim", "sigrok-cli", "ratio");
    let (leds, i2c) =
        (["rgb_led_ws281x:din=DATA_IN", "rgb_led_ws281x=rgb"], ["i2c:sda=SDA:scl=SCL", "i2c=addr-data"]);
    let cases = [
        ("LEDs, 10 s at 6 MHz", folder.join(LEDS), leds, 1),
        ("I2C, 1 s at 1 MHz", folder.join(I2C), i2c, 5),
        ("I2C, 100 s at 1 MHz", long_i2c, i2c, 2),
        ("the same as VCD", vcd, i2c, 2),
    ];
    for (name, capture, [decoder, rows], runs) in cases {
        let own = ours(&capture, scratch.path()).wall_seconds;
        let peer = best_of(runs, sigrok(&capture).args(["-P", decoder, "-A", rows])).wall_seconds;
        println!("{name:<28}{own:>12.3}{peer:>14.3}{:>9.0}x", peer / own);
    }

    println!("\n{:<28}{:>12}{:>14}", "LEDs", "CPU seconds", "peak MB");
    for (name, capture) in [("once", folder.join(LEDS)), ("ten times over", long_leds)] {
        let cost = ours(&capture, scratch.path());
        println!("{name:<28}{:>12.2}{:>14.1}", cost.cpu_seconds, cost.peak_mb);
    }
    Ok(())
}
