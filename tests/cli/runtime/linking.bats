#!/usr/bin/env bats
# Wrapped code beside code that is not, and under the tools that replace malloc.
# shellcheck disable=SC2154 # common.bash sets data
load common

@test "objects built by plain GCC, and library calls, see the wrapped program's device copy" {
    plain -c "$data/mixed_plain.c"
    wrapped -I"$BUILD/include" "$data/mixed.c" mixed_plain.o -o program
    passes ./program
}

@test "plain objects may use GCC 14's flags and kinds, and clauses that overlap" {
    plain -c "$data/plain_calls.c"
    wrapped plain_calls.o -o program
    passes ./program
    fails_with "./program absent" "not present"
}

@test "a plain shared library sees that copy too" {
    plain -fPIC -shared "$data/mixed_plain.c" -o libplain.so
    wrapped -I"$BUILD/include" "$data/mixed.c" "$PWD/libplain.so" -o program
    passes ./program
}

@test "a plain OpenACC program links a wrapped library, which libgomp and libc precede" {
    wrapped -fPIC -shared "$data/plugin.c" -o libwrapped.so
    plain_on_sim -DLINKED "$data/plugin_host.c" "$PWD/libwrapped.so" -o program
    passes ./program
}

@test "a plain program loads and unloads a wrapped library, twice" {
    wrapped -fPIC -shared "$data/plugin.c" -o libwrapped.so
    gcc "${sanitize[@]}" -I"$data" "$data/plugin_host.c" -o program
    passes ./program "$PWD/libwrapped.so"
}

@test "a vector that a plain program filled before it loaded a wrapped library is followed" {
    needs_no_sanitizer
    wrapped -DPLUGIN -fPIC -shared "$data/plugin_vector.cpp" -lstdc++ -o libwrapped.so
    g++ "$data/plugin_vector.cpp" -o program
    passes ./program "$PWD/libwrapped.so"
}

@test "data that a plain program entered before it loaded a wrapped library has one copy" {
    wrapped -fPIC -shared "$data/plugin.c" -o libwrapped.so
    plain_on_sim "$data/plugin_host.c" -o program
    passes ./program "$PWD/libwrapped.so"
}

@test "lengths are inferred under AddressSanitizer" {
    needs_no_sanitizer
    wrapped -fsanitize=address "$data/implicit.c" "$data/no_directives.c" -o program
    passes ./program
}

@test "lengths are inferred under ThreadSanitizer" {
    needs_no_sanitizer
    wrapped -fsanitize=thread "$data/undisturbed.c" -o program
    passes setarch -R ./program
}

@test "lengths are inferred under Valgrind" {
    needs_no_sanitizer
    command -v valgrind || skip "Valgrind is not installed"
    wrapped "$data/undisturbed.c" -o program
    passes valgrind -q --error-exitcode=1 ./program
}

@test "new and new[] are measured, with and without a sanitizer" {
    "$BUILD/bin/rootball-c++" --acc=sim -O1 -I"$data" "${sanitize[@]}" -c "$data/new.cpp"
    "$BUILD/bin/rootball-c++" --acc=sim "${sanitize[@]}" new.o -o program
    passes ./program
    if ((${#sanitize[@]} == 0)); then
        "$BUILD/bin/rootball-c++" --acc=sim -fsanitize=address new.o -o program
        passes ./program
    fi
}

@test "a block from before a wrapped library was loaded needs a declared length" {
    cat >host.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int *early = calloc(4, sizeof *early);
    int (*is_carried)(int *) = (int (*)(int *))dlsym(dlopen(argv[argc - 1], RTLD_NOW), "is_carried");
    puts(is_carried(early) ? "ok" : "left behind");
}
END
    cat >library.c <<'END'
#include <openacc.h>
struct bag { int n; int *v; };
#ifdef DECLARED
#pragma acc shape(v[0:n])
#endif
int is_carried(int *values)
{
    struct bag bag = {4, values};
    long there = 0;
    #pragma acc serial copyin(bag) copy(there)
    there = (long)&bag.v[0];
    return there != (long)values;
}
END
    needs_no_sanitizer
    gcc host.c -o host
    wrapped -fPIC -shared library.c -o inferred.so
    wrapped -fPIC -shared -DDECLARED library.c -o declared.so
    ./host ./inferred.so >said 2>&1
    grep -q 'left behind' said
    passes ./host ./declared.so
}
