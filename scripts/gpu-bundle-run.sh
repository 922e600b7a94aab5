#!/usr/bin/env bash
# Runs an unpacked bundle:
#   run [CTEST_OPTION...]   the tests and examples that need a GPU, 16 at a time; or those that the options pick
#   run bench [OPTION...]   the benchmark
#   run exec COMMAND...     any command, in the bundle's folder and with its libraries
set -euo pipefail
cd "$(dirname "$0")"
export LD_LIBRARY_PATH=$PWD/runtime:$PWD/build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

case ${1-} in
bench) exec source/bench/run build/bench/programs "${@:2}" ;;
exec) exec "${@:2}" ;;
esac

# CTest's files have absolute paths. The build folder may lie inside the source, so it goes first.
{ read -r old_build && read -r old_source && read -r old_cmake; } <origin
while IFS= read -r -d '' file; do
    text=$(<"$file")
    text=${text//"$old_cmake"/"$(command -v cmake)"}
    text=${text//"$old_build"/@BUILD@}
    text=${text//"$old_source"/"$PWD/source"}
    printf '%s\n' "${text//@BUILD@/"$PWD/build"}" >"$file"
done < <(find build -name CTestTestfile.cmake -print0)
printf '%s\n' "$PWD/build" "$PWD/source" "$(command -v cmake)" >origin

(($#)) || set -- -L gpu
export BUILT_IN=$PWD/programs
exec ctest --test-dir build -j 16 --timeout 300 --output-on-failure --no-tests=error "$@"
