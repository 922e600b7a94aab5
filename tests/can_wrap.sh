#!/bin/sh
# can_wrap.sh BUILD_DIR: fails, and says why, if that build's wrapper cannot compile here, as in a
# bundle on a machine with no libclang.
if [ ! -x "$1/bin/rootball-cc" ] || ldd "$1/lib/rootball/rootball-rewrite" | grep 'not found'; then
    echo "skipped: rootball-cc was not built, or does not run here"
    exit 1
fi
