#!/usr/bin/env bash
# remedy.sh LIMIT: the case works, silently, with its remedy. Without it, the case stops,
# or finds its result wrong.
set -eu
export ASAN_OPTIONS=detect_leaks=0
said=$(./declared "$1" 2>&1) || true
echo "with the remedy: $said"
[[ $said == "$1 works" ]]
said=$(./inferred "$1" 2>&1) || true
echo "without it: $said"
[[ $said == *"$1 FAILS" || $said == *"a kernel uses the host's address"* ]]
