#!/usr/bin/env bats
# `rootball shapes`. BUILD is the build folder, and SANITIZE the flags that it was built with.
bats_require_minimum_version 1.5.0

setup() {
    data=$BATS_TEST_DIRNAME/data
    read -ra sanitize <<<"${SANITIZE:-}"
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'struct cell {' '    int n;' '    double *flux;' '    int **rows;' '};' >cell.h
}

shapes() {
    "$BUILD/bin/rootball" shapes "$@"
}

# moves HEADER SOURCE COMPILER [FLAG...]
moves() {
    command -v "$3" >/dev/null || skip "$3 is not installed"
    [[ $3 == g* || ${#sanitize[@]} == 0 ]] || skip "$3 lacks the build's sanitizer"
    shapes "$data/$1" -o shapes.h
    "${@:3}" "${sanitize[@]}" -I. -I"$data" -I"$BUILD/include" "$data/$2" -L"$BUILD/lib" \
        -lrootball -o program
    LD_LIBRARY_PATH=$BUILD/lib ./program
}

strict=(-Wall -Wextra -Werror -Wno-unknown-pragmas)

@test "C shapes move a mesh, built with gcc" {
    moves mesh.h move_mesh.c gcc -std=c11 "${strict[@]}"
}

@test "C shapes move a mesh, built with clang" {
    moves mesh.h move_mesh.c "$(command -v clang || echo clang-19)" "${strict[@]}"
}

@test "C shapes move a mesh, built with nvcc" {
    moves mesh.h move_mesh.c nvcc -x cu
}

@test "C++ shapes move bases, templates, containers and private members" {
    moves classes.h move_classes.cpp g++ -std=c++11 "${strict[@]}"
}

@test "each unknown length is asked for by name, and the old output stays" {
    echo old >shapes.h
    run -1 shapes cell.h -o shapes.h
    [[ $output == *"cell.h:3:13: error: how long is 'flux' in 'struct cell'?"* ]]
    [[ $output == *"--declare='shape(struct cell: rows[0:LENGTH][0:LENGTH])'"* ]]
    [[ $output == *"the integer members are: n"* ]]
    [[ $(<shapes.h) == old ]]
}

@test "answers come from the command line, with its macros" {
    run -0 shapes cell.h -DW=4 --declare='shape(struct cell: flux[0:W*n]) exclude(rows)'
    [[ $output == *"ROOTBALL_ARRAY(o->flux, 4*o->n);"* && $output == *"ROOTBALL_KEEP(o->rows);"* ]]
    run -1 shapes cell.h --declare='shape(struct cell: flax[0:n])'
    [[ $output == *"has no member named 'flax'"* ]]
}

@test "a table of children needs one length, and a table of other structs two" {
    echo 'struct p { int x; }; struct t { int n; struct t **kids; struct p **rows; };' >t.h
    run -0 shapes t.h --declare='shape(t: kids[0:n]) exclude(rows)'
    [[ $output == *"ROOTBALL_OBJECT(o->kids[i1], t_shape);"* ]]
    run -1 shapes t.h --declare='shape(t: kids[0:n], rows[0:n])'
    [[ $output == *"how long is 'rows'"* ]]
}

@test "a header with a BOM, CRLF and an odd path, and the types that it includes" {
    mkdir "é dir"
    printf '\xef\xbb\xbfstruct v {\r\n int n;\r\n int *p __attribute__((counted_by(n)));\r\n};\r\n' \
        >"é dir/a b.h"
    echo '#include "a b.h"' >"é dir/all.h"
    shapes "é dir/all.h" --type=v -o out.h --depfile=out.d
    grep -qF 'ROOTBALL_ARRAY(o->p, o->n);' out.h
    grep -qF 'é\ dir/a\ b.h' out.d
}

@test "what cannot work is refused with its cause" {
    run -1 shapes missing.h
    [[ $output == *"cannot read missing.h"* ]]
    run -1 shapes cell.h -o ./cell.h
    [[ $output == *"overwrite"* ]]
    grep -q flux cell.h
    run -2 shapes
    echo 'struct a { real *p; };' >bad.h
    run -1 shapes bad.h
    [[ $output == *"bad.h:1:12: error: unknown type name 'real'"* ]]
    printf '%s\n' '#include <map>' 'class b { const char *p; public: std::map<int, int> m; };' >b.hpp
    run -1 shapes b.hpp
    [[ $output == *"friend ROOTBALL_SHAPE(b_shape, b, o);"* && $output == *"std::map"* ]]
}

@test "CMake writes the shapes again when an included header changes" {
    echo '#define LENGTH 2' >length.h
    printf '%s\n' '#include "length.h"' 'struct v { int *p;' '#pragma acc shape(p[0:LENGTH])' '};' >v.h
    echo '#include "shapes.h"' >use.c
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(use C)
add_executable(rootball::tool IMPORTED)
set_target_properties(rootball::tool PROPERTIES IMPORTED_LOCATION "$BUILD/bin/rootball")
include("$BATS_TEST_DIRNAME/../../../cmake/RootballShapes.cmake")
add_library(use OBJECT use.c)
target_include_directories(use PRIVATE "$BUILD/include")
rootball_shapes(use v.h shapes.h)
END
    cmake -B out && cmake --build out
    grep -qF '(o->p, 2)' out/rootball_shapes/use/shapes.h
    echo '#define LENGTH 3' >length.h
    cmake --build out
    grep -qF '(o->p, 3)' out/rootball_shapes/use/shapes.h
}
