//! The cost of the shortest run, of a very long one, and of one with very many steps.

mod support;

use support::{best_of, cost, hallsim};

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let run = |steps: &str| {
        std::fs::write(folder.path().join("run.yaml"), format!("steps: [{steps}]")).unwrap();
        let mut command = hallsim();
        command.current_dir(folder.path()).args(["run", "run.yaml"]);
        command
    };

    let trivial = best_of(20, &run("lift: e2, expect: { serial: lift e2 }"));
    let bare = best_of(20, hallsim().arg("--version"));
    println!(
        "a trivial scenario: {:.1} ms from start to exit, {:.1} times `hallsim --version`",
        trivial.wall_seconds * 1e3,
        trivial.wall_seconds / bare.wall_seconds,
    );

    let [few, many] = [100_000, 1_000_000].map(|count| {
        let wait_and_check = |turn| {
            format!("  - wait: {} us\n  - expect: {{ led: {{ e4: off }}, within: 1 ms }}\n", 1 + turn % 999)
        };
        let steps: String = (0..count / 2).map(wait_and_check).collect();
        std::fs::write(folder.path().join("long.yaml"), format!("steps:\n{steps}")).unwrap();
        let spent = cost(hallsim().current_dir(folder.path()).args(["run", "long.yaml"]));
        println!("{count} steps: {:.1} s, {:.0} MB", spent.cpu_seconds, spent.peak_mb);
        spent
    });
    println!("ten times the steps: {:.1} times the time", many.cpu_seconds / few.cpu_seconds);
    let explored = cost(hallsim().current_dir(folder.path()).args(["explore", "long.yaml", "--runs", "1"]));
    println!("the million under `explore`: {:.1} s, {:.0} MB", explored.cpu_seconds, explored.peak_mb);

    // Ten hours of I2C polling make gigabytes of trace, so it is written and thrown away.
    let [one, ten] = [1, 10].map(|hours| {
        let spent = cost(run(&format!("move: e4, wait: {hours} h")).args(["--trace", "/dev/null"]));
        let speed = f64::from(hours) * 3600.0 / spent.cpu_seconds;
        println!(
            "{hours} h with a trace: {:.1} s, {speed:.0} times real time, {:.1} MB",
            spent.cpu_seconds, spent.peak_mb
        );
        spent
    });
    println!(
        "ten hours against one: {:.2} times the time, {:.2} times the memory",
        ten.cpu_seconds / one.cpu_seconds,
        ten.peak_mb / one.peak_mb,
    );
}
