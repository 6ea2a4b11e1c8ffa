//! Each page is followed from top to bottom, in a copy of the project's examples.
//!
//! A scenario must pass, a board must load, and an `sh` block must succeed. A `console` block must print the lines that it
//! shows, in which `...` stands for any text. `given/PAGE.sh` makes the files that a page takes for granted, and
//! `given/all.sh` puts a served board on its real port. `MANUAL_PAGE=NAME` runs one page.

use super::{Page, pages};
use crate::support::{Folder, Ran, project};
use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;
use std::{env, fs, path::Path, process::Command};

/// Pages that another test follows.
const FOLLOWED_ELSEWHERE: &[&str] = &["arduino", "adding-a-part", "workbench"];

struct Reader {
    folder: Folder,
    /// Loads the page's shell functions.
    preamble: String,
}

impl Reader {
    fn new(name: &str) -> Self {
        let folder = Folder::new();
        let examples = ["examples", "firmware", "scenarios", "snapshots"];
        let mut copy = Command::new("sh");
        copy.args(["-c", r#"tar -c --exclude=target "$@" | tar -x -C "$0""#])
            .arg(folder.path(""))
            .args(examples);
        Ran::of(copy.current_dir(project(""))).exits(0);
        let given = ["all", name].map(|name| project(&format!("tests/it/manual/given/{name}.sh")));
        let preamble = given.iter().flat_map(fs::read_to_string).collect();
        Self { folder, preamble }
    }

    fn shell(&self, script: &str) -> Ran {
        let ours = Path::new(env!("CARGO_BIN_EXE_hallsim")).with_file_name("");
        let inherited = env::var_os("PATH").unwrap();
        // Pages run side by side, so none may use the one /tmp.
        let script = script.replace("/tmp/", "./");
        // The shell's own list of jobs loses one that ends early, and its status.
        let script = format!("{script}\n").replace(" &\n", " & started+=($!)\n");
        let mut bash = Command::new("timeout");
        bash.args(["1200", "bash", "-ec", &format!("exec 2>&1\n{}\n{script}\nwait_for_jobs", self.preamble)])
            .current_dir(self.folder.path(""))
            .env("PATH", env::join_paths([ours].into_iter().chain(env::split_paths(&inherited))).unwrap())
            .env("PROJECT", project(""))
            .env_remove("CARGO_TARGET_DIR");
        Ran::of(&mut bash)
    }

    fn succeed(&self, script: &str) -> Result<(), String> {
        let ran = self.shell(script);
        if ran.status == Some(0) { Ok(()) } else { Err(format!("status {:?}\n{}", ran.status, ran.stdout)) }
    }

    fn follow(&self, language: &str, body: &str) -> Result<(), String> {
        // A file's first line may be a comment with its name.
        let named = Regex::new(r"^(#|//|;) (\S+\.\w+)\n").unwrap().captures(body);
        let file = named.map_or(format!("example.{language}"), |named| named[2].to_owned());
        match language {
            "sh" => return self.succeed(body),
            "console" => return self.converse(body),
            _ => self.folder.write(&file, body),
        };
        if language != "yaml" {
            return Ok(());
        }
        let kind = match serde_saphyr::from_str(body).map_err(|error| error.to_string())? {
            Value::Array(_) => "steps",
            Value::Object(keys) if keys.contains_key("steps") => "scenario",
            _ => "board",
        };
        self.succeed(&format!("try_{kind} {file}"))
    }

    fn converse(&self, body: &str) -> Result<(), String> {
        let commands: Vec<&str> = body.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
        let shown: Vec<&str> = body.lines().filter(|line| !line.starts_with("$ ")).map(str::trim).collect();
        if shown.is_empty() {
            return self.succeed(&commands.join("\n"));
        }
        let ran = self.shell(&commands.join("\n"));
        let mut rest = ran.stdout.as_str();
        for line in shown {
            let pieces: Vec<String> = line.split("...").map(regex::escape).collect();
            let found = Regex::new(&pieces.join(".*?")).unwrap().find(rest);
            rest = &rest[found.ok_or_else(|| format!("no `{line}` in\n{}", ran.stdout))?.end()..];
        }
        Ok(())
    }
}

fn mistakes_in(page: &Page) -> Vec<String> {
    let name = page.path.file_stem().unwrap().to_str().unwrap();
    if FOLLOWED_ELSEWHERE.contains(&name) || env::var("MANUAL_PAGE").is_ok_and(|chosen| chosen != name) {
        return Vec::new();
    }
    let reader = Reader::new(name);
    let prepared = (0, reader.succeed("prepare"));
    let followed = page.blocks().map(|(language, body, line)| (line, reader.follow(language, body)));
    let results = [prepared].into_iter().chain(followed);
    results
        .filter_map(|(line, result)| Some(format!("{}:{line}: {}", page.path.display(), result.err()?)))
        .collect()
}

#[test]
#[ignore = "needs the programs that the manual names"]
fn every_example_and_command_does_what_its_page_says() {
    let mistakes: Vec<String> = pages().par_iter().flat_map(mistakes_in).collect();
    assert!(mistakes.is_empty(), "\n{}", mistakes.join("\n"));
}

#[test]
fn a_wrong_example_is_noticed() {
    let text = "```yaml\nsteps: [expect: { serial: ready }]\n```\n\
                ```yaml\nsteps: [expect: { serial: steady, within: 10 ms }]\n```\n\
                ```yaml\nsensor: { prat: A3144 }\n```\n\
                ```sh\nhallsim perft --deep 1 &\n```\n\
                ```console\n$ hallsim perft 1\nNodes ...: 20\n```\n\
                ```console\n$ hallsim perft 1\nNodes searched: 21\n```\n";
    let mistakes = mistakes_in(&Page { path: "page.md".into(), text: text.into() });
    let lines: Vec<&str> = mistakes.iter().map(|mistake| mistake.split(':').nth(1).unwrap()).collect();
    assert_eq!(lines, ["4", "7", "10", "17"]);
}
