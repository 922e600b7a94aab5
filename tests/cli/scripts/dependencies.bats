#!/usr/bin/env bats
# The installer, against the stand-ins for apt-get, dpkg-query and sudo in data/.
bats_require_minimum_version 1.5.0
installer=$BATS_TEST_DIRNAME/../../../scripts/dependencies.sh

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$BATS_TEST_DIRNAME/data:$PATH
    touch installed available conflicts log
    "$installer" --list test | tr ' ' '\n' >upstream
}

@test "a bare machine gets what the job needs, and is not asked again" {
    "$installer" build
    diff <("$installer" --list build | tr ' ' '\n') installed
    run -0 "$installer" build
    [[ -z $output ]]
}

@test "a package that would remove another is done without, aloud" {
    printf '%s\n' "libomp-19-dev libomp-14-dev" "libomp-19-dev libomp-dev" >conflicts
    for _ in first second; do
        run -0 "$installer" test
        [[ $output == *"without libomp-19-dev: installing it would remove libomp-14-dev libomp-dev."* ]]
    done
    grep -qx bats installed
    [[ $(<log) == update ]]
}

@test "a package that the distribution lacks does not hold up the others" {
    sed -i /offload/d upstream
    run -0 "$installer" test
    [[ $output == *"cannot install here: gcc-"*"-offload-nvptx."* ]]
    grep -qx bats installed
}

@test "the user's MPI keeps the name mpicc" {
    mkdir bin
    ln -s /bin/true bin/mpicc
    PATH=$PWD/bin:$PATH "$installer" test
    grep -qx bats installed
    run -1 grep openmpi installed
}
