#!/bin/sh
# Follows docs/tutorial.md on the sim device, and compares each program with its serial build.
# Usage: test.sh ROOTBALL-CC GCC
set -eu
wrapper=$1
export ROOTBALL_CC="$2"
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Sets `status`, and leaves the program's output in $work/out and $work/log.
run() {
    echo "$*"
    "$@" -O2 -I"$here" "$here/mesh.c" -o "$work/program"
    status=0
    ROOTBALL_TIMES=1 "$work/program" 100 >"$work/out" 2>"$work/log" || status=$?
}

fail() {
    echo "FAILED: $1"
    cat "$work/out" "$work/log"
    exit 1
}

expect_log() {
    grep -Eq "$1" "$work/log" || fail "the log lacks: $1"
}

expect_right() {
    [ "$status" -eq 0 ] || fail "it exited with $status"
    cmp "$work/serial" "$work/out" || fail "it differs from the serial build"
}

expect_caught() {
    [ "$status" -ne 0 ] || fail "the checker passed it"
    expect_log "$1"
}

run "$ROOTBALL_CC" "$here/first.c"
grep -q 'step 100: energy' "$work/out" || fail "the serial build did not finish"
cp "$work/out" "$work/serial"

run "$wrapper" --acc=sim "$here/first.c"
expect_right
expect_log ' 100 +20,200 .* copyin mesh'

run "$wrapper" --acc=sim "$here/fast.c"
expect_right
expect_log ' 1 +202 .* copyin mesh'

run "$wrapper" --check --shallow "$here/first.c"
expect_caught 'a kernel read host memory through mesh->cells'

run "$wrapper" --check "$here/fast.c"
expect_right

sed '/acc update self/d' "$here/fast.c" >"$work/stale.c"
run "$wrapper" --check "$work/stale.c"
expect_caught 'the host read mesh->cells\[0\]\.energy\[0\], which is stale'
