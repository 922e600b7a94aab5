#!/usr/bin/env bash
# Runs the case programs and the cuBLAS example on a GPU. Building and running can be done on
# different machines, since the one with the GPU needs neither libclang nor an offloading GCC:
#   on_gpu.sh build BUILD_DIR FOLDER    fills FOLDER with programs, libraries and expected output
#   on_gpu.sh run FOLDER
#   on_gpu.sh test BUILD_DIR            both; exits 77 if there is no GPU
set -uo pipefail
shopt -s nullglob
tests=$(realpath "$(dirname "$0")/..")
cuda=${CUDA_HOME:-/usr/local/cuda}

build_case() {
    local bin=$1 source=$2 level=$3 program=$4 compiler=rootball-cc parts=()
    [[ $source == *.cpp ]] && compiler=rootball-c++
    [[ -f ${source%.*}.part.c ]] && parts=("${source%.*}.part.c")
    cp "${source%.*}.out" "$program.out"
    "$bin/$compiler" "$level" -w -s "$source" "${parts[@]}" -o "$program" -lm
}

build() {
    local bin=$1/bin folder=$2 source name status=0
    mkdir -p "$folder/lib"
    cp -L "$1"/lib/librootball{,-acc}.so.0 "$(gcc -print-file-name=libgomp.so.1)" \
        "$(gcc -print-file-name=libgomp-plugin-nvptx.so.1)" "$folder/lib"
    for source in "$tests"/{,cc/}cases/{c/*.c,cxx/*.cpp}; do
        [[ $source == *.part.c ]] && continue
        name=$folder/$(basename "${source%.*}")
        build_case "$bin" "$source" -O2 "$name-O2" || status=1
        if [[ $source == *.cpp || $name == */routines ]]; then
            build_case "$bin" "$source" -O0 "$name-O0" || status=1
        fi
    done
    echo "3 3" >"$folder/shared_constants.out"
    "$bin/rootball-c++" -O2 -s "$tests"/cc/data/lattice/*.cpp -o "$folder/shared_constants" ||
        status=1
    if [[ -f $cuda/include/cublas_v2.h ]]; then
        echo "A times 2I: trace 65792, corner of A 256" >"$folder/cublas.out"
        "$bin/rootball-c++" -O2 -s -I"$cuda/include" "$tests/../examples/cublas/multiply.cpp" \
            -L"$cuda/lib64" -lcublas -lcudart -o "$folder/cublas" || status=1
    fi
    return "$status"
}

# ACC_DEVICE_TYPE rules out the host fallback, on which every program would pass.
run_one() {
    local program=${1%.out} output
    output=$(ACC_DEVICE_TYPE=nvidia timeout 20 "$program" 2>&1) && [[ $output == "$(<"$1")" ]] && return
    printf 'FAIL %s: %s\n' "$(basename "$program")" "${output:0:400}"
    return 1
}

run() {
    local expected=("$1"/*.out)
    export LD_LIBRARY_PATH=$1/lib:$cuda/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export -f run_one
    # shellcheck disable=SC2016 # the inner shell expands it
    printf '%s\0' "${expected[@]}" | xargs -0 -n 1 -P 8 bash -c 'run_one "$0"' || return 1
    echo "${#expected[@]} passed"
}

case ${1:-} in
build) build "$2" "$3" ;;
run) run "$(realpath "$2")" ;;
test)
    "$2/bin/rootball" info --has cuda || exit 77
    "$tests/can_wrap.sh" "$2" || exit 77
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    build "$2" "$folder" && run "$folder"
    ;;
*) echo "usage: on_gpu.sh build BUILD_DIR FOLDER | run FOLDER | test BUILD_DIR" >&2 && exit 2 ;;
esac
