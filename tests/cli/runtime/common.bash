# What the suites share. BUILD is the build folder, and SANITIZE the flags that it was built with.
data=${BASH_SOURCE[0]%/*}/data
read -ra sanitize <<<"${SANITIZE:-}"

setup() {
    [[ -x $BUILD/bin/rootball-cc ]] || skip "rootball-cc was not built"
    cd "$BATS_TEST_TMPDIR" || return
    # Test programs leave data allocated, as users' programs do.
    export ASAN_OPTIONS=detect_leaks=0
}

needs_no_sanitizer() {
    ((${#sanitize[@]} == 0)) || skip "this cannot be combined with the build's sanitizer"
}

wrapped() {
    "$BUILD/bin/rootball-cc" --acc=sim -O1 -g -pthread -I"$data" "${sanitize[@]}" "$@"
}

plain() {
    gcc -fopenacc -foffload=disable -O1 -g -I"$data" "${sanitize[@]}" "$@"
}

# Links with the sim device alone: no Rootball between the program and libgomp.
plain_on_sim() {
    plain "$@" -Wl,--no-as-needed "$BUILD/lib/rootball/libgomp-plugin-gcn.so.1" \
        -Wl,-rpath,"$BUILD/lib/rootball:$BUILD/lib"
}

# The program checks itself, and must say nothing but "ok".
passes() {
    local said
    said=$(timeout 120 "$@" 2>&1) || true
    echo "$said"
    [[ $said == ok ]]
}

# fails_with 'COMMAND' TEXT...
fails_with() {
    local said status=0 wanted
    said=$(timeout 120 bash -c "$1" 2>&1) || status=$?
    echo "$said"
    ((status != 0 && status != 124)) || return 1
    for wanted in "${@:2}"; do
        [[ $said == *"$wanted"* ]] || return 1
    done
}

# The place of the one line of a data file that holds this text, as messages give it.
line_of() {
    echo "$1:$(grep -nF -- "$2" "$data/$1" | cut -d: -f1)"
}
