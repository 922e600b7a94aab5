#!/usr/bin/env bats
# Rootball as others get it: installed and moved, from its packages, and as a subproject.
# BUILD and SOURCE are the folders of a finished build.
bats_require_minimum_version 1.5.0

setup_file() {
    unset "${!ROOTBALL_@}" LD_LIBRARY_PATH MAKEFLAGS
    export PREFIX="$BATS_FILE_TMPDIR/moved é" PROJECT=$BATS_TEST_DIRNAME/project
    cmake --install "$BUILD" --prefix "$BATS_FILE_TMPDIR/first" >/dev/null
    mv "$BATS_FILE_TMPDIR/first" "$PREFIX"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Builds and runs the outside project, with these arguments for CMake.
try_project() {
    cmake -S "$PROJECT" -B outside "$@"
    cmake --build outside -j 2
    run -0 outside/blur
    [[ $output == "openacc:0: 9 18 27" ]]
    outside/round_trip
}

public_symbols() {
    nm -D --defined-only "$1" | awk '$2 != "A" && $3 !~ /^rbi_/ { print $3 }' | LC_ALL=C sort
}

@test "the public symbols are those of the list" {
    diff "$BATS_TEST_DIRNAME/symbols.txt" <(public_symbols "$PREFIX/lib/librootball.so")
}

@test "the library has a soname and needs libc alone" {
    run -0 readelf -d "$PREFIX/lib/librootball.so"
    [[ $output == *"soname: [librootball.so.0]"* ]]
    run -0 ldd "$PREFIX/lib/librootball.so"
    run -1 grep -Ev 'linux-vdso|/ld-|lib(c|pthread|dl)\.so' <<<"$output"
}

@test "the static library defines no name that a program could have" {
    run -0 nm -g --defined-only "$PREFIX/lib/librootball.a"
    run -1 grep -Ev '^$|:$| (rbi|rootball)_' <<<"$output"
}

@test "nothing installed leads back to the build or the source" {
    run -1 grep -rIF -e "$BUILD" -e "$SOURCE" "$PREFIX/lib" "$PREFIX/bin"
    for file in "$PREFIX"/bin/* "$PREFIX"/lib/*.so "$PREFIX"/lib/rootball/*.so; do
        [[ $(head -c 2 "$file") != '#!' ]] || continue
        run -0 ldd "$file"
        [[ $output != *"not found"* && $output != *"$BUILD"* ]]
    done
    "$PREFIX/bin/rootball" info --has sim
}

@test "each command has a man page" {
    command -v scdoc || skip "scdoc is not installed"
    for command in "$PREFIX"/bin/*; do
        [[ -s $PREFIX/share/man/man1/${command##*/}.1 ]]
    done
}

@test "every link in the installed manual leads to a file" {
    cd "$PREFIX/share/doc/rootball"
    run -0 grep -roE --include='*.md' '\]\([^):#]+[)#]' .
    for link in "${lines[@]}"; do
        target=${link#*:](}
        ls -d "$(dirname "${link%%:*}")/${target%?}"
    done
}

@test "every link to a section leads to a heading" {
    cd "$PREFIX/share/doc/rootball"
    run -0 grep -roE --include='*.md' '\]\([^):#]*#[^)]+' .
    for link in "${lines[@]}"; do
        from=${link%%:*} target=${link#*:](}
        [[ $target == '#'* ]] && page=$from || page=$(dirname "$from")/${target%#*}
        echo "$link"
        sed -n 's/^#\+ //p' "$page" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -xF -- "${target#*#}"
    done
}

@test "the installed headers are the public ones, and need no other" {
    [[ $(cd "$PREFIX/include" && echo *) == "rootball.h rootball_halo.h rootball_mpi.h rootball_pickle.h" ]]
    run -1 grep -rF rootball_acc "$PREFIX/include"
}

@test "find_package serves a project after the install has moved" {
    options=(-DCMAKE_PREFIX_PATH="$PREFIX")
    [[ -e $PREFIX/bin/rootball-shapes ]] && options+=(-DWITH_SHAPES=ON)
    [[ -e $PREFIX/lib/librootball-mpi.so ]] && options+=(-DWITH_MPI=ON)
    try_project "${options[@]}"
    [[ ! -e $PREFIX/bin/rootball-shapes ]] || outside/generated
}

@test "pkg-config serves a plain command line" {
    ln -s "$PREFIX" prefix # a shell would split the flags at the space
    read -ra flags < <(PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig pkg-config --cflags --libs rootball-sim)
    gcc "$PROJECT/blur.c" "${flags[@]}" -o blur
    run -0 ./blur
    [[ $output == "openacc:0: 9 18 27" ]]
}

@test "pkg-config links the static library" {
    ln -s "$PREFIX" prefix
    read -ra flags < <(PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig pkg-config --cflags --libs rootball-static)
    gcc "$PROJECT/round_trip.c" "${flags[@]}" -o round_trip
    run -0 readelf -d round_trip
    [[ $output != *librootball* ]]
    ROOTBALL_TIMES=1 run -0 ./round_trip
    [[ $output == *"time for each line"* ]]
}

@test "the installed wrapper builds a program" {
    [[ -e $PREFIX/bin/rootball-cc ]] || skip "the wrapper was not built"
    "$PREFIX/bin/rootball-cc" --acc=sim "$SOURCE/tests/programs/c/jagged.c" -o jagged
    ./jagged | diff - "$SOURCE/tests/programs/c/jagged.out"
    "$PREFIX/bin/rootball-c++" --acc=sim -x c++ - -o empty <<<'int main() {}'
    ./empty
}

@test "the .deb holds an install that works" {
    command -v dpkg-shlibdeps || skip "this is not Debian or Ubuntu"
    cpack --config "$BUILD/CPackConfig.cmake" -B packages
    run -0 dpkg-deb --field packages/rootball_*.deb Depends
    [[ $output == *libc6* ]]
    dpkg-deb --extract packages/rootball_*.deb root
    diff <(cd "$PREFIX" && find . | sort) <(cd root/usr && find . | sort)
    try_project -DCMAKE_PREFIX_PATH="$PWD/root/usr"
}

@test "the source tarball, fetched from git, builds the library alone with only a C compiler" {
    cpack --config "$BUILD/CPackSourceConfig.cmake" -B packages
    tar -xf packages/rootball-*.tar.gz
    mv rootball-*/ repository
    [[ -f repository/.ci/run && ! -e repository/.git && ! -e repository/build ]]
    git -C repository init -q -b main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test commit -qm source
    CXX=false cmake -S "$PROJECT" -B outside -DROOTBALL_URL="file://$PWD/repository" \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    grep -q -- ' -O2 .*/walk\.c' outside/compile_commands.json
    # The main build has shown that it can be optimised, which takes most of the time.
    CXX=false try_project -DCMAKE_BUILD_TYPE=Debug
    run -1 grep -Ei '^[a-z_]*(clang|mpi_|cuda|cxx_comp)' outside/CMakeCache.txt
}
