#!/bin/sh
# on_gpu.sh BUILD: runs the runtime's test programs on an NVIDIA GPU. Exits 77 without one.
set -eu
build=$1
data=$(dirname "$0")/data
if ! "$build/bin/rootball" info --has cuda || ! "$(dirname "$0")/../../can_wrap.sh" "$build"; then
    echo "this needs an NVIDIA GPU and rootball-cc"
    exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for name in sections implicit guard routines managed; do
    mode=gpu
    [ $name != managed ] || mode=managed
    "$build/bin/rootball-cc" --acc=$mode -O2 -pthread -I"$data" "$data/$name.c" \
        "$data/no_directives.c" -o "$scratch/$name"
    ACC_DEVICE_TYPE=nvidia "$scratch/$name"
done
