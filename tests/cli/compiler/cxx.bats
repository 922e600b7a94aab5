#!/usr/bin/env bats
# What is particular to rootball-c++. The programs that must run are in cases/cxx.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

# refuses HEADER DECLARATIONS STATEMENT: the statement is the kernel, on line 5.
refuses() {
    printf '%s\n' "#include <$1>" "$2" 'void f(T &t, int *p) {' '#pragma acc serial' "$3" '}' >bad.cpp
    run -1 cxx -c bad.cpp
}

@test "a virtual call is refused, also from inside a method" {
    refuses cstddef 'struct T { virtual int area(); };' '*p = t.area();'
    says "bad.cpp:5:6: error: device code makes a virtual call to 'area'"
    says "fix: make the method or its class final"
    refuses cstddef 'struct T { virtual int area(); int twice() { return 2 * area(); } };' '*p = t.twice();'
    says "bad.cpp:2:57: error: device code makes a virtual call"
}

@test "containers that cannot move are refused" {
    refuses map 'struct T { std::map<int, int> m; };' '*p = t.m[1];'
    says "bad.cpp:5:"
    says "device code uses std::map"
    says "fix: keep that data in a std::vector"
    refuses functional 'typedef std::function<int()> T;' '*p = t();'
    says "device code uses std::function"
    refuses vector 'typedef std::vector<bool> T;' 't[0] = true;'
    says "std::vector<bool>"
    refuses vector 'typedef std::vector<int> T;' 't.push_back(1);'
    says "a vector cannot grow there"
}

@test "what needs a vtable or an exception is refused" {
    refuses cstddef 'struct T { virtual ~T(); }; struct U : T {};' '*p = !dynamic_cast<U *>(&t);'
    says "bad.cpp:5:7: error: device code asks for an object's class"
    refuses variant 'typedef std::variant<int, char> T;' '*p = std::get<0>(t);'
    says "fix: use std::get_if"
    refuses optional 'typedef std::optional<int> T;' '*p = t.value();'
    says "fix: use * or value_or"
}

@test "allocation, and a static array that is reached through an object, are refused" {
    refuses vector 'typedef std::vector<int> T;' '{ T copy = t; *p = copy[0]; }'
    says "bad.cpp:5:12: error: device code makes a std::vector"
    refuses cstddef 'struct T {};' 'p = new int;'
    says "device code uses new"
    refuses cstddef 'struct T { static const int table[2]; };' '*p = t.table[*p];'
    says "fix: write it with its class, as in T::table"
}

@test "a swap that the device does not see is a warning" {
    printf '%s\n' '#include <vector>' 'void f(std::vector<int> &u, std::vector<int> &v) {' \
        '#pragma acc data copy(u, v)' '{' '#pragma acc parallel' 'v[0] = u[0];' 'u.swap(v);' '}' 'u.swap(v); }' >swap.cpp
    run -0 cxx -c swap.cpp
    says "swap.cpp:7:8: warning: the device does not see this swap of 'v'"
    [[ $output != *swap.cpp:9* ]]
    sed -i '7a#pragma acc enter data attach(u, v)' swap.cpp
    run -0 cxx -c swap.cpp
    [ -z "$output" ]
}

@test "a cast to a local class is a warning" {
    printf '%s\n' 'struct B { int k; }; void f(B **b) { struct D : B { int *p; };' \
        '#pragma acc serial' '*static_cast<D *>(b[0])->p = 1; }' >local.cpp
    run -0 cxx -c local.cpp
    says "local.cpp:3:2: warning: the pointers in 'D' are not followed: the class is local"
}

@test "at() and assert link for the GPU" {
    need_offload
    cxx --acc=gpu -O2 "$cases/language_cxx/idioms.cpp" -o idioms
    cc --acc=gpu "$cases/language_c/reductions.c" -o reductions
}

@test "a function pointer that a template is given is refused" {
    printf '%s\n' 'template <class F> void apply(F f, int *p) {' '#pragma acc serial' '*p = f(*p); }' \
        'int twice(int x) { return 2 * x; }' 'void g(int *p) { apply(twice, p); }' >bad.cpp
    run -1 cxx -c bad.cpp
    says "bad.cpp:3:6: error: device code calls through 'f'"
    says "or pass a lambda"
}

@test "at -O0 plain methods link for the GPU as they are, and templates after one note" {
    need_offload
    run -0 cxx --acc=gpu "$cases/cxx/nested_objects.cpp" -o methods
    [ -z "$output" ]
    prints_as cxx/nested_objects ./methods
    run -0 cxx --acc=gpu "$cases/cxx/vectors.cpp" -o vectors
    [ "${#lines[@]}" = 1 ]
    says "note: compiled with -Og"
    prints_as cxx/vectors ./vectors
    run -0 cxx --acc=gpu -O2 -fno-inline "$cases/cxx/private_template.cpp" -o inlined
    says "note: compiled with -finline"
}

@test "every standard from C++11 on" {
    for standard in 11 20; do
        cxx "-std=c++$standard" "$cases/cxx/vectors.cpp" -o vectors
        prints_as cxx/vectors ./vectors
    done
}

@test "the cuBLAS example compiles" {
    include=${CUDA_HOME:-/usr/local/cuda}/include
    [[ -f $include/cublas_v2.h ]] || skip "cuBLAS is not installed"
    cxx -Wall -Werror -I"$include" -c "$BATS_TEST_DIRNAME/../../../examples/cublas/multiply.cpp"
    nm -u multiply.o | grep -q rootball_acc_use_device
}

@test "a parameter pack in a kernel is refused" {
    printf '%s\n' 'void add(int *p, int k);' 'template <class... A> void launch(A... a) {' \
        '#pragma acc serial' 'add(a...); }' 'void g(int *p) { launch(p, 1); }' >bad.cpp
    run -1 cxx -c bad.cpp
    says "bad.cpp:4:5: error: a kernel cannot use the parameter pack 'a'"
    sed -i '2s/$/ auto f = [=] { add(a...); };/; 4s/.*/f(); }/' bad.cpp
    run -1 cxx -c bad.cpp
    says "device code captures the parameter pack 'a'"
}

@test "functions with auto parameters hold kernels and are called from them" {
    printf '%s\n' '#include <vector>' 'static auto twice(auto x) { return 2 * x; }' \
        'void scale(auto &v) {' '#pragma acc parallel loop' 'for (auto &x : v) x = twice(x); }' \
        'int main() { std::vector<int> v{1, 2}; scale(v); return v[1] != 4; }' >auto.cpp
    cxx -std=c++20 auto.cpp -o auto
    ./auto
}

@test "what only a GPU lacks gets a warning at its line" {
    need_offload
    printf '%s\n' '#include <algorithm>' '#include <cstdio>' 'void order(int *p) {' \
        'if (!p) throw 1;' 'fputs("x", stderr);' 'std::sort(p, p + 99); }' \
        'void f(int *p) {' '#pragma acc serial' 'order(p); }' >lacks.cpp
    run -0 cxx --acc=gpu -O2 -c lacks.cpp
    says "lacks.cpp:4:9: warning: device code throws"
    says "lacks.cpp:5:12: warning: device code uses stderr"
    says "lacks.cpp:6:1: warning: device code calls std::sort"
    run -0 cxx -c lacks.cpp
    [[ $output != *"device code"* ]]
}

@test "a string cannot grow or be made on the device" {
    refuses string 'typedef std::string T;' 't += "x";'
    says "device code calls std::string::operator+="
    refuses string 'typedef std::string T;' '*p = T("x").size();'
    says "device code makes a std::string"
}
