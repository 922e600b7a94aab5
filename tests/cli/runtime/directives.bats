#!/usr/bin/env bats
# Directives and routines at run time, on sim. The programs are in data/.
# shellcheck disable=SC2154 # common.bash sets data
load common

@test "sections: tables of any depth, offsets, gaps, and clauses that name the same data" {
    wrapped "$data/sections.c" -o program
    passes ./program
}

@test "sections mean the same with --shallow" {
    wrapped --shallow "$data/sections.c" -o program
    passes ./program
}

@test "what kernels use implicitly: pointers, globals, literals, locals, partly present structs" {
    wrapped "$data/implicit.c" "$data/no_directives.c" -o program
    passes ./program
}

@test "inferred data never disturbs a correct program" {
    wrapped "$data/undisturbed.c" -o program
    passes ./program
}

@test "the routines, queues, devices, declare variables and threads" {
    wrapped "$data/routines.c" -o program
    passes ./program
}

@test "a link variable that has left the device no longer reaches its old memory" {
    wrapped "$data/links.c" -o program
    passes ./program
    plain_on_sim "$data/links.c" -o program
    passes ./program
}

@test "clauses that overlap, empty sections and null arguments act as the standard says" {
    wrapped "$data/clauses.c" -o program
    passes ./program
    wrapped --shallow "$data/clauses.c" -o program
    passes ./program
}

@test "devices are chosen, queried and waited for as the standard says" {
    wrapped -Werror=implicit "$data/devices.c" -o program
    export ROOTBALL_SIM_DEVICES=2
    for case in threads late_init after_host_kernel types queries missing_wait numbered \
        within_device default_queue; do
        passes ./program $case
    done
    ACC_DEVICE_TYPE=unheard_of passes ./program host_instead
    ACC_DEVICE_TYPE=host passes ./program threads
    ACC_DEVICE_TYPE=host passes ./program after_host_kernel
    fails_with "./program no_device" acc_wait_device "device 2" "there are 2"
    fails_with "./program absent_source" acc_memcpy_d2d source "not present on device 1"
}

@test "--check follows copies within and between devices" {
    needs_no_sanitizer
    wrapped --check "$data/devices.c" -o program
    passes ./program within_device
    ROOTBALL_SIM_DEVICES=2 passes ./program numbered
}

@test "a member is followed once a directive turns out to need it" {
    wrapped "$data/late.c" "$data/late_middle.c" -o program
    passes ./program
    fails_with "./program excluded" "$(line_of late.c '/* add */')" "m[0].log" "left behind"
    fails_with "./program reordered" "not present" "m[0].terms" "has changed"
    fails_with "./program replaced" "m[399].probe" "has changed" "$(line_of late.c '/* entered */')"
}

@test "mistakes are named, with their lines" {
    wrapped "$data/mistakes.c" -fno-sanitize=null -o program
    fails_with "./program absent" "$(line_of mistakes.c '/* absent */')" heights "not present"
    fails_with "./program partial" "$(line_of mistakes.c '/* partial */')" heights \
        "partially present" "$(line_of mistakes.c '/* first half */')"
    fails_with "./program default" "$(line_of mistakes.c '/* default */')" heights "not present"
    fails_with "./program routine" "$(line_of mistakes.c '/* routine */')" heights "not present"
    fails_with "./program use_device" "$(line_of mistakes.c '/* use_device */')" heights "not present"
    fails_with "./program negative" "$(line_of mistakes.c '/* negative */')" heights -3
    fails_with "./program unknown" "warning" "$(line_of mistakes.c '/* unknown */')" mapped "fix:"
    fails_with "./program routine" --acc=managed
    for kind in member section bound; do
        local said=("$(line_of mistakes.c "/* null $kind */")" "through a null pointer")
        fails_with "./program null_$kind" "${said[@]}"
        ACC_DEVICE_TYPE=host fails_with "./program null_$kind" "${said[@]}"
    done
    fails_with "./program abi" "another version" "rebuild"
    fails_with "./program remap" "$(line_of mistakes.c '/* remap */')" heights "already present"
    fails_with "./program free_copy" acc_free "device copy" acc_delete
}

@test "a second free stops the program" {
    needs_no_sanitizer
    wrapped -fno-builtin "$data/mistakes.c" -fno-sanitize=null -o program
    fails_with "./program twice" "double free"
}
