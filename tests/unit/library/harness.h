/* What the library's tests share: the device under test, a stand-in for kernels, and the log.
 *
 * Tests play the kernel with PEEK and POKE, which copy one value from or to a device address. So
 * the same test runs on every back end, and a host pointer left on the device fails at once.
 * After each test, nothing may be left on the device and every message must have been expected. */
#ifndef ROOTBALL_TESTS_HARNESS_H
#define ROOTBALL_TESTS_HARNESS_H

#include "rootball.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

extern rootball_device *device;

struct suite {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
};

int check_nothing_is_left(void **state);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_teardown(name, check_nothing_is_left)
#define SUITE(name, ...)                                                                           \
    static const struct CMUnitTest name##_tests[] = {__VA_ARGS__};                                 \
    extern const struct suite name##_suite;                                                        \
    const struct suite name##_suite = {#name, name##_tests, COUNT_OF(name##_tests)}

/* Zeroed memory, an allocation of its own, that is freed after the test. */
void *take_aligned(size_t alignment, size_t size);
#define TAKE(type, count) ((type *)take_aligned(16, sizeof(type) * (size_t)(count)))

/* Both return false unless the address is that of data on the device. Any thread may call them. */
bool device_read(rootball_device *from, void *value, const void *address, size_t size);
bool device_write(rootball_device *to, const void *address, const void *value, size_t size);

#define PEEK(place)                                                                                \
    __extension__({                                                                                \
        __typeof__(((void)0, (place))) peeked;                                                     \
        assert_true(device_read(device, (void *)&peeked, &(place), sizeof(place)));                \
        peeked;                                                                                    \
    })
#define POKE(place, value)                                                                         \
    __extension__({                                                                                \
        __typeof__(((void)0, (place))) poked = (value);                                            \
        assert_true(device_write(device, &(place), (const void *)&poked, sizeof(place)));          \
    })

#define assert_ok(status) assert_int_equal(status, ROOTBALL_OK)
#define assert_present(pointer, count)                                                             \
    assert_true(rootball_is_present(device, pointer, sizeof *(pointer) * (count)))
#define assert_absent(pointer) assert_false(rootball_is_present(device, pointer, 1))

/* Since the last such check, one error was logged: it has this status and all of these phrases. */
#define assert_refused(status, ...)                                                                \
    __extension__({                                                                                \
        const char *const phrases[] = {__VA_ARGS__, NULL};                                         \
        check_refusal(status, phrases, __FILE__, __LINE__);                                        \
    })
void check_refusal(rootball_status status, const char *const *phrases, const char *file, int line);

/* All that was logged since the last call, which counts as expected from then on. */
const char *take_log(void);

/* As "test_errors.c:12". The text is freed after the test. */
const char *place_in(const char *file, int line);

uint64_t statistic(rootball_statistic which);

/* The bytes of this process, by their column in /proc/self/statm. */
enum memory_column { MEMORY_RESIDENT = 1, MEMORY_DATA = 5 };
size_t memory_in_use(enum memory_column column);

/* Ends the test as skipped, and says why. */
void skip_because(const char *reason);
bool device_is(const char *kind);

/* Whether a sanitizer or Valgrind watches, which makes huge tests slow and memory figures void. */
bool is_instrumented(void);

#ifdef __cplusplus
}
#endif

#endif
