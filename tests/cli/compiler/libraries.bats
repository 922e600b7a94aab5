#!/usr/bin/env bats
# Headers that the host's compiler takes also compile beside a kernel.
# shellcheck disable=SC2154 # set by bats and by common.bash
load common

@test "a dozen header libraries stand beside a kernel" {
    source=$BATS_TEST_DIRNAME/data/libraries.cpp
    g++ -M "$source" >/dev/null || skip "some of the libraries are not installed"
    [[ -z ${SANITIZE:-} ]] || skip "it is slow, and the runtime has little part in it"
    # The wrapper leaves the classes of system headers alone, so these must not count as such.
    mkdir own
    ln -s /usr/include/{CLI,cereal,cxxopts.hpp,doctest,eigen3,fmt,glm,gsl,nlohmann,range,rapidjson,toml,toml.hpp} own
    cxx -Iown "$source" -o libraries
    [ "$(./libraries -n 4)" = "36 40" ]
}
