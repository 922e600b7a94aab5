# Each test works in an empty folder. BUILD is the build folder, SANITIZE its sanitizer's flags.
bats_require_minimum_version 1.5.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export LC_ALL=C
    cases=$BATS_TEST_DIRNAME/../../programs
    read -ra sanitize <<<"${SANITIZE:-}"
    # The cases leave their memory for the end of the process to free.
    export ASAN_OPTIONS=detect_leaks=0
}

cc() { "$BUILD/bin/rootball-cc" --acc=sim "${sanitize[@]}" "$@"; }
cxx() { "$BUILD/bin/rootball-c++" --acc=sim "${sanitize[@]}" "$@"; }

# shellcheck disable=SC2154 # bats sets it
says() {
    [[ $output == *"$1"* ]] || { echo "wanted '$1' in: $output" && return 1; }
}

# prints_as CASE PROGRAM
prints_as() { "$2" | cmp - "$cases/$1.out"; }

need_offload() {
    [[ -x $(gcc -print-prog-name=accel/nvptx-none/mkoffload) ]] || skip "GCC has no nvptx offloading"
    [[ -z ${SANITIZE:-} ]] || skip "nvptx has no sanitizers"
}
