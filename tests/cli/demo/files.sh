#!/bin/sh
# demo.sh DEMO: one image in the forms that people save gives one result, and bad files are named.
set -eu

demo=$(realpath "$1")
data=$(realpath "$(dirname "$0")/data")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset IMAGES
status=0

complain() {
    echo "FAILED: $1"
    cat log
    status=1
}

expect_same() {
    rm -f result.ppm
    if ! "$demo" -o result.ppm "$@" >log 2>&1 || ! cmp -s result.ppm expected.ppm; then
        complain "$* ${IMAGES:-}"
    fi
}

same() {
    printf '%b' "$2" >"$1"
    expect_same "$1"
}

refused() {
    printf '%b' "$2" >bad.ppm
    rm -f result.ppm
    if "$demo" -o result.ppm bad.ppm >log 2>&1 || ! grep -q "bad.ppm: .*$1" log || [ -e result.ppm ]; then
        complain "$1"
    fi
}

# The first sample is a line feed's value, and the second a comment sign's.
pixels='\n#\rAAAzzz \t~'
printf '%b' "P6\n2 2\n255\n$pixels" >raw.ppm
"$demo" -o expected.ppm raw.ppm >log

same crlf.ppm "P6\r\n2 2\r\n255\r\n$pixels"
same cr.ppm "P6\r2 2\r255\r$pixels"
same comments.ppm "P6 # made by\n#\n2#x\n2\n# 1 2\n255\n$pixels\n"
same cr_alone.ppm "P6 2 2 255\r$pixels"
same cr_then_image.ppm "P6 2 2 255\r${pixels}P6 1 1 255 abc"
same one_crlf.ppm "P6 2 2 255\r\n$pixels"
same comment_and_blank.ppm "P6\n2 2\n255#c\n\n$pixels"
same comment_as_blank.ppm "P6\n2 2\n255#c\n$pixels"
same two_comments.ppm "P6\n2 2\n255#c\n#d\n $pixels\n"
same windows_comment.ppm "P6\r\n2 2\r\n255#c\r\n\r\n$pixels"
same two.ppm "P6 2 2 255 ${pixels}P6 1 1 255 abc"
same deep.ppm 'P6\n2 2\n65535\n\n\n##\r\rAAAAAAzzzzzz  \t\t~~'
same plain.ppm 'P3\n2 2\n255\n10 35 13 65 65 65\n122 122 122 32 9 126'
same windows.ppm '\0357\0273\0277P3\r\n2 2\r\n510\r\n20 70 26\t130 130 130 # a\r\n244 244 244 64 18 252\r\n\r\n'
printf 'P3 1 1 255 9 9 9' >colour.ppm
printf 'P2 1 1 255 9' >grey.pgm
"$demo" -o colour.out colour.ppm >log
if ! "$demo" -o grey.out grey.pgm >log || ! cmp -s grey.out colour.out; then
    complain grey.pgm
fi

for valid in "$data"/*.ppm; do
    "$demo" -o result.ppm "$valid" >log 2>&1 || complain "$valid"
done

cp raw.ppm "café d'été (1).ppm"
cp raw.ppm "a b.ppm"
IMAGES="café d'été (1).ppm" expect_same
IMAGES="'a b.ppm' cr*.ppm" expect_same
if IMAGES="\$(touch ran)" "$demo" -o result.ppm >log 2>&1 || [ -e ran ]; then
    complain "a command in IMAGES"
fi
if "$demo" -o raw.ppm raw.ppm >log 2>&1 || "$demo" missing.ppm >log 2>&1 || "$demo" . >log 2>&1 ||
    "$demo" -o no/such/folder.ppm raw.ppm >log 2>&1; then
    complain "a bad path"
fi

refused empty ''
refused 'not a PPM' '\0211PNG\r\n'
refused UTF-16 '\0377\0376P\00003\0000'
refused 'truncated.*height' 'P6\n2'
refused 'truncated.*pixel 2 of row 2' 'P6\n2 2\n255\nabcdefghij'
refused 'truncated.*pixel 1 of row 1' 'P6\n1 1\n65535\nabcde'
refused 'truncated.*pixel 1 of row 1' 'P6\r\n1 1\r\n255\r\nab'
refused 'width is not' 'P6\n-2 2\n255\n'
refused 'is 0' 'P6\n0 2\n255\n'
refused 'limit' 'P6\n60000 60000\n255\n'
refused 'width is over' 'P6\n99999999999999999999999 1\n255\n'
refused 'pixel 1 of row 1 is over 15' 'P3\n1 1\n15\n1 16 1\n'
refused 'pixel 1 of row 1 is not' 'P3\n1 1\n255\n1 2.5 1\n'
refused 'more data' 'P6\n1 1\n255\nabcdef'
exit "$status"
