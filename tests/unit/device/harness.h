/* What the device tests share: one device, reached through its back end alone. */
#ifndef ROOTBALL_TESTS_DEVICE_HARNESS_H
#define ROOTBALL_TESTS_DEVICE_HARNESS_H

#include "device/devices.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { EXIT_SKIP = 77 };

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != ROOTBALL_OK)                                                                 \
            fail_msg("%s: %s", #call, rbi_cause());                                                \
    } while (0)

#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(rbi_cause(), words))                                                           \
            fail_msg("\"%s\" lacks \"%s\"", rbi_cause(), words);                                   \
    } while (0)

struct row {
    int count;
    int *values;
};

static inline ROOTBALL_SHAPE(row_shape, struct row, row)
{
    ROOTBALL_ARRAY(row->values, row->count);
}

/* Each program links one set of these, in the programming model of its device. */

/* Doubles every value with a kernel, given the rows' addresses on both sides. */
void double_rows(struct row *host, struct row *on_device, int count);

/* Puts values into the model's own present table, and takes them out. False if it has none. */
bool model_enter(int *values, int count);
void model_exit(int *values, int count);

#endif
