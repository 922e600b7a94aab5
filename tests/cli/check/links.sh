#!/usr/bin/env bash
# links.sh BIN_DIR: a program whose compiles and link disagree about --check or sim says so, once.
set -eu
cc=$(realpath "$1")/rootball-cc
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cat >main.c <<'END'
int one(void), two(void);
int main(void)
{
#pragma acc wait
    return one() + two();
}
END
for name in one two; do
    printf 'int %s(void) {\n#pragma acc wait\nreturn 0; }\n' $name >$name.c
    "$cc" --acc=sim -c $name.c
done

# says TEXT: the program succeeds with this one warning.
says() {
    ./program 2>said
    cat said
    [[ $(grep -c '^rootball: warning' said) == 1 ]] && grep -qF -- "$1" said
}

"$cc" --acc=sim -c main.c
"$cc" --check main.o one.o two.o -o program
says "main.c was built without --check"

"$cc" --check main.c one.o two.o -o program
says "one.c was built without --check"

"$cc" --acc=multicore main.o one.o two.o -o program
says "main.c was compiled with --acc=sim, but the program was linked without it"

for option in --check --acc=sim; do
    "$cc" $option main.c one.c two.c -o program
    ./program 2>said
    [[ ! -s said ]]
done
