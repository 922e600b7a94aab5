#!/bin/sh
# header.sh LANGUAGE COMPILER [FLAG...]: rootball.h compiles without a warning, and misuse does not.
# LANGUAGE is c, c++ or cu. Exits with 77 if there is no such compiler.
set -eu

language=$1
shift
if ! command -v "$1" >/dev/null; then
    echo "skipped: there is no $1"
    exit 77
fi
here=$(dirname "$0")
set -- "$@" -x "$language" -I"$here/../../../include" "$here/data/header.c"

if [ "$language" = cu ]; then
    exec "$@" -Werror all-warnings -c -o /dev/null
fi
"$@" -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -fsyntax-only

misuses='ROOTBALL_ARRAY(w->title, 16)
ROOTBALL_STRING(w->title)
ROOTBALL_BYTES(w->title, 16)
ROOTBALL_ARRAY(w->n, 1)
ROOTBALL_ARRAY(w->name, w->name)
ROOTBALL_ARRAY(w->name + 1, 2)
ROOTBALL_ALIAS(w->n)
ROOTBALL_KEEP(w->n)
ROOTBALL_FLEXIBLE(w->name, 2)
ROOTBALL_TABLE(w->name, 2, 2)
ROOTBALL_OBJECT(w->parts, other_shape)
ROOTBALL_MEMBER(w->parts, part_shape)
(void)rootball_copyin(0, w, 1, part_shape)
w->n = 1'
if [ "$language" = c++ ]; then
    misuses="$misuses
ROOTBALL_VECTOR(w->nested)
ROOTBALL_VECTOR_OBJECTS(w->list, other_shape)"
fi

status=0
while read -r misuse; do
    if "$@" -w -fsyntax-only "-DMISUSE=$misuse" 2>/dev/null; then
        echo "this compiles: $misuse"
        status=1
    fi
done <<END
$misuses
END
exit "$status"
