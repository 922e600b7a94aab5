#!/usr/bin/env bash
# Runs clang-format, shellcheck and clang-tidy: lint.sh BUILD_DIR [PATH...]
# Folders named data, and the groups of programs, hold test inputs, which may be as odd as they like.
set -uo pipefail
build=$(realpath "${1:?usage: lint.sh BUILD_DIR [PATH...]}")
shift
cd "$(dirname "$0")/.." || exit 2
(($#)) || set -- include src tests examples bench scripts .ci

files() { find "${roots[@]}" \( -name data -o -path "tests/programs/*" -type d \) -prune -o -type f "$@" -print0; }
roots=("$@")
status=0

echo "clang-format"
files -regex '.*\.\(c\|h\|cpp\|hpp\|cu\)' | xargs -0 -r clang-format --dry-run -Werror || status=1

echo "layers"
scripts/layers.sh || status=1

echo "shellcheck"
files \( -name '*.sh' -o -name '*.bash' -o -name '*.bats' -o -executable \) |
    xargs -0 -r shellcheck -x --source-path=SCRIPTDIR || status=1

# clang-tidy gets the build's commands less GCC's own flags, and GCC's openacc.h and omp.h.
echo "clang-tidy"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
sed -E 's/ -(fopenacc|fopenmp|foffload|fno-builtin-acc|ftls-|mtls-|fno-tree-|fvect-cost|mstringop|flto|-param)[^ "]*//g' \
    "$build/compile_commands.json" >"$scratch/compile_commands.json"
mkdir "$scratch/include"
for header in openacc.h omp.h; do
    sed 's/__malloc__ ([a-z_]*)/__malloc__/' "$(gcc -print-file-name=include/$header)" \
        >"$scratch/include/$header"
done
files -regex '.*\.\(c\|cpp\)' | while IFS= read -r -d '' file; do
    if grep -qF "/$file\"" "$scratch/compile_commands.json"; then printf '%s\0' "$file"; fi
done | xargs -0 -r -n 4 -P "$(nproc)" clang-tidy --quiet -p "$scratch" --extra-arg=-w \
    --extra-arg="-isystem$scratch/include" 2> >(grep -v ' generated\.$' >&2) || status=1

exit "$status"
