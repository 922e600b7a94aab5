#!/bin/sh
# remedy.sh LIMIT: the case works, silently, with its remedy, and only with it.
set -eu
export ASAN_OPTIONS=detect_leaks=0
said=$(./declared "$1" 2>&1) || true
echo "with the remedy: $said"
[ "$said" = "$1 works" ]
if ./inferred "$1"; then
    echo "it works without the remedy: either the limit is gone, or the case misses it"
    exit 1
fi
