/* Tests that run on three ranks. One rank's failure ends them all, so nothing waits. */
#ifndef ROOTBALL_TESTS_MPI_HARNESS_H
#define ROOTBALL_TESTS_MPI_HARNESS_H

#include "rootball_mpi.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 3 };

extern int rank;

void test_exchanges(rootball_device *on, rootball_halo_place expected_place);
void test_structures(void);
void test_large_structures(void);
void test_failures_and_finalize(void);

void fail(const char *condition, const char *file, int line) __attribute__((noreturn));

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define CHECK_OK(call) CHECK((call) == ROOTBALL_OK)
#define CHECK_FAILS(call, status, words)                                                           \
    CHECK((call) == (status) && strstr(rootball_last_error(), words))

/* For a collective call in which rank `culprit` is at fault: the others quote it. */
#define CHECK_ALL_FAIL(call, culprit, status, words)                                               \
    CHECK_FAILS(call, rank == (culprit) ? (status) : ROOTBALL_ERROR_PEER, words)

#endif
