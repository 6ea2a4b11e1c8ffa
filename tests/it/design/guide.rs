//! docs/guides/arduino.md, followed as a newcomer would follow it.

#![cfg(unix)]

use crate::support::{Folder, Ran, project};
use serde_json::Value;
use std::{env, fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

/// arduino-cli downloads its compiler, so this stands in for it with Debian's build of the same core.
const ARDUINO_CLI: &str = r#"#!/bin/sh -eu
[ "$1" = compile ] || exit 0
[ "$2 $3 $4" = "--fqbn arduino:avr:uno --export-binaries" ]
build="$PWD/$5/build/arduino.avr.uno"
mkdir -p "$build"
arduino-builder -compile -fqbn "$3" -build-path "$build" -tools /usr/bin \
    -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder \
    -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ "$5"/*.ino
"#;

/// Debian's Arduino core does not compile with Debian's avr-gcc unless it is given this constant.
const ARDUINO: &str = r#"#!/bin/sh
exec /usr/bin/arduino --pref compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ "$@"
"#;

const ARDUINO_IMAGE: &str = "chess/build/arduino.avr.uno/chess.ino.elf";
const BOARD: &str = "scenarios/boards/board.yaml";

/// A home folder with the build tools set up, none of which needs the network.
struct Newcomer(Folder);

impl Newcomer {
    fn new() -> Self {
        let home = Folder::new();
        home.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n");
        for (name, script) in [("bin/arduino", ARDUINO), ("bin/arduino-cli", ARDUINO_CLI)] {
            home.write(name, script);
            fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let mut copy = Command::new("cp");
        Ran::of(copy.arg("-R").arg(project("tests/it/design/platformio")).arg(home.path(".platformio")))
            .exits(0);
        Self(home)
    }

    fn shell(&self, inside: &str, script: &str) -> Ran {
        let ours = [self.0.path("bin"), Path::new(env!("CARGO_BIN_EXE_hallsim")).with_file_name("")];
        let inherited = env::var_os("PATH").unwrap();
        let mut bash = Command::new("bash");
        bash.args(["-ec", script])
            .current_dir(self.0.path(inside))
            .env("PATH", env::join_paths(ours.into_iter().chain(env::split_paths(&inherited))).unwrap())
            .env("HOME", self.0.path(""))
            .env("JAVA_TOOL_OPTIONS", format!("-Duser.home={}", self.0.path("").display()))
            .env("PLATFORMIO_SETTING_ENABLE_TELEMETRY", "no")
            .env("PLATFORMIO_DISABLE_UPGRADE_CHECK", "true")
            .env("FQBN", "arduino:avr:uno");
        Ran::of(&mut bash)
    }

    /// Runs the guide's commands and saves its files in `mine`, but for the sections of other tools.
    fn follow_the_guide(&self, tool: &str, image: &str) {
        self.shell(".", "git init mine").exits(0);
        let guide = fs::read_to_string(project("docs/guides/arduino.md")).unwrap();
        let sections = guide.split("\n##").filter(|section| {
            section
                .strip_prefix("# With ")
                .is_none_or(|about| about.starts_with(tool) && about.contains(image))
        });
        for block in sections.flat_map(|section| section.split("```").skip(1).step_by(2)) {
            match block.split_once('\n').unwrap() {
                ("sh", install) if install.starts_with("cargo ") => {
                    assert!(
                        fs::read_to_string(project(".ci/install")).unwrap().contains(install),
                        "CI runs it"
                    );
                }
                ("sh", script) => _ = self.shell("mine", script).exits(0),
                // A file's first line is a comment with its name.
                (_, file) => {
                    let name = file.split_whitespace().nth(1).unwrap();
                    self.0.write(&format!("mine/{name}"), file.replace(ARDUINO_IMAGE, image));
                }
            }
        }
    }

    fn pass_the_workflow_in_a_fresh_clone(&self, build: &str) {
        self.shell(".", "git clone mine ci").exits(0);
        self.shell("ci", "hallsim run scenarios").exits(2).says(".elf");
        let workflow = self.0.read("ci/.github/workflows/hallsim.yml");
        let workflow: Value = serde_saphyr::from_str(&workflow).unwrap();
        let steps = workflow["jobs"]["scenarios"]["steps"].as_array().unwrap();
        for name in [build, "Run the scenarios", "Check the design"] {
            let step = steps.iter().find(|step| step["name"] == name).unwrap();
            self.shell("ci", step["run"].as_str().unwrap()).exits(0);
        }
        assert!(self.0.read("ci/results/junit.xml").contains("move is reported"));
        assert!(self.0.read("ci/results/report.html").contains("move is reported"));
    }

    fn see_a_failure(&self) {
        let board = format!("mine/{BOARD}");
        self.0.write(&board, self.0.read(&board).replace("a2, b2", "b2, a2"));
        self.shell("mine", "hallsim run scenarios").exits(1).says("f2 up").says("chess.ino:");
    }
}

#[test]
#[ignore = "needs the Arduino IDE and git"]
fn the_guide_leads_from_the_arduino_ide_to_a_passing_workflow() {
    let newcomer = Newcomer::new();
    newcomer.follow_the_guide("the Arduino IDE", ARDUINO_IMAGE);
    newcomer.pass_the_workflow_in_a_fresh_clone("Build the Arduino sketches");
    newcomer.see_a_failure();
}

#[test]
#[ignore = "needs PlatformIO, avr-gcc and git"]
fn the_guide_leads_from_platformio_to_a_passing_workflow() {
    let newcomer = Newcomer::new();
    newcomer.follow_the_guide("PlatformIO", ".pio/build/uno/firmware.elf");
    newcomer.pass_the_workflow_in_a_fresh_clone("Build with PlatformIO");
    newcomer.see_a_failure();
}
