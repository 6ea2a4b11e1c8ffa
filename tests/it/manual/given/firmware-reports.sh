# The steps need something that reports moves and asks for its own. Our engine is such a host.
try_steps() {
    cat - "$1" > steps.yaml << 'END'
board:
  reports: { on: host, move: '\((?<uci>\w+)\)', reply: 'plays (?<san>\S+):' }
host: [hallsim, engine, --port, "{port}", --opponent, builtin, --level, "0"]
steps:
END
    hallsim run steps.yaml
}
