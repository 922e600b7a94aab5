#!/usr/bin/env bash
# fixes.sh BIN_DIR SOURCE: the checker's advice must work. Each fix that is a line to add or
# to change is applied as it stands; then the program must be silent, and print what it prints on
# the host. A program whose fix is anything else has it spelled out in NAME.fix, a script for sed.
#
# In a file of scenarios, every one with a fault is mended. There each line of NAME.fix is a scenario's
# name and a command for sed, which sees only that scenario's lines unless the name ends in +.
set -u
bin=$(realpath "$1") here=$(dirname "$(realpath "$0")") name=$(basename "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$(dirname "$2")" || exit 2
cp "$name" "$scratch"
[[ -f ${name%.*}.fix ]] && cp "${name%.*}.fix" "$scratch/fix"
compiler=rootball-cc
[[ $name == *.cpp ]] && compiler=rootball-c++
read -ra flags < <({ sed -n 's|^// flags:||p' "$name"; sed -sn '1s/^flags://p' "${name%.*}.expect"; } 2>/dev/null | tr '\n' ' ')
for flag in "${flags[@]}"; do
    [[ $flag != -I/* || -d ${flag#-I} ]] || { echo "there is no ${flag#-I}" && exit 77; }
done
folder=$PWD
cd "$scratch" || exit 2

build() { "$bin/$compiler" --check -O2 -w -pthread -I"$folder" "$name" "${flags[@]}" -o program -lm || exit 1; }
apply() { awk -v name="$name" -f "$here/apply_fixes.awk" "$1" "$name"; }

mapfile -t fixed < <(sed -n 's/^SCENARIO(\([a-z_0-9]*\)).*/\1/p' "$name" |
    while read -r run; do grep -qF "// $run: " "$name" && echo "$run"; done)
if ((!${#fixed[@]})) && [[ -f fix ]]; then
    fixed=(main)
    sed -f fix "$name" >mended
else
    ((${#fixed[@]})) || fixed=(main)
    touch fix reports
    for run in "${fixed[@]}"; do
        grep -q "^$run+\? " fix && continue
        [[ -f program ]] || build
        timeout 60 ./program "$run" 2>report >/dev/null
        apply report >/dev/null || { echo "$run has no fix that can be applied:" && cat report && exit 1; }
        cat report >>reports
    done
    sed -E 's/^[a-z_0-9]+\+ //; t; s/^([a-z_0-9]+) (.*)/\/^SCENARIO(\1)\/,\/^}\/{\n\2\n}/' fix >script
    if [[ -s reports ]]; then apply reports; else cat "$name"; fi | sed -f script >mended
fi
diff "$name" mended
mv mended "$name"
build
status=0
for run in "${fixed[@]}"; do
    ACC_DEVICE_TYPE=host timeout 60 ./program "$run" >wanted 2>&1
    timeout 60 ./program "$run" >said 2>&1 && cmp -s said wanted && continue
    echo "$run is not mended:" && cat said
    status=1
done
echo "$name: ${#fixed[@]} fixes were tried"
exit $status
