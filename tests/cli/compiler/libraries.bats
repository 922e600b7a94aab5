#!/usr/bin/env bats
# Headers that the host's compiler takes also compile beside a kernel.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

@test "a dozen header libraries stand beside a kernel" {
    source=$BATS_TEST_DIRNAME/data/libraries.cpp
    g++ -M "$source" >/dev/null || skip "some of the libraries are not installed"
    [[ -z ${SANITIZE:-} ]] || skip "it is slow, and the runtime has little part in it"
    cxx "$source" -o libraries
    [ "$(./libraries -n 4)" = "36 40" ]
}
