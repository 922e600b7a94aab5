#!/bin/bash
# The checker's row: the whole demo, which checks its own result. The programs lie in ../check.
set -eu
programs=$(dirname "$0")/../check

runs=3 selected=all
for argument; do
    # shellcheck disable=SC2053 # the argument is a pattern
    case $argument in
    --quick) runs=1 ;;
    -*) ;;
    *) if [[ check == $argument ]]; then selected=named; else selected=${selected/all/none}; fi ;;
    esac
done
[[ $selected != none ]] || exit 0
if ! ldd "$programs/check" >/dev/null 2>&1 || ldd "$programs/check" | grep -q 'not found'; then
    echo "skipped --check: its libraries are not on this machine"
    exit 0
fi

# time_demo METHOD PROGRAM
time_demo() {
    local run start said note="" times=()
    for ((run = 0; run < runs; run++)); do
        start=$(date +%s%N)
        said=$("$2" -o /dev/null 2>&1) || note="with a report"
        times+=($(($(date +%s%N) - start)))
        [[ $said == *"the host agrees"* ]] || { echo "$said" >&2 && exit 1; }
    done
    printf 'check\tthe whole demo\t%s\t%se-9\ts\t0\t%s\n' "$1" \
        "$(printf '%s\n' "${times[@]}" | sort -n | sed -n "$((runs / 2 + 1))p")" "$note"
}
time_demo "rootball-cc --acc=sim" "$programs/sim"
time_demo "rootball-cc --check" "$programs/check"
