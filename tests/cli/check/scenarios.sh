#!/usr/bin/env bash
# scenarios.sh BIN_DIR SOURCE [OPTION...]: builds SOURCE with --check and runs each of its scenarios.
#   // flags: ...        more options
#   SCENARIO(name)       must be silent and succeed, unless there are comments for it:
#   // name: text        it must fail with one error, whose report has this text; @ is this line
set -u
bin=$(realpath "$1") source=$(basename "$2")
cd "$(dirname "$2")" || exit 2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
compiler=rootball-cc
[[ $source == *.cpp ]] && compiler=rootball-c++
read -ra flags < <(sed -n 's|^// flags:||p' "$source")
"$bin/$compiler" --check -O2 -pthread "${flags[@]}" "$@" "$source" -o "$scratch/program" -lm || exit 1

# Prints what is wrong with one scenario's run.
judge() {
    local name=$1 status=$2 said=$3 line text wanted=0
    while IFS=: read -r line text; do
        text=${text##*"// $name: "}
        text=${text//@/$source:$line}
        wanted=1
        [[ $said == *"$text"* ]] || echo "the report lacks '$text'"
    done < <(grep -nF "// $name: " "$source")
    if ((wanted)); then
        ((status != 0 && status != 124)) || echo "exit $status, where a report was due"
        [[ $(grep -c '^rootball: error' <<<"$said") == 1 ]] || echo "there must be one error"
    elif ((status != 0)) || [[ -n $said ]]; then
        echo "exit $status, where silence was due"
    fi
}

passed=0 failed=0
while read -r name; do
    status=0
    said=$(timeout 60 "$scratch/program" "$name" 2>&1 >/dev/null) || status=$?
    wrong=$(judge "$name" "$status" "$said")
    [[ -z $wrong && -z ${VERBOSE:-} ]] || printf '== %s %s\n%s\n' "$name" "${wrong:+FAILS: $wrong}" "$said"
    if [[ -z $wrong ]]; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
done < <(sed -n 's/^SCENARIO(\([a-z_0-9]*\)).*/\1/p' "$source")
echo "$source: $passed passed, $failed failed"
((passed > 0 && failed == 0))
