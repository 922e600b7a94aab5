#!/usr/bin/env bats
# A correct OpenACC program stays correct: libgomp's own table, on the sim device, is the oracle.
# SEEDS chooses other programs, as in SEEDS="$(seq 100 300)".
# shellcheck disable=SC2154 # common.bash sets data
load ../cli/runtime/common

@test "generated programs print the same under plain GCC and under the wrapper" {
    for seed in ${SEEDS:-1 2 3 4 5 6 7 8 9 10 11 12}; do
        echo "seed $seed"
        "$GENERATE" "$seed" >program.c
        plain_on_sim -O0 program.c -o reference
        wrapped -O0 program.c -o program
        ./reference >expected
        ./program >output 2>&1
        diff expected output
    done
}

same_without_openacc() {
    plain -fno-openacc "$data/$1" -o reference
    wrapped "$data/$1" -o program
    for seed in ${SEEDS:-$(seq 40)}; do
        echo "seed $seed"
        ./reference "$seed" >expected
        ./program "$seed" >output 2>&1
        diff expected output
    done
}

@test "a deep structure that changes at random gives what it gives without OpenACC" {
    same_without_openacc random_deep.c
}

@test "results that repeat return, whatever the host has made of the last ones" {
    same_without_openacc random_results.c
}
