#!/usr/bin/env bash
# Packs a build for a GPU machine that cannot build it: gpu-bundle.sh BUILD_DIR OUTPUT.tar.xz
# There, unpack it and call rootball-bundle/run. That needs ctest, and a glibc as new as this one.
set -euo pipefail
if (($# != 2)) || [[ ! -f $1/CMakeCache.txt ]]; then
    echo "usage: $0 BUILD_DIR OUTPUT.tar.xz" >&2
    exit 2
fi
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }
build=$(cached "$1" rootball_BINARY_DIR) source=$(cached "$1" rootball_SOURCE_DIR)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/rootball-bundle
mkdir -p "$bundle"/{build,programs,source,runtime} "$(dirname "$2")"

tar -C "$build" -c --exclude={CMakeFiles,Testing,packages,./include,'*.a','*.o','.ninja*'} \
    --exclude={build.ninja,Makefile,compile_commands.json} . | tar -C "$bundle/build" -x
echo "Building the test programs for a GPU"
BUILD_INTO=$bundle/programs ctest --test-dir "$build" -j "${JOBS:-$(nproc)}" -L gpu -R '^(programs|model)\.' \
    --output-on-failure >"$scratch/log" || sed '/Start  *[0-9]*:\|Passed\|Disabled/d' "$scratch/log"
cp -R "$source"/{include,tests,examples,bench,docs} "$bundle/source"
cp "$source/scripts/gpu-bundle-run.sh" "$bundle/run"
ln -s ../source/include "$bundle/build/include"
printf '%s\n' "$build" "$source" "$(cached "$build" CMAKE_COMMAND)" >"$bundle/origin"
find "$bundle"/{build,programs} -type f -executable -exec strip --strip-debug {} + 2>/dev/null || true

# Offloaded code works only with the libgomp of the GCC that built it.
for library in libgomp.so.1 libgomp-plugin-nvptx.so.1 libcmocka.so.0; do
    path=$("$(cached "$build" CMAKE_C_COMPILER)" -print-file-name=$library)
    if [[ -f $path ]]; then cp -L "$path" "$bundle/runtime"; fi
done

tar -C "$scratch" -c rootball-bundle | xz -T0 -3 >"$2"
echo "Wrote $2"
