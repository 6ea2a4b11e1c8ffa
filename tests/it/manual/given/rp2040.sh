# The reference firmware stands in for MicroPython, which Debian does not build for a Pico.
prepare() { echo 'controller: { mcu: rp2040 }' > board.yaml; }

# mpremote wants a terminal. It is asked for the firmware's state, and left with Ctrl-] once that has come.
mpremote() {
    wait_for_file "$2"
    : > repl.log
    {
        for _ in $(seq 60); do
            printf 'state\n' && sleep 0.5
            if grep -q ffff00000000ffff repl.log; then break; fi
        done
        printf '\035'
    } | script --quiet --return --flush --command "mpremote $*" repl.log
    grep -q ffff00000000ffff repl.log
}

# `serve` runs until it is stopped.
wait_for_jobs() {
    for job in "${started[@]}"; do
        pkill --parent "$job" hallsim
        wait "$job" || [ $? = 143 ]
    done
}
