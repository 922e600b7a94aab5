#!/usr/bin/env bats
# What a GPU cannot do is refused at the link, at its line and in every mode.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

# Writes bad.c, in which a kernel on line 7 calls `outer`, which calls `inner` on line 3.
with_inner() {
    cat >bad.c <<END
#include <stdio.h>
#include <openacc.h>
$1
static int outer(int x) { return inner(x) + 1; }
int main(int n, char **v) {
#pragma acc parallel copy(n)
    n = outer(n);
    return n != 3;
}
END
}

@test "a function that a GPU lacks is refused with the calls that lead to it" {
    with_inner 'static int inner(int x) { return x + remove("file"); }'
    for target in gpu sim multicore; do
        run -1 cc --acc=$target bad.c -o bad
        says "bad.c:3:"
        says "error: device code calls 'remove'"
        says "bad.c:7: the kernel calls 'outer'"
        says "bad.c:4: which calls 'inner'"
        [ "$(grep -c error: <<<"$output")" = 1 ]
        [ ! -e bad ]
    done
}

@test "the calls are named in C++ too" {
    with_inner 'template <class T> T inner(T x) { return x + remove("file"); }'
    run -1 cxx -x c++ bad.c
    says "bad.c:7: the kernel calls 'outer'"
    says "bad.c:4: which calls 'inner'"
}

@test "a branch that only the host takes is no obstacle" {
    with_inner 'static int inner(int x) { if (acc_on_device(acc_device_host)) remove("file"); return x + 1; }'
    for target in gpu sim multicore; do
        cc --acc=$target bad.c -o good
        ./good
    done
}

@test "what only the host's processor or compiler has is refused at its line" {
    while IFS='|' read -r wanted inner; do
        with_inner "$inner"
        run -1 cc bad.c
        says "bad.c:3:"
        says "$wanted"
    done <<'END'
long double|static int inner(int x) { return x * 1.1L; }
inline assembly|static int inner(int x) { __asm__ volatile("nop"); return x; }
variable number of arguments|static int inner(int x, ...) { __builtin_va_list l; __builtin_va_start(l, x); x += __builtin_va_arg(l, int); __builtin_va_end(l); return x; }
thread-local variable 'own'|_Thread_local int own; static int inner(int x) { return x + own; }
acc_malloc, which is for the host alone|static int inner(int x) { return x + !acc_malloc(8); }
END
}

@test "a helper may not use a global of which each iteration has a copy" {
    cat >bad.c <<'END'
int i, sum, t, own[1], a[8];
static int at(void) { return a[i] + t + own[0]; }
static void add(int x) { sum += x; }
int main(void) {
#pragma acc parallel loop
    for (i = 0; i < 8; i++) a[i] = at();
#pragma acc kernels loop independent
    for (int k = 0; k < 8; k++) { t = k; a[k] = at(); }
#pragma acc parallel loop reduction(+:sum)
    for (int k = 0; k < 8; k++) add(k);
#pragma acc parallel loop private(own)
    for (int k = 0; k < 8; k++) { own[0] = k; a[k] = at(); }
}
END
    run -1 cc bad.c
    says "bad.c:6:5: error: device code calls 'at', which uses the global 'i', but each iteration"
    says "calls 'at', which uses the global 't'"
    says "calls 'at', which uses the global 'own'"
    says "calls 'add', which changes the global 'sum' while it is reduced"
}

@test "a helper that another file left on the host gets a remedy, which works" {
    with_inner 'int inner(int x);'
    echo 'int inner(int x) { return x + 1; }' >inner.c
    run -1 cc bad.c inner.c
    says "calls 'inner', which was not compiled for the GPU"
    printf '#pragma acc routine seq\nint inner(int);\n' >inner.h
    cc -include inner.h bad.c inner.c -o good
    ./good
}

@test "code that clang refuses is an error only once a kernel reaches it" {
    with_inner 'int inner(int x);'
    printf '#pragma acc routine seq\nint other(void);\nint inner(int x) {\nint nested(void) { return x; }\nreturn nested() + 1; }\n' >inner.c
    cc -c inner.c
    run -1 cc bad.c inner.o
    says "inner.c:4:"
    says "reaches code that clang, which compiles kernels, refuses"
}

@test "a throw stops the kernel and names its line" {
    printf '#include <stdexcept>\nint main(int n, char **) {\n#pragma acc serial\nif (n == 1) throw std::runtime_error("one");\n}\n' >throws.cpp
    cxx throws.cpp -o throws
    ./throws spared
    run ! ./throws
    says "throws.cpp:4: a kernel throws an exception"
}

@test "a kernel stops at a static with a destructor that the host has not made" {
    printf 'struct Log { int n; ~Log() {} };\nint count() { static Log log; return log.n; }\nint main(int n, char **) {\nif (n == 1) count();\n#pragma acc serial copy(n)\nn = count();\nreturn n; }\n' >first.cpp
    cxx first.cpp -o first
    ./first
    run ! ./first unmade
    says "first.cpp:2: a kernel is the first to reach this static"
}

@test "a call through a pointer stops if its target is unknown, or is the host's alone" {
    cat >pointers.c <<'END'
#include <stdio.h>
int hidden(int x);
int (*find_hidden(void))(int);
static int fine(int x) { return x; }
static int removes(int x) { return x + remove("file"); }
int main(int n, char **v) {
    int (*chosen)(int) = n == 1 ? fine : n == 2 ? removes : find_hidden();
#pragma acc serial copy(n)
    n = chosen(n);
    return n != 1;
}
END
    echo 'static int hidden(int x) { return -x; } int (*find_hidden(void))(int) { return hidden; }' >hidden.c
    cc pointers.c hidden.c -o pointers
    ./pointers
    run ! ./pointers one
    says "pointers.c:9: a kernel calls 'removes' through a pointer, and that calls 'remove'"
    run ! ./pointers one two
    says "pointers.c:9: a kernel calls through a pointer that is null, or leads to a function"
}

@test "the host stops if it calls what only a kernel has" {
    cat >made.cpp <<'END'
#pragma acc routine seq
int elsewhere();
struct Shape { virtual int sides() const = 0; };
struct Square : Shape { int sides() const override { return 4; } };
inline void *operator new(unsigned long, Shape *place) { return place; }
int main(int n, char **) {
    int (*twice)(int);
    long room[1];
#pragma acc serial copyout(twice, room)
    { twice = [](int x) { return 2 * x; }; new ((Shape *)room) Square; n += elsewhere(); }
    return n == 1 ? twice(0) : ((Shape *)room)->sides();
}
END
    printf '#pragma acc routine seq\nint elsewhere() { return 0; }\n' >elsewhere.cpp
    # UBSan would stop it first, as such a vtable has no type_info.
    cxx -fno-sanitize=vptr made.cpp elsewhere.cpp -o made
    run ! ./made
    says "through a pointer that a kernel has made, but only device code has that function"
    run ! ./made square
    says "only device code has the vtable for Square"
}

@test "the scheduler's remarks come once, and obey -w, -Werror and --info" {
    printf 'int main(int n, char **v) {\nstatic int a[100];\n#pragma acc kernels copy(a)\nfor (int i = 1; i < 100; i++) a[i] = a[i - 1] * a[i / 2] + n;\n}\n' >slow.c
    run -0 cc --acc=gpu slow.c
    [ "$(grep -c 'warning: .*one thread' <<<"$output")" = 1 ]
    run -0 cc -w slow.c
    [ -z "$output" ]
    run -1 cc -Werror slow.c
    cc -w -c slow.c
    run -0 cc slow.o
    [ -z "$output" ]
    for stop in -c -g; do
        run -0 cc -w --info "$stop" slow.c
        [ "$(grep -c '^slow.c:4:.*note: ' <<<"$output")" = 1 ]
    done
}
