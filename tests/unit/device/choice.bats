#!/usr/bin/env bats
# The default device, the refusals and the rootball command, on a machine that seems to have no GPU.
# BIN is the commands' folder, and PROGRAMS the folder of these tests' programs.
bats_require_minimum_version 1.5.0

setup() {
    # libgomp's NVIDIA plugin would want more of the fake driver than it has.
    ln -s "$BIN/../lib/rootball/librootball-no-gpu.so" "$BATS_TEST_TMPDIR/libgomp-plugin-nvptx.so.1"
    export LD_LIBRARY_PATH=$BATS_TEST_TMPDIR:$PROGRAMS/fake${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    unset "${!ROOTBALL_@}" ACC_DEVICE_TYPE
}

@test "a program with no kernels gets sim, and is told" {
    for program in plain threads; do
        run -0 "$PROGRAMS/default_$program"
        [[ $output == *"no GPU, so the default device is sim"*"sim:0" ]]
    done
}

@test "a program whose kernels would run elsewhere never gets sim" {
    run -1 "$PROGRAMS/default_cuda"
    [[ $output == *"no GPU: the NVIDIA driver sees none"* ]]
    ACC_DEVICE_TYPE=host run -1 "$PROGRAMS/default_openacc"
    [[ $output == *"OpenACC runs kernels on the host here"*"fix: "* ]]
    OMP_TARGET_OFFLOAD=disabled run -1 "$PROGRAMS/default_openmp"
    [[ $output == *"OpenMP runs target regions on the host here"* ]]
}

@test "the plugin is chosen when it is linked" {
    run -0 "$PROGRAMS/default_plugin"
    [[ $output == openacc:0 ]]
    ACC_DEVICE_TYPE=nvidia ACC_DEVICE_NUM=2 ROOTBALL_SIM_DEVICES=3 run -0 "$PROGRAMS/default_plugin"
    [[ $output == openacc:2 ]]
}

@test "a libgomp that turns the plugin down stops the program" {
    OMP_TARGET_OFFLOAD=disabled run -1 "$PROGRAMS/default_plugin"
    [[ $output == *"this libgomp does not accept the sim device"* ]]
}

@test "ROOTBALL_DEVICE names the default, and is named when it is wrong" {
    ROOTBALL_DEVICE=sim:1 run -0 "$PROGRAMS/default_cuda"
    [[ $output == sim:1 ]]
    ROOTBALL_DEVICE=gpu run -1 "$PROGRAMS/default_plain"
    [[ $output == *'ROOTBALL_DEVICE: no device "gpu"; this build has cuda,'* ]]
}

@test "info tells the driver's troubles apart" {
    run -0 "$BIN/rootball" info
    [[ $output == *"no GPU: "*"sim:0 "*"sim:1 "* ]]
    FAKE_CUDA_INIT=34 run -0 "$BIN/rootball" info
    [[ $output == *"no NVIDIA driver: "*stub* ]]
    FAKE_CUDA_INIT=803 run -0 "$BIN/rootball" info
    [[ $output == *"driver does not start: "*"(error 803)"* ]]

    : >"$BATS_TEST_TMPDIR/libcuda.so.1"
    run -0 "$BIN/rootball" info
    [[ $output == *"no NVIDIA driver: "* ]]
}

@test "info survives a device type that libgomp lacks" {
    ACC_DEVICE_TYPE=nvidia run -0 "$BIN/rootball" info
    [[ $output == *"no device of the type that ACC_DEVICE_TYPE names"*"sim:0"* ]]
}

@test "info shows a changed setting, and answers --has" {
    ROOTBALL_THREADS=3 run -0 "$BIN/rootball" info
    [[ $output == *"ROOTBALL_THREADS=3  (default: 0)"* ]]
    run -0 "$BIN/rootball" info --has sim:1
    run -1 "$BIN/rootball" info --has cuda
    [[ -z $output ]]
}

@test "the command explains itself" {
    run -0 "$BIN/rootball" --version
    [[ $output =~ ^rootball\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    run -0 "$BIN/rootball" --help
    [[ $output == *info*shapes* ]]
    run -2 "$BIN/rootball" inof
    [[ $output == *'no command "inof"; there are info and shapes'* ]]
    run -2 "$BIN/rootball" info extra
}

@test "shapes says when it was not built" {
    cp "$BIN/rootball" "$BATS_TEST_TMPDIR"
    LD_LIBRARY_PATH=$BIN/../lib run -1 "$BATS_TEST_TMPDIR/rootball" shapes types.h
    [[ $output == *"has no"*shapes*libclang* ]]
}

@test "the manual's table of settings is settings.def" {
    run -0 "$PROGRAMS/settings_table"
    diff <(echo "$output") <(grep '^| .ROOTBALL_' "$BATS_TEST_DIRNAME/../../../docs/profiling.md")
}
