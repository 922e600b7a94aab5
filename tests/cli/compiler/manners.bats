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
        gcc -Iinclude "${words[@]}" -c f.c -o f.o && mv f.d expected.d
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
    command -v ptxas || skip "ptxas is not installed"
    cc --acc=gpu --gpu=sm_90 -g "$folder/a b.c" -o lines
    grep -aqF .nv.info lines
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

@test "OpenMP threads stand around constructs in the same file" {
    cat >mixed.c <<'END'
#include <omp.h>
int main(void) {
    int sums[4] = {0};
#pragma omp parallel for num_threads(4)
    for (int t = 0; t < 4; t++) {
        int sum = 0;
#pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < 10; i++) sum += t;
        sums[omp_get_thread_num()] = sum;
    }
    return sums[3] != 30;
}
END
    [[ ${SANITIZE:-} != *thread* ]] || skip "ThreadSanitizer cannot see libgomp's barriers"
    cc -fopenmp mixed.c -o mixed
    ./mixed
    cc --acc=gpu -fopenmp mixed.c -o mixed
}

@test "kernels survive -S, ld -r, --gc-sections and strip, and their bitcode stays out of the program" {
    cc -S "$cases/c/two_files.c"
    cc -c two_files.s
    cc -c -g -ffunction-sections -fdata-sections "$cases/c/two_files.part.c"
    ld -r two_files.o two_files.part.o -o joined.o
    strip --strip-debug joined.o
    readelf -S joined.o | grep -qF .rootball.ir
    cc joined.o -Wl,--gc-sections -s -o program
    prints_as c/two_files ./program
    run -0 readelf -S program
    [[ $output != *.rootball.ir* ]]
}

@test "an archive's member that the link does not take brings no kernel" {
    printf 'int gone(int);\nvoid idle(int *a) {\n#pragma acc serial copy(a[0:1])\na[0] = gone(1);\n}\n' >idle.c
    printf 'int gone(int x) { return x; }\n' >gone.c
    cc -c idle.c gone.c
    ar rc libidle.a idle.o gone.o
    cc "$cases/c/ring.c" libidle.a -o ring
    prints_as c/ring ./ring
    run -1 cc "$cases/c/ring.c" -Wl,-u,idle libidle.a -o ring
    says "calls 'gone'"
    [ ! -e ring ]
}

@test "what only a kernel calls comes out of its archive" {
    printf 'int step = 1;\n' >step.c
    printf 'extern int step;\n#pragma acc routine seq\nint next(int x) { return x + step; }\n' >next.c
    printf 'int next(int);\nint main(int n, char **v) {\n#pragma acc serial copy(n)\nn = next(n);\nreturn n != 2; }\n' >main.c
    cc -w -c step.c next.c
    ar rc libnext.a step.o next.o
    cc main.c libnext.a -o main
    ./main
}

@test "two builds give the same bytes" {
    mkdir one two
    TMPDIR=$PWD/one cc --acc=gpu -g -O2 "$cases/linking/statics.c" "$cases/linking/statics.part.c" -o first
    TMPDIR=$PWD/two cc --acc=gpu -g -O2 "$cases/linking/statics.c" "$cases/linking/statics.part.c" -o second
    cmp first second
}

@test "a distribution's hardening flags work, and leave no text relocations" {
    hard=(-O2 -D_FORTIFY_SOURCE=3 -fstack-protector-strong -fstack-clash-protection -flto=auto -ffat-lto-objects
        "-Wl,-z,relro,-z,now,-z,text,-z,defs,--fatal-warnings")
    [[ $(uname -m) != x86_64 ]] || hard+=(-fcf-protection)
    for target in sim gpu; do
        cc --acc=$target "${hard[@]}" -fPIC -shared "$cases/c/two_files.part.c" -o libpart.so
        cc --acc=$target "${hard[@]}" -fPIE -pie "$cases/c/two_files.c" "$PWD/libpart.so" -o program
        prints_as c/two_files ./program
        readelf -lW program | grep -q 'GNU_STACK.* RW '
    done
}

@test "PTX is for sm_70 unless told, has lines under -g, and is never marked for debugging" {
    cc --acc=gpu "$cases/c/ring.c" -o plain
    grep -aqx '.target sm_70' plain
    run -1 grep -aP '^\t\.loc\t' plain
    cc --acc=gpu --gpu=sm_90 -g -save-temps "$cases/c/ring.c" -o ring
    grep -qx '.target sm_90' ring.ptx
    grep -qP '^\t\.file\t.*ring\.c' ring.ptx
    cc --acc=gpu -fopenacc -foffload=nvptx-none -foffload-options=-misa=sm_80 "$cases/c/ring.c" -o old
    grep -aqx '.target sm_80' old
    run -1 cc --gpu=sm_60 "$cases/c/ring.c"
    says "takes sm_70 or a later one"
    command -v ptxas || skip "ptxas is not installed"
    ptxas -arch=sm_90 ring.ptx -o ring.cubin
    grep -aqF .nv.info ring
    grep -aqF .nv.info plain
}

@test "calls, atomics and the host's conventions give PTX that NVIDIA's assembler takes" {
    command -v ptxas || skip "ptxas is not installed"
    for source in "$cases"/linking/{gnu_symbols.c,host_abi.c,standard_library.cpp}; do
        compiler=cc
        [[ $source == *.c ]] || compiler=cxx
        "$compiler" --acc=gpu -g -save-temps "$source" -o program
        ptxas -arch=sm_90 program.ptx -o /dev/null
    done
}

@test "objects of GCC's own offloading link beside wrapped ones" {
    need_offload
    gcc -fopenacc -O2 -c -x c - -o plain.o <<'END'
void bump(int *a) {
#pragma acc parallel loop copy(a[0:4])
    for (int i = 0; i < 4; i++) a[i]++;
}
END
    echo 'void bump(int *); int main(void) { int a[4] = {0}; bump(a); return a[3] != 1; }' >main.c
    for target in sim gpu; do
        cc --acc=$target -no-pie main.c plain.o -o program
        ./program
    done
    grep -aq '\.entry bump' program
}

@test "clang can be the host's compiler" {
    command -v clang-19 || skip "clang-19 is not on the path"
    [[ -z ${SANITIZE:-} ]] || skip "the runtime has GCC's sanitizer"
    export ROOTBALL_CC=clang-19 ROOTBALL_CXX=clang++-19
    [ "$(cc --version)" = "$(clang-19 --version)" ]
    printf '#define N 4\n#define ALL(x) x[0:N]\nint main(void) { int a[N];\n#pragma acc parallel loop copyout(ALL(a))\nfor (int i = 0; i < N; i++) a[i] = i;\nreturn a[3] != 3; }\n' >macros.c
    mkdir temporary
    TMPDIR=$PWD/temporary cc -Wall -Werror -MD macros.c -o macros
    ./macros
    rmdir temporary
    grep -q '^macros: macros.c' macros.d
    cc -O2 -g -flto -c "$cases/linking/statics.c" "$cases/linking/statics.part.c"
    cc statics.o statics.part.o -o statics
    prints_as linking/statics ./statics
    cxx -O1 "$cases/linking/virtual_calls.cpp" -o virtual
    prints_as linking/virtual_calls ./virtual
    run -1 cc missing.c
    says "no such file"
}

@test "the dialect is the compiler's, though no flag names it" {
    printf '#!/bin/sh\nexec g++ -std=gnu++20 -funsigned-char "$@"\n' >newer
    chmod +x newer
    cat >new.cpp <<'END'
template <class T> concept small = sizeof(T) < 4;
int main() {
    int value = 0;
#pragma acc serial copy(value)
    value = small<char> + static_cast<char>(200);
    return value != 201;
}
END
    ROOTBALL_CXX=./newer cxx new.cpp -o new
    ./new
}
