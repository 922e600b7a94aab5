#!/usr/bin/env bash
# Checks that the includes in src/ point one way: a part may include itself and the parts that are
# listed before it. A file belongs to the longest part that its path starts with.
set -euo pipefail
cd "$(dirname "$0")/../src"

parts=(
    base/
    shape/
    engine/backend.h engine/entry.h engine/observer.h
    engine/table/ engine/transfer/ engine/plan/ engine/
    kernel/
    device/ halo/ pickle/ insight/ mpi/ tool/
    plugin/ runtime/ insight/acc/
    check/
    compiler/
)

grep -rnE --include='*.[ch]' --include='*.inc' '^#include "[a-z_]+/' . |
    awk -F'[:"]' -v list="${parts[*]}" '
    function rank(path,    i, best) {
        for (i = 1; i <= count; i++)
            if (index(path, part[i]) == 1 && length(part[i]) > length(part[best]))
                best = i
        return best
    }
    BEGIN { count = split(list, part, " ") }
    {
        file = substr($1, 3)
        if (!rank(file))
            problem = "its folder is not listed in scripts/layers.sh"
        else if (rank($4) > rank(file))
            problem = part[rank(file)] " may not include " $4 ", which lies above it"
        else
            next
        print "src/" file ":" $2 ": " problem
        failed = 1
    }
    END { exit failed }'
