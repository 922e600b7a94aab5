/* What the halo suites share. usage: halo_tests DEVICE */
#ifndef ROOTBALL_TESTS_HALO_HARNESS_H
#define ROOTBALL_TESTS_HALO_HARNESS_H

#include "rootball_halo.h"

/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#define SEND ROOTBALL_HALO_SEND
#define RECEIVE ROOTBALL_HALO_RECEIVE
#define ON_DEVICE ROOTBALL_HALO_ON_DEVICE
#define ON_HOST ROOTBALL_HALO_ON_HOST

extern rootball_device *device;

/* Each returns how many tests failed. */
int test_plans(void);
int test_errors(void);
int test_random(void);

/* A cmocka teardown: fails if the test left anything on the device. */
int check_nothing_is_left(void **state);
#define HALO_TEST(function) cmocka_unit_test_teardown(function, check_nothing_is_left)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != ROOTBALL_OK)                                                                 \
            fail_msg("%s", rootball_last_error());                                                 \
    } while (0)

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(rootball_last_error(), words))                                                 \
            fail_msg("\"%s\" is not in: %s", words, rootball_last_error());                        \
    } while (0)

#define add_doubles(halo, array, count)                                                            \
    rootball_halo_add_array(halo, 0, array, count, sizeof(double), ROOTBALL_HALO_DOUBLE)

#endif
