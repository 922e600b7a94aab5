#!/usr/bin/env bats
load common

@test "only locals that hold pointers are cleared" {
    cat >locals.c <<'END'
struct numbers { int n; struct { double v[4000]; } inner; };
struct linked { int n; struct { double v[3000], *p; } inner; };
void use(void *);
void spared(void) { struct numbers local[2]; use(local); }
void cleared(void) { struct linked local[2]; use(local); }
void launch(int n)
{
#pragma acc serial copy(n)
    n++;
}
END
    [[ $(uname -m) == x86_64 ]] || skip "the option below is for x86-64"
    "$BUILD/bin/rootball-cc" --acc=sim -O1 -mstringop-strategy=libcall -S locals.c
    sed -n '/^cleared:/,/\.size/p' locals.s | grep memset
    sed -n '/^spared:/,/\.size/p' locals.s >spared.s
    grep use spared.s
    run -1 grep memset spared.s
}
