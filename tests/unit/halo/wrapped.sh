#!/usr/bin/env bash
# Builds data/wrapped.c with the wrapper and checks its result: wrapped.sh BUILD_DIR OPTION...
set -euo pipefail
build=$1
shift
"$(dirname "$0")/../../can_wrap.sh" "$build" || exit 77
if [[ $1 == --acc=gpu ]] && ! "$build/bin/rootball" info --has cuda; then
    exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$build/bin/rootball-cc" "$@" -O2 -I"$build/include" "$(dirname "$0")/data/wrapped.c" \
    -o "$scratch/wrapped"
"$scratch/wrapped" >"$scratch/output" 2>&1 || echo "exit status $?" >>"$scratch/output"
diff -u <(echo "ends 2002, ages 1000 1, sum 1003002") "$scratch/output"
