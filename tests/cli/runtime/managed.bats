#!/usr/bin/env bats
# --acc=managed and --acc=multicore without a GPU. Linked with the sim device, the managed pool is
# plain memory that kernels use in place, so all but the driver's calls runs here.
# shellcheck disable=SC2154 # common.bash sets data
load common

@test "pointer tricks on the heap work, and stack and global data go through the table" {
    wrapped "$data/managed.c" "$BUILD/lib/rootball/managed.o" -o program
    passes ./program
}

@test "new and containers are in the pool" {
    "$BUILD/bin/rootball-c++" --acc=sim -O1 -I"$data" "${sanitize[@]}" -DMANAGED "$data/new.cpp" \
        "$BUILD/lib/rootball/managed.o" -o program
    passes ./program
}

@test "the pool stays within the device's memory, and says so" {
    wrapped "$data/managed.c" "$BUILD/lib/rootball/managed.o" -o program
    ROOTBALL_SIM_MEMORY=64M ./program exhaust 2>said
    grep "no room for more managed memory" said
}

@test "with no GPU a managed program runs on the host" {
    needs_no_sanitizer
    "$BUILD/bin/rootball-cc" --acc=managed -O1 -I"$data" "$data/managed.c" -o program
    ACC_DEVICE_TYPE=host passes ./program
}

@test "under --acc=multicore the routines work on the host's memory, whatever device is asked for" {
    [[ ${sanitize[*]} != *thread* ]] || skip "libgomp is not built for ThreadSanitizer"
    "$BUILD/bin/rootball-cc" --acc=multicore -O1 -I"$data" "${sanitize[@]}" "$data/multicore.c" -o program
    passes ./program
}
