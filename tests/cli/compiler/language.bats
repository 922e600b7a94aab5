#!/usr/bin/env bats
# What OpenACC forbids in a directive, a loop or an atomic is an error that names the cause.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

loop='for (int i = 0; i < n; i++)'

# write LINE...: the lines go in a function, from line 4 of a.c on.
write() {
    printf '%s\n' 'struct s { int n, bit : 1; int *p; double x; };' 'int g(int);' \
        'void f(struct s s, int *p, int n, double d) {' "$@" '}' >a.c
}

# refuses MESSAGE LINE...
refuses() {
    write "${@:2}"
    run -1 cc -c a.c
    says "$1"
    [ ! -e a.o ]
}

accepts() {
    write "$@"
    run -0 cc -Werror -c a.c
    rm a.o
}

@test "an operand is a variable, a member or a section" {
    refuses "a.c:4:29: error: a section is [first:count], with a colon" '#pragma acc update self(p[0 ,n])'
    refuses "no comma" '#pragma acc update self(p[0:n,1])'
    refuses "not an expression with '+'" '#pragma acc update self(p+1[0:n])'
    refuses "not an expression with '++'" '#pragma acc update self(p++)'
    refuses "not an expression with '='" '#pragma acc update self(n = 1)'
    refuses "cannot expand a parameter pack" '#pragma acc update self(p...)'
    refuses "fix: write (*p)[0:n]" '#pragma acc update self(*p[0:n])'
    accepts '#pragma acc update self((p + 1)[0:n], s.p[n ? 1 : 2:g((0, n))], *p)'
}

@test "a bound is an integer, and a length is not negative" {
    refuses "length cannot be negative" '#pragma acc update self(p[0:-1])'
    refuses "'2 - 3' is -1" '#pragma acc update self(p[0:2 - 3])'
    refuses "the bound 'p' is not an integer" '#pragma acc update self(p[0:p])'
    update='#pragma acc update self(s)'
    refuses "the bound 'p' is not an integer" '#pragma rootball shape(struct s: p[0:p])' "$update"
    refuses "the bound 'x + 1' is not an integer" '#pragma rootball shape(struct s: p[0:x + 1])' "$update"
    refuses "length cannot be negative" '#pragma rootball shape(struct s: p[0:-2])' "$update"
    accepts '#pragma rootball shape(struct s: p[-1:(long)x + p[0]])' "$update"
}

@test "clauses that are missing, repeated or at odds" {
    refuses "'set' needs default_async, device_num or device_type" '#pragma acc set'
    refuses "'set' needs" '#pragma acc set if(n)'
    refuses "'gang' cannot be combined with 'seq'" '#pragma acc parallel loop seq gang' "$loop;"
    refuses "'independent' cannot be combined with 'auto'" '#pragma acc kernels loop auto independent' "$loop;"
    refuses "'tile' cannot be combined with 'collapse'" '#pragma acc parallel loop collapse(1) tile(4)' "$loop;"
    refuses "a second 'vector' clause" '#pragma acc parallel loop vector vector' "$loop;"
    refuses "'write' cannot be combined with 'read'" '#pragma acc atomic read write' 'n = *p;'
    refuses "'n' cannot be in both 'private' and 'firstprivate'" '#pragma acc parallel private(n) firstprivate(n)' ';'
    refuses "'vector' cannot be combined with 'gang'" '#pragma acc routine(g) gang vector'
    refuses "no function 'h' is declared" '#pragma acc routine(h) seq'
    refuses "expected a function after 'routine'" '#pragma acc routine seq' 'int x;'
}

@test "modifiers and sizes" {
    refuses "the modifier 'zero' is not supported here" '#pragma acc data copyin(zero: n)' ';'
    refuses "the modifier 'length' is not supported here" '#pragma acc parallel loop gang(length: 2)' "$loop;"
    refuses "at most 3 values" '#pragma acc parallel num_gangs(1, 2, 3, 4)' ';'
    refuses "one expression" '#pragma acc parallel vector_length(32, 2)' ';'
    refuses "'num_workers' cannot be negative" '#pragma acc parallel num_workers(-2)' ';'
    refuses "expected a constant from 1 to 3" '#pragma acc parallel loop gang(dim: 4)' "$loop;"
    refuses "expected a constant" '#pragma acc parallel loop collapse(n)' "$loop $loop;"
    refuses "undeclared identifier 'm'" '#pragma acc kernels loop vector(m)' "$loop;"
    accepts '#pragma acc kernels loop gang(num: n, static: *) worker(num: 2) vector(length: 32)' "$loop p[i] = 0;"
}

@test "loops and levels nest as the standard says" {
    refuses "a.c:6:13: error: a gang loop cannot be inside the vector loop on line 4" \
        '#pragma acc parallel loop vector' "$loop" '#pragma acc loop gang' "$loop;"
    refuses "a call of the worker routine 'g' cannot be inside the worker loop" \
        '#pragma acc routine(g) worker' '#pragma acc parallel loop worker' "$loop g(i);"
    refuses "a gang loop cannot be in 'h', which is a vector routine" \
        '}' '#pragma acc routine vector' 'void h(int n) {' '#pragma acc loop gang' "$loop;"
    refuses "already has a directive" '#pragma acc parallel loop' '#pragma acc loop' "$loop;"
    refuses "'wait' cannot be inside a compute construct" '#pragma acc serial' '{' '#pragma acc wait' '}'
    refuses "'parallel' cannot be inside a loop" '#pragma acc loop' "$loop" '#pragma acc parallel' ';'
    refuses "expected 3 nested loops, and found 2" '#pragma acc parallel loop collapse(3)' "$loop $loop;"
    refuses "collapse(force:2)" '#pragma acc parallel loop collapse(2)' "$loop { p[i] = 0; $loop; }"
    accepts '#pragma acc parallel loop gang(dim: 2) num_gangs(2, 2)' "$loop" '#pragma acc loop gang' "$loop;"
    accepts '#pragma acc kernels loop gang vector' "$loop" '#pragma acc loop gang vector' "$loop;"
}

@test "no jump leaves a construct or a parallel loop" {
    refuses "a.c:5:39: error: 'break' cannot leave a parallel loop" '#pragma acc parallel loop' "$loop if (p[i]) break;"
    refuses "'goto' cannot leave a parallel loop" '#pragma acc parallel' '{' '#pragma acc loop' "$loop goto out;" 'out:; }'
    refuses "'return' cannot leave a compute construct" '#pragma acc serial' 'return;'
    refuses "'continue' cannot leave a compute construct" "$loop" '#pragma acc kernels' 'continue;'
    accepts '#pragma acc parallel loop' "$loop { switch (i) { case 1: break; default: continue; } goto end; end:; }"
}

@test "what cannot be reduced" {
    refuses "cannot reduce into 'p': it is a pointer" '#pragma acc parallel loop reduction(+:p)' "$loop p[0]++;"
    refuses "something else than numbers" '#pragma acc parallel loop reduction(+:s)' "$loop s.n++;"
    refuses "its type has no operation '|'" '#pragma acc parallel loop reduction(|:d)' "$loop;"
    refuses "names it twice" '#pragma acc parallel loop reduction(+:d) reduction(max:d)' "$loop;"
    refuses "'n' may change in the loop" '#pragma acc parallel loop reduction(+:p[n])' "$loop p[n++]++;"
    refuses "needs a length" '#pragma acc parallel loop private(p[0:])' "$loop p[0] = i;"
}

@test "malformed atomics" {
    refuses "a.c:5:1: error: this is no statement for 'atomic update'" '#pragma acc atomic' '*p = n;'
    says "x OP= expr"
    refuses "no statement for 'atomic update'" '#pragma acc atomic update' '*p %= 2;'
    refuses "no statement for 'atomic read'" '#pragma acc atomic read' 'n = *p + 1;'
    refuses "no statement for 'atomic write'" '#pragma acc atomic write' '*p += 1;'
    refuses "no statement for 'atomic capture'" '#pragma acc atomic capture' '{ n = p[0]; p[1]++; }'
    refuses "no statement for 'atomic capture'" '#pragma acc atomic capture' 'n = *p = 1;'
    refuses "'s' is not a scalar" '#pragma acc atomic write' 's = s;'
    refuses "a bit-field cannot be atomic" '#pragma acc atomic' 's.bit++;'
}

@test "a bind that cannot be followed is an error where a device needs it" {
    printf '%s\n' 'int two() { return 2; }' '#pragma acc routine seq bind(two)' 'auto one = [] { return 1; };' \
        'void f(int *p) {' '#pragma acc serial copy(p[0:1])' '*p = one(); }' >a.cpp
    run -1 cxx -c a.cpp
    says "a.cpp:6:6: error: 'one' has a 'bind' that is not from one plain function to another"
}

@test "kernels may not move a pointer that the host goes on to use" {
    refuses "the host would not see this change of the pointer 'p'" '#pragma acc kernels' "$loop *p++ = 0;" 'g(*p);'
    refuses "the host would not see this change of the pointer 'p'" 'while (g(0))' '#pragma acc kernels' "$loop *p++ = 0;"
    refuses "the host would not see this change of the pointer 'p'" '#pragma acc kernels' '{ p = &n; *p = 0; }' 'g(*p);'
    accepts '#pragma acc kernels' "$loop *p++ = 0;"
}
