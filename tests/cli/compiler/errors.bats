#!/usr/bin/env bats
# What the wrapper cannot translate is an error at the right line, and leaves no object behind.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

# refuses LINE...: the lines go in a function, from line 4 of bad.c on.
refuses() {
    printf '%s\n' 'struct s { int n; int *p; int (*f)(int); };' '#define SECTION p[0:]' \
        'void f(struct s s, int *p, int n) {' "$@" '}' >bad.c
    run -1 cc -c bad.c
    [ ! -e bad.o ]
}

@test "the caret is under the user's own text, past tabs and continuation lines" {
    refuses $'\t#pragma acc data   copy(s) \\\r' $'\t    copyni(p[0:n])\r' ';'
    says "bad.c:5:13: error: 'copyni' is not a clause of 'data'"
    says $'    5 |             copyni(p[0:n])\n      |             ^'
}

@test "a fault inside a macro is shown expanded" {
    refuses '#pragma acc update self(SECTION)'
    says "bad.c:4:"
    says "the length of 'p' must be given"
    says 'self(p[0:])'
}

@test "names and types in clauses are checked" {
    refuses '#pragma acc update self(q[0:n])'
    says "bad.c:4:25: error: use of undeclared identifier 'q'"
    refuses '#pragma acc update self(s.r)'
    says "no member named 'r'"
    refuses '#pragma acc update self(p[0:n][0:n])'
    says "'p' is not a pointer or an array at this level"
    refuses '#pragma acc enter data attach(s)'
    says "'attach' needs a pointer"
    refuses '#pragma acc update self(p[0:m])'
    says "bad.c:4:"
    says "undeclared identifier 'm'"
    refuses '#pragma acc update self(p[0:1.5])'
    says "bad.c:4:29: error: the bound '1.5' is not an integer"
    refuses '#pragma acc parallel copy(s.p[n / 2.0f:1])' ';'
    says "the bound 'n / 2.0f' is not an integer"
}

@test "misplaced directives" {
    refuses '#pragma acc data copy(s)'
    says "expected a statement after 'data'"
    refuses '#pragma acc parallel loop' 'while (n) n--;'
    says "expected a 'for' loop"
    refuses 'if (n)' '#pragma acc update self(s)' 'n++;'
    says "bad.c:5:13: error: 'update' cannot be the body of a statement"
    refuses '#pragma acc parallel' '{' '#pragma acc update self(s)' '}'
    says "cannot be inside a compute construct"
    refuses '}' '#pragma acc update self(s)' 'void g(void) {'
    says "outside any function"
}

# warns CLAUSE STATEMENT: the statement is the kernel, on line 4 of cast.c.
warns() {
    echo 'struct base { int kind; }; struct big { struct base base; int *p; };' >cast.h
    printf '%s\n' '#include "cast.h"' 'void f(struct base *b, struct big *big, char *bytes) {' \
        "#pragma acc serial $1" "$2" '}' >cast.c
    run -0 cc -c cast.c
}

@test "a cast whose pointers cannot be followed is a warning" {
    warns '' '*((struct big *)(bytes + b->kind))->p = 1;'
    says "cast.c:4:3: warning: the pointers in 'struct big' are not followed: this cast makes one"
    says "or name each such object in a data clause, as a 'struct big'"
    warns 'copy(big[0:1])' '*((struct big *)(bytes + b->kind))->p = 1;'
    [[ $output != *"struct big"* ]]
}

@test "default(none) still demands a clause" {
    refuses '#pragma acc serial default(none)' 'p[0] = 1;'
    says "bad.c:5:1: error: 'p' is in no data clause"
    refuses '#pragma acc serial default(none) copy(p[0:1])' 'p[0] = n;'
    says "bad.c:5:8: error: 'n' is in no data clause"
}

@test "what cannot be firstprivate" {
    refuses '#pragma acc parallel firstprivate(*p)' 'p[0] = s.n;'
    says "bad.c:4:35: error: '*p' cannot be firstprivate: it is not a variable"
    refuses '#pragma acc parallel firstprivate(p[1:])' 'p[1] = 0;'
    says "its length is not given"
    refuses 'int **rows = &p;' '#pragma acc parallel firstprivate(rows[0:1][0:n])' 'rows[0][0] = 0;'
    says "its rows lie apart"
}

@test "an element past the end of its array, where a section was meant, stops the program" {
    printf '%s\n' 'int main(int n, char **words) { int v[4][2];' '#pragma acc data create(v[n + 2][1])' ';' \
        '#pragma acc data create(v[n + 3][2])' '; }' >count.c
    cc count.c -o count
    run -1 ./count
    says "count.c:4: v[n + 3][2] is one element, and lies outside the allocation"
    says "write v[0:n + 3][0:2]"
}

@test "declarations that cannot be right" {
    update='#pragma acc update self(s)'
    refuses '#pragma rootball shape(struct s: q[0:n])' "$update"
    says "'s' has no member named 'q'"
    says "it has: n p f"
    refuses '#pragma rootball shape(struct t: p[0:n])' "$update"
    says "'struct t' is not a struct or class"
    refuses '#pragma rootball shape(struct s: p[0:n]) exclude(p)' "$update"
    says "contradicts"
    refuses '#pragma rootball shape(struct s: p[0:n][0:n])' "$update"
    says "too many sections"
    refuses '#pragma rootball shape(struct s: p[0:count])' "$update"
    says "bad.c:4:"
    says "count"
}

@test "broken source gets GCC's own message" {
    refuses 'real x[4];' '#pragma acc serial copy(x)' 'x[0] = 1;'
    says "bad.c:4:1: error: unknown type name 'real'"
    refuses '#pragma acc serial' '{ p[0] = ; }'
    says "bad.c:5:10: error: expected expression before"
    refuses '#include "absent.h"' '#pragma acc wait'
    says "absent.h: No such file"
    refuses '#pragma acc serial' '{ {'
    says "bad.c:"
}
