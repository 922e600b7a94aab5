/* The harness's state: the test's allocations and the messages that it has not looked at yet. */
#include "harness.h"

#include "engine/engine.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

rootball_device *device;

static struct {
    void **blocks;
    size_t count, capacity;
} taken;

enum { LOG_SIZE = 1 << 15 };

static struct {
    pthread_mutex_t lock;
    char text[LOG_SIZE];
    int errors;
} unread = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void record(rootball_severity severity, const char *message, void *context)
{
    (void)context;
    pthread_mutex_lock(&unread.lock);
    size_t used = strlen(unread.text);
    (void)snprintf(unread.text + used, LOG_SIZE - used, "%s\n", message);
    unread.errors += severity == ROOTBALL_SEVERITY_ERROR;
    pthread_mutex_unlock(&unread.lock);
}

const char *take_log(void)
{
    static char text[LOG_SIZE];
    rootball_set_logger(record, NULL);
    pthread_mutex_lock(&unread.lock);
    memcpy(text, unread.text, strlen(unread.text) + 1);
    unread.text[0] = '\0';
    unread.errors = 0;
    pthread_mutex_unlock(&unread.lock);
    return text;
}

void check_refusal(rootball_status status, const char *const *phrases, const char *file, int line)
{
    int errors = unread.errors;
    const char *logged = take_log();
    bool as_expected = errors == 1 && rootball_last_status() == status;
    for (; *phrases; phrases++)
        if (!strstr(rootball_last_error(), *phrases) || !strstr(logged, *phrases)) {
            print_error("the message lacks \"%s\"\n", *phrases);
            as_expected = false;
        }
    if (as_expected)
        return;
    print_error("expected one error of status %d; got %d, of status %d:\n%s", status, errors,
                rootball_last_status(), logged);
    _fail(file, line);
}

void *take_aligned(size_t alignment, size_t size)
{
    if (taken.count == taken.capacity) {
        taken.capacity = 2 * taken.capacity + 64;
        void **blocks = realloc(taken.blocks, taken.capacity * sizeof *blocks);
        if (!blocks)
            abort();
        taken.blocks = blocks;
    }
    void *block = NULL;
    if (posix_memalign(&block, alignment, size ? size : 1) != 0)
        abort();
    taken.blocks[taken.count++] = block;
    return memset(block, 0, size);
}

const char *place_in(const char *file, int line)
{
    const char *name = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    size_t size = strlen(name) + sizeof ":2147483647";
    char *text = TAKE(char, size);
    (void)snprintf(text, size, "%s:%d", name, line);
    return text;
}

int check_nothing_is_left(void **state)
{
    (void)state;
    uint64_t entries = statistic(ROOTBALL_STAT_NAMED_ENTRIES);
    uint64_t bytes = statistic(ROOTBALL_STAT_PRESENT_BYTES);
    if (entries || bytes) {
        print_error("left on the device: %ju entries, %ju bytes\n", entries, bytes);
        rootball_reset(device);
    }
    const char *logged = take_log();
    if (*logged)
        print_error("unexpected messages:\n%s", logged);
    while (taken.count)
        free(taken.blocks[--taken.count]);
    return entries || bytes || *logged ? -1 : 0;
}

/* Both ends must be data, and as far apart on the host as on the device. */
static bool is_data(rootball_device *holder, const void *address, size_t size)
{
    uintptr_t first = rbi_find_host(holder, (uintptr_t)address);
    uintptr_t last = rbi_find_host(holder, (uintptr_t)address + size - 1);
    return first && last - first == size - 1;
}

bool device_read(rootball_device *from, void *value, const void *address, size_t size)
{
    struct rbi_piece piece = {(uintptr_t)value, (uintptr_t)address, size};
    return is_data(from, address, size) && rbi_before_kernel(from) == ROOTBALL_OK &&
           rbi_copy(from, RBI_TO_HOST, piece) == ROOTBALL_OK;
}

bool device_write(rootball_device *to, const void *address, const void *value, size_t size)
{
    struct rbi_piece piece = {(uintptr_t)address, (uintptr_t)value, size};
    return is_data(to, address, size) && rbi_before_kernel(to) == ROOTBALL_OK &&
           rbi_copy(to, RBI_TO_DEVICE, piece) == ROOTBALL_OK;
}

uint64_t statistic(rootball_statistic which)
{
    return rootball_stat(device, which);
}

void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
}

bool device_is(const char *kind)
{
    return strncmp(rootball_device_name(device), kind, strlen(kind)) == 0;
}

static bool is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "vgpreload");
}

bool is_instrumented(void)
{
    extern void __sanitizer_print_stack_trace(void) __attribute__((weak)); /* NOLINT */
    return __sanitizer_print_stack_trace || is_under_valgrind();
}

size_t memory_in_use(enum memory_column column)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    assert_int_equal(fclose(file), 0);
    char *rest = text;
    size_t pages = 0;
    for (unsigned i = 0; i <= column; i++)
        pages = strtoul(rest, &rest, 10);
    return pages * (size_t)getpagesize();
}
