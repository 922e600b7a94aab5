#!/usr/bin/env bats
# Kernels on sim touch no host memory. Right results alone would not show it, since a host pointer
# works in a kernel that runs on the CPU. The checker does; its other reports do not count here,
# because these programs look at stale data on purpose.
# shellcheck disable=SC2154 # common.bash sets data
load common

touches_host_memory() {
    wrapped --check "$@" -lm -o program
    ./program >output 2>report || true
    grep -E 'a kernel (read|wrote) host memory' report
}

@test "a member that was not copied is noticed" {
    needs_no_sanitizer
    touches_host_memory --shallow "$BATS_TEST_DIRNAME/../../programs/c/row_views.c"
}

@test "no kernel of the runtime's own tests touches host memory" {
    needs_no_sanitizer
    for name in sections undisturbed implicit; do
        run touches_host_memory "$data/$name.c" "$data/no_directives.c"
        echo "$name: $output"
        ((status != 0))
        grep -qx ok output
    done
}
