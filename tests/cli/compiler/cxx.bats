#!/usr/bin/env bats
# What is particular to rootball-c++. The programs that must run are in programs/language_cxx.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

# refuses HEADER DECLARATIONS STATEMENT: the statement is the kernel, on line 5.
refuses() {
    printf '%s\n' "#include <$1>" "$2" 'void f(T &t, int *p) {' '#pragma acc serial' "$3" '}' >bad.cpp
    run -1 cxx -c bad.cpp
}

@test "a virtual call needs run-time type information, also from inside a method" {
    printf '%s\n' 'struct T { virtual int area(); int twice() { return 2 * area(); } };' \
        'void f(T &t, int *p) {' '#pragma acc serial' '*p = t.twice(); }' >bad.cpp
    run -1 cxx -fno-rtti -c bad.cpp
    says "bad.cpp:1:57: error: device code makes a virtual call"
    says "fix: compile without -fno-rtti"
}

@test "containers that cannot move are refused" {
    refuses map 'struct T { std::map<int, int> m; };' '*p = t.m[1];'
    says "bad.cpp:5:"
    says "device code uses std::map"
    says "fix: keep that data in a std::vector"
    refuses list 'typedef std::list<int> T;' 'for (int x : t) *p += x;'
    says "device code uses std::list"
    refuses memory 'typedef std::shared_ptr<int> T;' '{ T copy = t; *p = *copy; }'
    says "needs the count of a std::shared_ptr"
    refuses vector 'typedef std::vector<int> T;' '*p = t.capacity();'
    says "asks for a vector's capacity"
    refuses ostream 'typedef std::ostream T;' 't << 1;'
    says "fix: use printf"
    refuses functional 'typedef std::function<int()> T;' '*p = t();'
    says "device code uses std::function"
    refuses vector 'typedef std::vector<bool> T;' 't[0] = true;'
    says "std::vector<bool>"
    refuses vector 'typedef std::vector<int> T;' 't.push_back(1);'
    says "the host's vector cannot grow there"
    refuses vector 'typedef std::vector<int> T;' 't = T(9);'
    says "std::vector::operator="
    refuses vector 'struct T { std::vector<int> v; };' 't = (&t)[1];'
    says "bad.cpp:5:1: error: device code assigns to an object that holds a std::vector"
    says "fix: copy the elements"
    refuses string 'typedef std::string T;' 't += "x";'
    says "device code calls std::string::operator+="
}

@test "a firstprivate object must be trivially copyable" {
    printf '%s\n' '#include <vector>' 'void f(std::vector<int> v, int *p) {' \
        '#pragma acc parallel firstprivate(v)' '*p = v[0]++; }' >bad.cpp
    run -1 cxx -c bad.cpp
    says "bad.cpp:3:"
    says "a firstprivate object is copied as bytes"
}

@test "at() and assert link for the GPU" {
    cxx --acc=gpu -O2 "$cases/language_cxx/idioms.cpp" -o idioms
    cc --acc=gpu "$cases/language_c/reductions.c" -o reductions
}

@test "templates, lambdas and constructors link for the GPU at -O0, with no word" {
    for name in cxx/private_template language_cxx/lambdas; do
        run -0 cxx --acc=gpu "$cases/$name.cpp" -o program
        [ -z "$output" ]
        prints_as "$name" ./program
    done
}

@test "with clang for the host, the pointers of closures and bases are followed too" {
    [[ -z ${SANITIZE:-} ]] || skip "the runtime has GCC's sanitizers"
    cat >copies.cpp <<'END'
#ifdef __x86_64__
#include <wmmintrin.h>
#endif
typedef int Cell;
template <class T> struct Store { typedef char Cell; T *cells = new T[1](); };
struct Field : Store<Cell> {};
template <class F> void run(F f) {
#pragma acc serial
    f();
}
int main() {
    Field field;
    int *p = new int[1](), seen = 0;
#pragma acc data copyin(p[0:1], field)
    run([=, &field, &seen] { seen = (*p = 1) + (*field.cells = 2); });
    return *p || *field.cells || seen != 3;
}
END
    ROOTBALL_CXX=clang++-19 cxx copies.cpp -o copies
    ./copies
}

@test "with clang for the host, a base is found however it is spelled" {
    [[ -z ${SANITIZE:-} ]] || skip "the runtime has GCC's sanitizers"
    for host in clang++-14 clang++-19; do
        command -v "$host" || continue
        ROOTBALL_CXX=$host cxx "$cases/language_cxx/odd_bases.cpp" -o bases
        prints_as language_cxx/odd_bases ./bases
    done
    cat >hidden.cpp <<'END'
struct Tagged { typedef int N; };
template <int N> struct Cells { int *cells; };
template <int N> struct Field : Tagged, Cells<N> {};
void enter(Field<1> &field) {
#pragma acc enter data copyin(field)
}
END
    cxx -c hidden.cpp
    ROOTBALL_CXX=clang++-19 run -1 cxx -c hidden.cpp
    says "a member of one base hides a name in the list of this class's bases"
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

@test "functions with auto parameters hold kernels and are called from them" {
    printf '%s\n' '#include <vector>' 'static auto twice(auto x) { return 2 * x; }' \
        'void scale(auto &v) {' '#pragma acc parallel loop' 'for (auto &x : v) x = twice(x); }' \
        'int main() { std::vector<int> v{1, 2}; scale(v); return v[1] != 4; }' >auto.cpp
    cxx -std=c++20 auto.cpp -o auto
    ./auto
}

@test "a method or a lambda may not use what the loop has a private copy of" {
    cat >a.cpp <<'END'
struct solver {
    double w[2], out[8];
    double flux() const { return w[0]; }
    void run(solver &other) {
        double t = 0;
        auto now = [&] { return t; };
#pragma acc parallel loop private(w, t)
        for (int i = 0; i < 8; i++) { w[0] = t = i; out[i] = flux() + now() + other.flux(); }
    }
};
END
    run -1 cxx -c a.cpp
    says "a.cpp:8:62: error: 'w' is private here, but 'flux' uses the member in the object"
    [ "$(grep -c error: <<<"$output")" = 1 ]
    sed -i 's/private(w, t)/private(t)/' a.cpp
    run -1 cxx -c a.cpp
    says "a.cpp:8:46: error: this sets a private copy of 't', but a lambda"
}
