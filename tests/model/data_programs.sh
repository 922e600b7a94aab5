#!/usr/bin/env bash
# Tries generated programs: data_programs.sh BUILD_DIR sim|check|gpu deep|standard FIRST COUNT [LAYOUTS]
# Each seed's scenario runs with several layouts of its memory. None may be wrong, and under 2% may
# stop. To see one: BUILD_DIR/tests/model/generate_data KIND SEED 1, built with data/places.c, and run
# with the arguments 0 LAYOUT. BUILD_INTO and BUILT_IN are as for programs/run.
set -euo pipefail
build=$(realpath "$1") mode=$2 kind=$3 first=$4 count=$5 layouts=${6:-4}
data=$(realpath "$(dirname "$0")")/data
readonly BATCH=100
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
folder=${BUILD_INTO:-${BUILT_IN:-$scratch}}
export ASAN_OPTIONS=detect_leaks=0
read -ra sanitize <<<"${SANITIZE:+${SANITIZE/-fsanitize=undefined/}}"
option=--acc=$mode
[[ $mode != check ]] || option=--check
if [[ $mode == gpu && -z ${BUILD_INTO:-} ]]; then
    "$build/bin/rootball" info --has cuda || exit 77
    export ACC_DEVICE_TYPE=nvidia
fi

# build_batch PROGRAM FIRST COUNT: also PROGRAM.oracle, which knows the answers. Without -pie, ids
# look like addresses.
build_batch() {
    local source=$scratch/$kind-$2.c oracle=(gcc)
    "$build/tests/model/generate_data" "$kind" "$2" "$3" >"$source"
    [[ $kind == deep ]] || oracle=("$build/bin/rootball-cc" --acc=sim --shallow "${sanitize[@]}")
    "${oracle[@]}" -w -I"$data" "$source" "$data/places.c" -o "$1.oracle"
    "$build/bin/rootball-cc" "$option" "${sanitize[@]}" -O1 -g1 -w -no-pie -I"$data" "$source" \
        "$data/places.c" -o "$1"
}

runs=0 stops=0 wrong=0

# try PROGRAM SCENARIO SEED LAYOUT. A stop must come before any wrong line, and name a fix.
try() {
    local expected printed said status=0
    expected=$(unset ACC_DEVICE_TYPE && exec "$1.oracle" "$2" "$4")
    printed=$(timeout 60 "$1" "$2" "$4" 2>"$scratch/err") || status=$?
    said=
    [[ ! -s $scratch/err ]] || said=$(grep -v "runs on one thread\|do not overlap" "$scratch/err" || true)
    runs=$((runs + 1))
    if [[ $status == 0 && $printed == "$expected" && -z $said ]]; then
        return
    elif [[ $status == 1 && $expected == "$printed"* && $said == *error:*fix:* && $said != *'--check found'* ]]; then
        stops=$((stops + 1))
        echo "STOP  $kind $3, layout $4: ${said%%$'\n'*}"
    else
        wrong=$((wrong + 1))
        echo "WRONG $kind $3, layout $4: exit $status; ${said%%$'\n'*}"
    fi
}

for ((start = first; start < first + count; start += BATCH)); do
    size=$((first + count - start < BATCH ? first + count - start : BATCH))
    program=$folder/$kind-$start.$mode
    [[ -n ${BUILT_IN:-} ]] || build_batch "$program" $start $size
    [[ -z ${BUILD_INTO:-} ]] || continue
    for ((seed = start; seed < start + size; seed++)); do
        for ((layout = seed * layouts; layout < (seed + 1) * layouts; layout++)); do
            try "$program" $((seed - start)) $seed $layout
        done
    done
    [[ -n ${BUILT_IN:-} ]] || rm "$program" "$program.oracle"
done
[[ -z ${BUILD_INTO:-} ]] || exit 0
echo "$count $kind scenarios, $runs runs: $wrong wrong, $stops stopped"
((runs > 0 && wrong == 0 && stops * 50 < runs))
