//! docs/getting-started.md, followed as a newcomer would follow it.

#![cfg(unix)]

use crate::support::{Folder, Ran, project};
use serde_json::Value;
use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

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

#[test]
#[ignore = "needs arduino-builder and git"]
fn the_guide_leads_to_a_workflow_whose_commands_pass_in_a_fresh_clone() {
    let folder = Folder::new();
    folder
        .write("bin/arduino-cli", ARDUINO_CLI)
        .write("gitconfig", "[user]\nname = A\nemail = a@example.com\n");
    fs::set_permissions(folder.path("bin/arduino-cli"), fs::Permissions::from_mode(0o755)).unwrap();
    let binaries = [folder.path("bin"), Path::new(env!("CARGO_BIN_EXE_hallsim")).with_file_name("")];
    let path = std::env::join_paths(binaries.into_iter().chain(std::env::split_paths(env!("PATH")))).unwrap();
    let shell = |inside: &str, script: &str| {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(folder.path(inside)).env("PATH", &path);
        bash.env("FQBN", "arduino:avr:uno");
        Ran::of(bash.env("GIT_CONFIG_GLOBAL", folder.path("gitconfig")))
    };
    shell(".", "git init mine").exits(0);

    let guide = fs::read_to_string(project("docs/getting-started.md")).unwrap();
    for (language, block) in guide.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    {
        match language {
            "sh" => _ = shell("mine", block).exits(0),
            // A file's first line is a comment with its name.
            "cpp" | "yaml" => {
                _ = folder.write(&format!("mine/{}", block.split_whitespace().nth(1).unwrap()), block)
            }
            _ => {}
        }
    }

    shell(".", "git clone mine ci").exits(0);
    let workflow: Value = serde_saphyr::from_str(&folder.read("ci/.github/workflows/hallsim.yml")).unwrap();
    for name in ["Build the Arduino sketches", "Run the scenarios", "Check the design"] {
        let steps = workflow["jobs"]["scenarios"]["steps"].as_array().unwrap();
        shell("ci", steps.iter().find(|step| step["name"] == name).unwrap()["run"].as_str().unwrap())
            .exits(0);
    }
    assert!(folder.read("ci/results/junit.xml").contains("move is reported"));

    let board = "ci/scenarios/boards/board.yaml";
    folder.write(board, folder.read(board).replace("a2, b2", "b2, a2"));
    shell("ci", "hallsim run scenarios").exits(1).says("f2 up");
}
