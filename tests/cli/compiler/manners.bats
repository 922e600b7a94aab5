#!/usr/bin/env bats
# rootball-cc behaves as a compiler does.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

@test "probes pass through" {
    [ "$(cc -dumpversion)" = "$(gcc -dumpversion)" ]
    [ "$(cc --version)" = "$(gcc --version)" ]
    cc -v
    cc -E -dM -x c /dev/null | grep -q _OPENACC
    run -0 cc --help
    says --acc=sim
    run -1 cc
    says "no input files"
}

@test "separate compilation, a static library and a shared one" {
    cc -c "$cases/c/two_files.c" "$cases/c/two_files.part.c" -fPIC
    ar rc libpart.a two_files.part.o
    cc two_files.o libpart.a -o static
    prints_as c/two_files ./static
    cc -shared two_files.part.o -o libkernel.so
    cc two_files.o -L. -lkernel -Wl,-rpath,"$PWD" -o shared
    prints_as c/two_files ./shared
}

@test "stdin, -x, -pipe, -save-temps, -g3, -flto and preprocessed input" {
    cp "$cases/c/jagged.c" source.txt
    cc -x c - -o from_stdin <source.txt
    cc -pipe -g3 -x c source.txt -o piped
    cc -save-temps -O1 -flto -x c source.txt -o saved
    cc -E -x c source.txt -o plain.i
    grep -q 'pragma acc parallel loop copy' plain.i
    cc plain.i -o from_text
    for program in from_stdin piped saved from_text; do
        prints_as c/jagged "./$program"
    done
}

@test "--show-source gives text that compiles to the same program" {
    cc --show-source "$cases/c/ring.c" >shown.i
    grep -q rootball_acc_begin shown.i
    cc shown.i -o ring
    prints_as c/ring ./ring
}

@test "response files may hold the wrapper's options" {
    cp "$cases/c/ring.c" "a ring.c"
    printf '%s\r\n' '"a ring.c"' --show-source >inner
    echo '@inner -o shown.i' >outer
    cc @outer
    grep -q rootball_acc_begin shown.i
}

@test "dependency files are GCC's own" {
    mkdir include
    echo 'struct s { int *p; };' >include/s.h
    printf '#include "s.h"\nvoid f(struct s s) {\n#pragma acc update self(s)\n}\n' >f.c
    for options in "-MD" "-MMD -MP -MT other" "-MD -MF f.d"; do
        read -ra words <<<"$options"
        gcc -fopenacc -Iinclude "${words[@]}" -c f.c -o f.o && mv f.d expected.d
        cc -Iinclude "${words[@]}" -c f.c -o f.o
        cmp f.d expected.d
    done
    [ "$(cc -MM -Iinclude f.c)" = "f.o: f.c include/s.h" ]
}

@test "warnings, __FILE__ and debug information show the user's lines" {
    cat >user.c <<'END'
#include <stdio.h>
int main(void) {
    int a[4] = {0};
#pragma acc parallel loop copy(a)
    for (int i = 0; i < 4; i++) a[i] = i;
    int idle;
    printf("%s:%d\n", __FILE__, __LINE__);
}
END
    run -0 cc -Wall -g user.c -o user
    says "user.c:6:9: warning: unused variable"
    [ "$(./user)" = user.c:7 ]
    readelf --debug-dump=info user | grep -q 'DW_AT_name.*: user.c$'
    addr2line -e user "$(nm user | sed -n 's/ T main$//p')" | grep -q /user.c:2
}

@test "strict flags find nothing in the generated code" {
    cat >old.c <<'END'
struct s { int n; int *p; };
#pragma rootball shape(struct s: p[0:n])
int f(struct s *s, int k);
int f(struct s *s, int k) {
    int local[2] = {0, 1};
    int i, *p = local;
#pragma acc parallel loop copy(s[0:1])
    for (i = 0; i < 2; i++) s->p[i] = p[i];
    switch (k) {
    case 0: k++;
        /* fall through */
    default: return k;
    }
}
END
    strict=(-O2 -Wall -Wextra -Wshadow -Wconversion -Wcast-qual -Wundef -Wunused-macros -pedantic -Werror -c)
    cc -std=c89 -Wmissing-prototypes -Wdeclaration-after-statement "${strict[@]}" old.c
    cxx -std=c++11 -Wold-style-cast -Wuseless-cast -Weffc++ -x c++ "${strict[@]}" old.c
    head -2 old.c >declaration_only.c
    cc "${strict[@]}" declaration_only.c
}

@test "CRLF, a BOM, tabs, Latin-1 and odd paths" {
    folder=$'d\xc3\xa9j\xc3\xa0 vu, "100%s" \\??!'
    mkdir "$folder"
    { printf '\xef\xbb\xbf/* caf\xe9 */\r\n' && sed 's/^    /\t/; s/$/\r/' "$cases/c/one_based.c"; } >"$folder/a b.c"
    TMPDIR=$PWD/$folder cc -g "$folder/a b.c" -o "$folder/a b"
    prints_as c/one_based "$folder/a b"
    [ "$(find "$folder" -type f | wc -l)" = 2 ]
}

@test "a copy of the installation works, even under a path with a comma" {
    mkdir 'new, home'
    cp -a "$BUILD/bin" "$BUILD/lib" 'new, home'
    cp -aL "$BUILD/include" 'new, home'
    ln -s "$PWD/new, home/bin/rootball-cc" linked
    ./linked --acc=sim "${sanitize[@]}" -include rootball.h "$cases/c/ring.c" -o ring
    prints_as c/ring ./ring
    ldd ring | grep -q 'new, home/lib/librootball-acc'
}

@test "CMake accepts it as the compiler" {
    [[ -z ${SANITIZE:-} ]] || skip "CMake's probes would need the sanitizer's flags"
    printf 'cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(p "%s" "%s")\n' \
        "$cases/c/two_files.c" "$cases/c/two_files.part.c" >CMakeLists.txt
    CC="$BUILD/bin/rootball-cc" CFLAGS=--acc=sim cmake -B build .
    cmake --build build -j 2
    prints_as c/two_files build/p
}

@test "mpicc accepts it as the compiler" {
    mpicc --showme:version || skip "Open MPI is not installed"
    OMPI_CC=$BUILD/bin/rootball-cc mpicc --acc=sim "${sanitize[@]}" -include mpi.h "$cases/c/ring.c" -o ring
    prints_as c/ring ./ring
}

@test "it refuses to call itself, an unknown target and a missing GCC" {
    ROOTBALL_CC=$BUILD/bin/rootball-cc run -1 cc --version
    says "set ROOTBALL_CC to GCC itself"
    ROOTBALL_CC=./nothing run -1 cc --version
    says "cannot run ./nothing"
    run -1 cc --acc=gup
    says "takes gpu, sim, managed or multicore"
    run -1 cc -static "$cases/c/ring.c"
    says "-static"
}

@test "a missing offload compiler gets a remedy" {
    mkdir empty
    COMPILER_PATH=$PWD/empty run -1 "$BUILD/bin/rootball-cc" --rootball-stage ./collect2 -lgomp
    says "no offload compiler"
    says "--acc=sim"
}

@test "OpenMP works beside offloading in separate files, and gets a remedy in one" {
    need_offload
    printf 'void spin(int *a) {\n#pragma omp parallel for\nfor (int i = 0; i < 9; i++) a[i]++; }\n' >host.c
    printf '#pragma acc routine seq\nint f(int);\n#pragma acc routine seq\nstatic inline int g(void) { return 1; }\n' >>host.c
    echo "int f(int x); int h(int *a) { _Pragma(\"acc update self(a[0:1])\") return g(); }" >>host.c
    cc --acc=gpu -Ofast -include math.h -fopenmp host.c "$cases/c/images.c" -o both
    prints_as c/images ./both
    cat host.c "$cases/c/images.c" >mixed.c
    run -1 cc --acc=gpu -fopenmp -c mixed.c
    says "mixed.c:2:9: error"
    says "keep the two in separate files"
}

@test "a helper that another file left on the host gets a remedy at the link" {
    need_offload
    echo 'int helper(int x) { return x; }' >helper.c
    printf 'int helper(int);\nint main(int n, char **v) {\n#pragma acc parallel copy(n)\nn = helper(n);\nreturn n; }\n' >main.c
    run -1 cc --acc=gpu main.c helper.c
    says "device code calls helper, which was not compiled for the GPU"
    printf '#pragma acc routine seq\nint helper(int);\n' >helper.h
    cc --acc=gpu -include helper.h main.c helper.c
}

@test "implicit routines link for the GPU, recursive ones too" {
    need_offload
    for level in -O0 -O2; do
        cc --acc=gpu -w "$level" "$cases/language_c/routines.c" -o routines -lm
        grep -aq 'FUNCTION DEF: sum_tree' routines
    done
}

@test "GCC still parallelises a kernels region over pointers" {
    cat >kernels.c <<'END'
#include <stdlib.h>
void f(void) {
    unsigned *restrict a = malloc(4000), *restrict b = malloc(4000);
#pragma acc kernels copyin(a[0:1000]) copyout(b[0:1000])
    for (unsigned i = 0; i < 1000; i++) b[i] = a[i];
}
END
    run -0 "$BUILD/bin/rootball-cc" --acc=sim -O2 -fopt-info-optimized-omp -c kernels.c
    says "gang loop parallelism"
}

@test "GCC is given no tiles" {
    cc --show-source "$cases/language_c/tiles.c" | grep '^ *#pragma acc' >directives
    [ "$(grep -c 'collapse(2)' directives)" = 4 ]
    run -1 grep tile directives
}

@test "inner loops inherit reductions, and run in order only if they leave results in locals" {
    source=$cases/language_c/inner_loops.c
    sed -n 's|.*// becomes: ||p' "$source" >expected
    cc --show-source "$source" | sed -n 's/^ *#pragma acc \(loop.*\)/\1/p' | sed 's/ *$//' >spelled
    diff expected spelled
}

@test "GCC is given no loop of a serial construct to divide among lanes" {
    need_offload
    run -0 cc --acc=gpu -O2 -fopt-info-optimized-omp "$cases/language_c/serial_loops.c"
    says "assigned OpenACC seq loop"
    [[ $output != *vector* && $output != *worker* && $output != *gang* ]]
}
