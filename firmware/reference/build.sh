#!/bin/sh
# Builds the reference firmware: build.sh [FOLDER [CHIP...]]
# Writes FOLDER/reference-CHIP.elf; by default into ../prebuilt, for both chips.
# Needs avr-gcc, avr-libc and `rustup component add rust-src`.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:-$here/../prebuilt}"
out=$(cd "${1:-$here/../prebuilt}" && pwd)
[ $# -gt 1 ] && shift || set -- atmega328p atmega2560
targets=${CARGO_TARGET_DIR:-$here/target}
cd "$here"
hal=$(cargo metadata --format-version 1 | sed 's/.*"manifest_path":"\([^"]*embedded-hal[^"]*\)\/Cargo.toml".*/\1/')

for chip; do
    # The line tables name no folder of the machine that built them.
    flags=$(printf '%s\037' "-Ctarget-cpu=$chip" "--cfg=$chip" "--check-cfg=cfg($chip)" \
        "--remap-path-prefix=$(rustc --print sysroot)/lib/rustlib/src/rust=rust" \
        "--remap-path-prefix=$(dirname "$hal")=crates" \
        "--remap-path-prefix=$here=firmware/reference" -Zunstable-options)-Cpanic=immediate-abort
    RUSTC_BOOTSTRAP=1 CARGO_ENCODED_RUSTFLAGS=$flags cargo build --release --target-dir "$targets/$chip"
    cp "$targets/$chip/avr-none/release/reference.elf" "$out/reference-$chip.elf"
    chmod -x "$out/reference-$chip.elf"
    avr-size "$out/reference-$chip.elf"
done
