# What every page may take for granted. A page's own file replaces any of these functions.

prepare() { :; }
try_scenario() { hallsim run "$1"; }
try_board() { hallsim field --board "$1"; }
try_steps() { (echo steps: && cat "$1") > steps.yaml && hallsim run steps.yaml; }

# `wait` alone would drop their statuses.
wait_for_jobs() { for job in "${started[@]}"; do wait "$job"; done; }
wait_for_file() { until [ -e "$1" ]; do sleep 0.1; done; }

# CI's own script does the installing and runs cargo, so such a command must stand there.
cargo() { grep -qF -- "cargo $*" "$PROJECT/.ci/run" "$PROJECT/.ci/install"; }
sudo() { [ "$1 $2" = "apt install" ] && dpkg -s "${@:3}" > /dev/null; }
rustup() { [ "$1 $2" = "component add" ] && command rustup component list --installed | grep -qx "$3"; }

# The window's tests run the commands that open it.
hallsim() { [ "$1" = gui ] || with_board hallsim "$@"; }
avrdude() { with_board avrdude "$@"; }

# Runs a command, with a served board for /dev/ttyACM0. `person_COMMAND` prints the scenario that it plays.
with_board() {
    if [[ " $* " != *" /dev/ttyACM0 "* ]]; then
        command "$@"
        return
    fi
    local program=$1 verb=${2/#-*/$1} status=0
    "person_$verb" > person.yaml
    (exec hallsim serve --pty ttyACM0 person.yaml > serve.log) &
    local server=$!
    wait_for_file ttyACM0
    if [[ $verb =~ engine|record ]]; then
        # These run until Ctrl-C, which a shell's background jobs ignore unless they are told otherwise.
        env --default-signal=INT "${@/#\/dev\/ttyACM0/ttyACM0}" &
        wait "$server"
        kill -INT $! 2> /dev/null || true
        wait $! || status=$?
    else
        yes yes | command "${@/#\/dev\/ttyACM0/ttyACM0}" || status=$?
        kill "$server" 2> /dev/null || true
        wait "$server" || true
    fi
    return "$status"
}

build_sketch() { firmware/arduino/build.sh firmware/arduino/chessboard/chessboard.ino uno "$1"; }

build_engine_jar() {
    javac -d classes examples/java-engine/Engine.java
    jar --create --file engine.jar --main-class Engine -C classes .
}

java() {
    [[ ${*: -1} != */board ]] || wait_for_file "${*: -1}"
    command java "$@"
}
