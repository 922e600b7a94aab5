#!/usr/bin/env bats
# Times, traces, tables, pictures and verification, for the library and for wrapped programs.
# shellcheck disable=SC2154 # bats sets output and status

data=$BATS_TEST_DIRNAME/data
mesh=$BUILD/tests/cli/insight/insight_mesh

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export ASAN_OPTIONS=detect_leaks=0
}

wrap() {
    [[ -x $BUILD/bin/rootball-cc ]] || skip "rootball-cc was not built"
    local sanitize
    read -ra sanitize <<<"${SANITIZE:-}"
    "$BUILD/bin/rootball-cc" --acc=sim -O1 "${sanitize[@]}" "$@" -o program
}

# Runs of spaces in the output count as one.
says() {
    local wanted squeezed
    squeezed=$(tr -s ' ' <<<"$output")
    echo "$output"
    for wanted; do
        [[ $squeezed == *"$wanted"* ]] || { echo "lacks: $wanted" && return 1; }
    done
}

# json FILE GET|LENGTH KEY...
json() {
    # shellcheck disable=SC2016 # CMake's variables
    echo 'file(READ "${file}" text)
          string(JSON value ${query} "${text}" ${keys})
          message("${value}")' >query.cmake
    local IFS=';'
    "$CMAKE" -Dfile="$1" -Dquery="$2" -Dkeys="${*:3}" -P query.cmake 2>&1
}

@test "nothing is said or written without a setting" {
    run "$mesh" /dev/null 100
    [[ $status == 0 && -z $output && -z $(ls) ]]
}

@test "times say why there are none, where kernels ran on the host" {
    wrap "$data/steps.c"
    ACC_DEVICE_TYPE=host ROOTBALL_TIMES=1 run ./program
    says "ROOTBALL_TIMES has nothing to show" "--acc=sim"
}

@test "a picture is folded by member, with bad pointers in red" {
    "$mesh" small.dot 100
    "$mesh" large.dot 5000
    [[ $(wc -l <small.dot) == "$(wc -l <large.dot)" ]]
    run cat large.dot
    says 'mesh.cells[].rows[]\n20,000 blocks, 1.3 MB' '8 to 16 elements' 'material\n3 blocks' \
        'mesh.probes\n40 blocks' 'not followed'
    run grep red large.dot
    says '3 of 20,000 bad' 'mesh.cells[17].rows[1]'
    [[ ${#lines[@]} == 1 ]]
}

@test "a picture that cannot be written is an error" {
    run "$mesh" nowhere/picture.dot 100
    says "cannot write the picture to nowhere/picture.dot"
    ((status == 11))
}

@test "the library's times point out unchanged data, linked either way" {
    for program in "$mesh" "${mesh}_static"; do
        ROOTBALL_TIMES=1 run "$program" /dev/null 100
        says "mesh.c:47 copyin &mesh" " 3 2,064 " "update device &mesh sent unchanged data 3 times of 3"
    done
}

@test "the table comes on demand, after a line, at an error and at exit" {
    ROOTBALL_TABLE=mesh.c:47,error,exit run "$mesh" /dev/null 100 table
    says "table of sim:0: 1 named entry" "mesh.c:47: 1 named entry" "at the error: 1 named" \
        "at exit: 0 named entries" "&mesh 24 B deep 0 1 0x"
    ROOTBALL_TABLE=esh.c:47 run "$mesh" /dev/null 100
    [[ -z $output ]]
    ROOTBALL_TABLE=always run "$mesh" /dev/null 100
    says '"always" is not exit, error or FILE:LINE'
}

@test "the library verifies before a copy-out" {
    ROOTBALL_VERIFY=1 run "$mesh" /dev/null 100
    says "3 bad pointers" "mesh.cells[17].rows[1] holds a host address"
}

@test "files get the MPI rank, and one that cannot be written is a warning" {
    OMPI_COMM_WORLD_RANK=3 ROOTBALL_TRACE=run.json ROOTBALL_GRAPH=shape "$mesh" /dev/null 100
    [[ -s run.3.json && -s shape.3 ]]
    ROOTBALL_TRACE=nowhere/run.json run "$mesh" /dev/null 100
    says "ROOTBALL_TRACE: cannot write nowhere/run.json"
    ((status == 0))
}

@test "a wrapped program's table has directives and kernels" {
    wrap "$data/steps.c"
    ROOTBALL_TIMES=1 run ./program
    says "1 120,001 8.8 MB" "steps.c:20 kernel parallel" "steps.c:23 kernel parallel" \
        "copyin table sent unchanged data 49 times of 50" "fix: no kernel changed it"
    [[ $output != *"source sent unchanged"* && $output != *"scratch sent unchanged"* ]]
}

@test "NVIDIA's names for the settings work, and each event can have a line" {
    wrap "$data/steps.c"
    PGI_ACC_TIME=1 run ./program
    says "steps.c:20 kernel parallel"
    NV_ACC_NOTIFY=1 run ./program
    says "steps.c:23: launch on sim:0: 3 thread blocks of 64 threads"
    [[ $output != *copyin* ]]
    PGI_ACC_NOTIFY=2 run ./program
    says "steps.c:20: copyin table on sim:0: 2.1 MB"
    [[ $output != *"launch on"* ]]
}

@test "a construct that names only structs walks each of them once" {
    printf '%s\n' '#pragma acc routine seq' 'int first_of(const void *p) { return *(const int *)p; }' >other.c
    wrap "$data/through_local.cpp" other.c -lstdc++
    ROOTBALL_NOTIFY=2 run ./program
    says "copyin whole"
    [[ $status == 0 && $output != *update* ]]
}

@test "a file's name stays text in the trace and the picture" {
    name=$'a "b" \\N &amp; é.c'
    cp "$data/swarm.c" "$name"
    wrap "$name"
    ROOTBALL_TRACE=run.json ROOTBALL_GRAPH=run.dot ./program
    [[ $(json run.json GET 1 args line) == "$name:11" ]]
    [[ $(json run.json GET 1 args bytes) == 8024 ]]
    grep -q '"cat":"kernel"' run.json
    command -v dot >/dev/null || skip "graphviz is not installed"
    run dot -Tsvg run.dot
    says 'a &quot;b&quot; \N &amp;amp; é.c:14'
}

@test "verification names a bad pointer before the launch, and only then" {
    wrap --shallow "$data/swarm.c"
    ROOTBALL_VERIFY=1 run ./program
    says "swarm.c:14: this parallel construct is launched with bad pointers" \
        "s.velocity holds a host address: its data was never copied"
    [[ $output != *s.position* ]]
    wrap "$data/swarm.c"
    ROOTBALL_VERIFY=1 run ./program
    [[ $output == 0 ]]
}
