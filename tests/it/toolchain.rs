//! Building firmware with Debian's tools, for the AVR's tests and benchmark.

// Each user has its own subset.
#![allow(dead_code)]

use std::{
    path::{Path, PathBuf},
    process::Command,
};

pub const CHIPS: [&str; 2] = ["atmega328p", "atmega2560"];

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Compiles a C file of the project to `firmware.elf` in `folder`.
pub fn compile(source: &str, chip: &str, flags: &[&str], folder: &Path) {
    run(Command::new("avr-gcc")
        .args([&format!("-mmcu={chip}"), "-DF_CPU=16000000", "-Os", "-o"])
        .args([folder.join("firmware.elf"), project(source)])
        .args(flags));
}

/// Builds a sketch of the project to `firmware.elf` in `folder`, and leaves the rest in `build`.
pub fn build_sketch(sketch: &str, chip: &str, folder: &Path) {
    build_sketch_with(sketch, chip, "", folder);
}

/// The same, with more flags for the compilers and the linker.
pub fn build_sketch_with(sketch: &str, chip: &str, flags: &str, folder: &Path) {
    let board = if chip == "atmega2560" { "mega:cpu=atmega2560" } else { "uno" };
    let (sketch, build) = (project(sketch), folder.join("build"));
    std::fs::create_dir_all(&build).unwrap();
    run(Command::new("arduino-builder")
        .args(["-compile", "-tools", "/usr/bin", "-fqbn", &format!("arduino:avr:{board}")])
        .args(["-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"])
        .args(["-prefs", &format!("compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ {flags}")])
        .args(["-prefs", &format!("compiler.c.extra_flags={flags}")])
        .args(["-prefs", &format!("compiler.c.elf.extra_flags={flags}"), "-build-path"])
        .args([&build, &sketch]));
    let elf = build.join(sketch.file_name().unwrap()).with_added_extension("elf");
    std::fs::copy(elf, folder.join("firmware.elf")).unwrap();
}

/// Runs `firmware.elf` until it sleeps with interrupts off.
pub fn simavr(chip: &str, folder: &Path) -> Command {
    let mut command = Command::new("simavr");
    command.args(["-m", chip, "-f", "16000000", "firmware.elf"]).current_dir(folder);
    command
}

/// A scenario for `firmware.elf` on the default board. `controller` has any further keys for it.
pub fn scenario(chip: &str, controller: &str, steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
    format!(
        "board: {{ controller: {{ mcu: {chip}, firmware: firmware.elf, {controller} }} }}\nsteps:\n{steps}"
    )
}
