#!/usr/bin/env bats
# Advice and --info, as the compiler prints them. BUILD is the build folder.
bats_require_minimum_version 1.5.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_TEST_DIRNAME"/data/*.c .
    printf '%s\n' 'int sum(int n, int *a) {' '    int s = 0;' '#pragma acc parallel loop' \
        '    for (int i = 0; i < n; i++) {' '        s += i;' '        a[i] = s; }' '    return s; }' >sum.c
}

compile() {
    "$BUILD/bin/rootball-cc" --acc=sim -c "$@"
}

says() {
    local wanted
    for wanted; do
        [[ $output == *"$wanted"* ]] || { echo "missing: $wanted" && echo "$output" && return 1; }
    done
}

@test "each mistake gets its warning and fix, and the correct code beside it none" {
    for options in "--acc=sim -xc" "--acc=multicore -xc++"; do
        read -ra flags <<<"$options"
        run compile "${flags[@]}" mistakes.c
        diff <(grep -n ' // ' mistakes.c | cut -d: -f1) \
            <(grep 'warning: .*openacc-parallelism' <<<"$output" | cut -d: -f2 | sort -n)
        while IFS=: read -r line text; do
            grep -A3 "^mistakes.c:$line:" <<<"$output" | grep -v '^ *[0-9]* |' |
                grep -qF -- "${text##* // }"
        done < <(grep -n ' // ' mistakes.c)
    done
}

@test "a warning has GCC's format, with a caret" {
    run -0 compile sum.c
    [[ ${lines[0]} == "sum.c:5:9: warning: 's' adds up over a parallel loop"* ]]
    [[ ${lines[1]} == "    5 |         s += i;" ]]
    [[ ${lines[2]} == "      |         ^" ]]
    [[ ${lines[3]} == "  fix: "*"say 'seq' on line 3"*"reduction(+:s)" ]]
}

@test "advice obeys -w, -Werror and its own option" {
    for flag in -w -Wno-openacc-parallelism; do
        run -0 compile -Werror $flag sum.c
        [[ -z $output ]]
    done
    run -0 compile -Werror -Wno-error=openacc-parallelism sum.c
    says "warning: 's'"
    rm sum.o
    run -1 compile -Werror sum.c
    says "error: 's'" "[-Werror=openacc-parallelism]"
    [[ ! -e sum.o ]]
}

@test "a compute construct in a routine is an error" {
    sed -i '1i #pragma acc routine seq' sum.c
    run -1 compile sum.c
    says "sum.c:4:13: error: 'parallel' cannot be in 'sum'" "fix: "
}

@test "a shape that names no member lists the members" {
    sed -i 's/shape(flux/shape(flax/' info.c
    run -1 compile info.c
    says "info.c:8:24: error: 'cell' has no member named 'flax'" "flux guessed"
}

@test "--info gives each member's verdict and what is implicit" {
    run -0 compile --info info.c
    says "info.c:15:13: note: " "copy(cells[0 : count])" \
        "cells[].flux: followed, [0:n] as declared" \
        "cells[].guessed: followed, with the length of its allocation: device code uses it" \
        "cells[].rows[]: followed" "cells[].cursor: an alias" "cells[].buffer: a device pointer" \
        "input only" "cells[].label: no device code in this" "cells[].log: left behind: it is excluded" \
        "implicit copy(out[its allocation])" "implicit firstprivate(count)" \
        "implicit routine: twice"
    run -0 compile --info --shallow info.c
    says "cells[]: its pointers are left behind: --shallow"
    run -0 compile --info --acc=multicore info.c
    [[ $output != *followed* ]]
    run -0 compile info.c
    [[ -z $output ]]
}

@test "--info at the link gives each member's verdict for the whole program" {
    compile whole_main.c whole_kernels.c
    read -ra sanitize <<<"${SANITIZE:-}"
    run -0 "$BUILD/bin/rootball-cc" --acc=sim --info "${sanitize[@]}" whole_main.o whole_kernels.o -o program
    local followed="followed, with the length of its allocation"
    says "grid.direct: $followed: device code uses it at whole_kernels.c:12" \
        "grid.called: $followed: kernels call a function in whole_main.c that uses it" \
        "grid.passed: $followed: whole_main.c passes it to a function" \
        "grid.unused: left behind: no device code uses it"
    ASAN_OPTIONS=detect_leaks=0 run -0 ./program
    [[ $output == "1 2" ]]
}
