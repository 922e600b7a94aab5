#!/usr/bin/env bats
# Kernels on sim touch no host memory. Right results alone would not show it, since a host pointer
# works in a kernel that runs on the CPU. So GCC instruments every access; see data/fence.c.
# shellcheck disable=SC2154 # common.bash sets data
load common

cases=$BATS_TEST_DIRNAME/../../programs/c

fenced() {
    [[ -f fence.o ]] || gcc -O1 -c -I"$BUILD/include" -I"$BATS_TEST_DIRNAME/../../../src" "$data/fence.c"
    wrapped -fsanitize=kernel-address --param asan-instrumentation-with-call-threshold=0 \
        --param asan-stack=0 --param asan-globals=0 "$@" fence.o -lm -o program
}

@test "the fence notices a member that was not copied" {
    needs_no_sanitizer
    fenced --shallow "$cases/row_views.c"
    fails_with ./program "a kernel touched host memory"
}

@test "no kernel of the users' cases touches host memory" {
    needs_no_sanitizer
    for expected in "$cases"/*.out; do
        echo "$expected"
        fenced "${expected%.out}".*c
        ./program >output
        cmp output "$expected"
    done
}

@test "nor does any of the runtime's own tests" {
    needs_no_sanitizer
    for name in sections guard implicit; do
        fenced "$data/$name.c" "$data/no_directives.c"
        passes ./program
    done
}
