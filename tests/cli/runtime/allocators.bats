#!/usr/bin/env bats
# The heap's hooks over other allocators, and with little memory.
# shellcheck disable=SC2154 # common.bash sets data
load common

# works_over LIBRARY: preloaded, and linked.
works_over() {
    needs_no_sanitizer
    local library object=$BATS_FILE_TMPDIR/allocators.o cxx=("$BUILD/bin/rootball-c++" --acc=sim)
    library=$(gcc -print-file-name="$1")
    [[ -f $library ]] || skip "$1 is not installed"
    [[ -f $object ]] || "${cxx[@]}" -O1 -I"$data" -c "$data/allocators.cpp" -o "$object"
    "${cxx[@]}" "$object" -o plain
    passes env LD_PRELOAD="$library" ./plain
    "${cxx[@]}" "$object" -Wl,--no-as-needed "$library" -o linked
    passes ./linked
}

@test "jemalloc" { works_over libjemalloc.so; }
@test "tcmalloc" { works_over libtcmalloc_minimal.so.4; }
@test "mimalloc" { works_over libmimalloc.so; }

@test "with too little address space, a program is right or says why not" {
    needs_no_sanitizer
    wrapped "$BATS_TEST_DIRNAME/../../programs/c/jagged.c" -o program
    local megabytes status worked=no
    for megabytes in {8..64..4} {96..512..32} 4096; do
        status=0
        (ulimit -v $((megabytes << 10)) && exec timeout 5 ./program) >out 2>err || status=$?
        echo "$megabytes MB: status $status, $(<err)"
        if ((status == 0)); then
            cmp out "$BATS_TEST_DIRNAME/../../programs/c/jagged.out"
            worked=yes
        else
            ((status != 124 && status < 128))
            grep -qiE 'memory|failed to map segment|cannot allocate TLS' err
        fi
    done
    [[ $worked == yes ]]
}
