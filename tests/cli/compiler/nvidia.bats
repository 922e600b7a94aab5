#!/usr/bin/env bats
# Build lines that were written for NVIDIA's and PGI's compilers.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

nvc() { "$BUILD/bin/rootball-cc" "${sanitize[@]}" "$@"; }

@test "common lines build, and --acc= beside them wins" {
    while read -ra words; do
        nvc "${words[@]}" --acc=sim "$cases/c/ring.c" -o ring 2>/dev/null
        prints_as c/ring ./ring
    done <<'END'
-acc -fast -Minfo=accel -Minline=levels:3 -ta=tesla:cc70,managed,lineinfo,time -tp=k8-64 --diag_suppress 177 -c++libs
-acc=gpu,multicore,noautopar -gpu=cc80,cc90,mem:managed,deepcopy,fastmath,cuda12.4 -mp -tp px -c11
END
    "$BUILD/bin/rootball-cc" -acc -gpu=managed --check -c "$cases/c/ring.c"
}

@test "options choose the target, the GPU and the notes" {
    nvc -acc -gpu=cc90,cc80 "$cases/c/ring.c" -o ring
    grep -aqx '.target sm_80' ring
    nvc -ta=tesla:cc35 "$cases/c/ring.c" -o ring
    grep -aqx '.target sm_70' ring
    nvc -acc=multicore "$cases/c/ring.c" -o ring
    run -1 grep -aF '.target sm_' ring
    nvc -ta=tesla:managed --show-source "$cases/c/ring.c" | grep -q '(int)ROOTBALL_ACC_OPTION_MANAGED'
    run -0 nvc -Minfo=accel -c "$cases/c/ring.c"
    says "note: "
    run -0 nvc -Minfo=vect -c "$cases/c/ring.c"
    [ -z "$output" ]
    nvc -mp -E -dM -x c /dev/null | grep -q _OPENMP
}

@test "the host's options do what GCC's do" {
    nvc -fno-pic -KPIC -E -dM -x c /dev/null | grep -q '__PIC__ 2'
    [ "$(nvc -V)" = "$(nvc --version)" ]
    echo 'int f(int *i, float *x) { *i = 1; *x = 0; return *i; }' >alias.c
    for rule in ansi traditional; do
        nvc -O2 -alias=$rule -S alias.c -o $rule.s
    done
    run -1 cmp ansi.s traditional.s
    nvc -O2 -fno-strict-aliasing -S alias.c -o - | cmp - traditional.s
}

@test "what has no counterpart is refused by name" {
    run -1 nvc -mp=gpu -c "$cases/c/ring.c"
    says "-mp=gpu has no counterpart here"
    says "fix: "
    run -1 nvc -gpu=cc90,quantum -c "$cases/c/ring.c"
    says "-gpu=quantum is not known"
    run -1 nvc -Mquantum -c "$cases/c/ring.c"
    says "-Mquantum is not known"
    run -1 nvc -rpath /opt/lib -c "$cases/c/ring.c"
    says "fix: write -Wl,-rpath,FOLDER"
}

@test "restrict is a keyword of C++ only beside their options" {
    echo 'struct grid { void restrict(); };' >own.cpp
    cxx -c own.cpp
    echo 'void f(int *restrict p);' >theirs.cpp
    cxx -acc -c theirs.cpp
}

@test "-cuda and -cudalib find the toolkit" {
    mkdir -p 'the kit'/{include,lib64}
    echo 'int runtime(void), blas(void);' >'the kit/include/cuda_runtime.h'
    gcc -shared -fPIC -x c - -o 'the kit/lib64/libcudart.so' <<<'int runtime(void) { return 1; }'
    gcc -shared -fPIC -x c - -o 'the kit/lib64/libcurand.so' <<<'int blas(void) { return 2; }'
    printf '#include <cuda_runtime.h>\nint main(void) { return runtime() + blas() != 3; }\n' >kit.c
    CUDA_HOME="$PWD/the kit" cc -cuda -cudalib=curand kit.c -o kit
    ./kit
}

# As nvcc -rdc leaves it, with no need of nvcc. The argument is what the object also registers.
make_cuda_object() {
    gcc -c -x c - -o distance.o <<END
const char code[] __attribute__((section("__nv_relfatbin"))) = "GPU code";
void __cudaRegisterLinkedBinary_distance(void), __cudaRegisterVar(void);
__attribute__((constructor)) void start(void) { __cudaRegisterLinkedBinary_distance(); $1 }
float distance(float x) { __builtin_exit(1); }
END
    cat >main.c <<'END'
#pragma acc routine seq
float distance(float x);
int main(void)
{
    float d[8];
#pragma acc parallel loop copyout(d)
    for (int i = 0; i < 8; i++)
        d[i] = distance(i);
    return d[1] > 0;
}
END
}

@test "a kernel that calls CUDA's device function links for a GPU, and stops anywhere else" {
    make_cuda_object ""
    nvc -acc main.c distance.o -o main
    ACC_DEVICE_TYPE=host run ! ./main
    says "a kernel calls CUDA's function 'distance', which only a GPU can run"
    run -1 nvc --acc=sim main.c distance.o
    says "main.c:8:9: error: device code calls CUDA's function 'distance', which only a GPU can run"
}

@test "a CUDA object with variables of its own is explained" {
    make_cuda_object "__cudaRegisterVar();"
    run -1 nvc -acc main.c distance.o
    says "the link also needs what \`nvcc -dlink\` makes of it"
    says "distance.o has __device__ variables, so OpenACC kernels cannot call its functions"
}

@test "CMake's FindOpenACC finds it, and it archives for link-time optimisation" {
    [[ -z ${SANITIZE:-} ]] || skip "CMake's probes would need the sanitizer's flags"
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(p C)
find_package(OpenACC REQUIRED)
message(STATUS "OpenACC of \${OpenACC_C_SPEC_DATE}")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(ring STATIC "$cases/c/ring.c")
target_link_libraries(ring OpenACC::OpenACC_C)
file(TOUCH empty.c)
add_executable(p empty.c)
target_link_libraries(p ring)
END
    CC="$BUILD/bin/rootball-cc" CFLAGS=--acc=sim run -0 cmake -B build .
    says "OpenACC of 202211"
    cmake --build build
    prints_as c/ring build/p
}
