/* The sizes that inference relies on: heap blocks and locals; and what units register. */
#include "runtime/hooks.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static bool has_extent(uintptr_t address, const void *start, size_t size)
{
    struct rbi_acc_object object;
    return rbi_acc_locate(rbi_acc_scope(), address, &object) &&
           object.extent.start == (uintptr_t)start && object.extent.size == size;
}

static bool is_known(uintptr_t address)
{
    struct rbi_acc_object object;
    return rbi_acc_locate(rbi_acc_scope(), address, &object);
}

/* From its start, its middle, its last byte and its end. */
static bool is_measured(const void *block, size_t size)
{
    const uintptr_t start = (uintptr_t)block;
    return has_extent(start, block, size) && has_extent(start + size / 2, block, size) &&
           has_extent(start + size - (size > 0), block, size) &&
           has_extent(start + size, block, size);
}

/* No word is an address, though old numbers may remain. */
static bool leads_nowhere(const char *bytes, size_t size)
{
    for (size_t at = -(uintptr_t)bytes % 8; at + 8 <= size; at += 8) {
        uintptr_t word;
        memcpy(&word, bytes + at, sizeof word);
        if (word > (uintptr_t)1 << 32 && word < (uintptr_t)1 << 48 && word % 8 == 0)
            return false;
    }
    return true;
}

static void blocks_have_the_size_asked_for(void **state)
{
    (void)state;
    for (size_t power = 1; power <= (size_t)1 << 28; power *= 2)
        for (size_t size = power - 1; size <= power + 1; size++) {
            char *block = malloc(size);
            const uintptr_t start = (uintptr_t)block;
            assert_true(is_measured(block, size));
            assert_false(has_extent(start + size + 1, block, size));
            assert_int_equal(malloc_usable_size(block), size);
            free(block);
            assert_false(is_known(start + size / 2));
        }
}

static void every_way_to_allocate_is_measured(void **state)
{
    (void)state;
    void *aligned = NULL;
    char *printed = NULL;
    const size_t page = (size_t)getpagesize();
    assert_int_equal(posix_memalign(&aligned, 256, 1000), 0);
#ifdef __SANITIZE_THREAD__ /* under which libc's own blocks are not measured */
    printed = strdup("12345");
#else
    assert_int_equal(asprintf(&printed, "%d", 12345), 5);
#endif
    const struct {
        void *block;
        size_t size, alignment;
    } made[] = {{aligned, 1000, 256},
                {printed, 6, 16},
                {calloc(7, 9), 63, 16},
                {strdup("root"), 5, 16},
                {strndup("rootball", 3), 4, 16},
                {aligned_alloc(64, 192), 192, 64},
                {memalign(4096, 10), 10, 4096},
                {valloc(10), 10, page},
                {pvalloc(10), page, page},
                {reallocarray(NULL, 3, 11), 33, 16}};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++) {
        assert_true(is_measured(made[i].block, made[i].size));
        assert_int_equal((uintptr_t)made[i].block % made[i].alignment, 0);
        free(made[i].block);
    }
}

static void bad_requests_fail(void **state)
{
    (void)state;
    static volatile size_t three = 3, huge = SIZE_MAX - 1;
    void *block = NULL;
    assert_null(aligned_alloc(three, 12));
    assert_int_equal(errno, EINVAL);
    assert_int_equal(posix_memalign(&block, three * 8, 12), EINVAL);
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ /* which stop the program */
    assert_null(malloc(huge));
    assert_null(pvalloc(huge));
    assert_null(calloc(huge, three));
    block = malloc(100);
    assert_null(realloc(block, huge));
    assert_true(is_measured(block, 100));
    free(block);
#endif
    (void)huge;
}

static void blocks_lie_apart(void **state)
{
    (void)state;
    enum { COUNT = 1500 };
    static char *blocks[COUNT];
    for (size_t size = 0; size < COUNT; size++)
        blocks[size] = malloc(size);
    for (size_t size = 0; size < COUNT; size++)
        for (uintptr_t before = 1; before <= 16; before++)
            assert_false(is_known((uintptr_t)blocks[size] - before));
    for (size_t size = 0; size < COUNT; size++)
        free(blocks[size]);
}

static size_t resident_pages(void *start, size_t size)
{
    const size_t page = (size_t)getpagesize();
    unsigned char *resident = malloc(size / page);
    size_t count = 0;
    assert_int_equal(mincore((void *)((uintptr_t)start & -page), size, resident), 0);
    for (size_t i = 0; i < size / page; i++)
        count += resident[i] & 1;
    free(resident);
    return count;
}

static void fresh_memory_stays_untouched(void **state)
{
    (void)state;
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    skip();
#endif
    const size_t size = (size_t)256 << 20;
    void *blocks[] = {malloc(size), aligned_alloc(4096, size), realloc(malloc(5000), size)};
    for (size_t i = 0; i < 3; i++) {
        assert_in_range(resident_pages(blocks[i], size), 0, size / (size_t)getpagesize() / 16);
        free(blocks[i]);
    }
}

/* Half of the blocks are full of addresses, and the rest of letters. */
static void dirty(char *block, size_t size, bool with_addresses)
{
    memset(block, 'x', size);
    for (size_t at = 8; with_addresses && at + 8 < size; at += 8)
        memcpy(block + at, &block, sizeof block);
}

static size_t random_size(unsigned *seed)
{
    return 1 + (size_t)rand_r(seed) % ((size_t)8 << (rand_r(seed) % 15));
}

/* Returns non-null on a failure. Blocks are dirtied, so that reuse must clear them. */
static void *churn(void *seed_value)
{
    enum { SLOTS = 64, STEPS = 4000 };
    unsigned seed = (unsigned)(uintptr_t)seed_value;
    char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    bool good = true;
    for (int step = 0; good && step < STEPS; step++) {
        const size_t i = (size_t)rand_r(&seed) % SLOTS;
        const size_t size = random_size(&seed);
        size_t kept = sizes[i] < size ? sizes[i] : size;
        const int last = kept ? (unsigned char)blocks[i][kept - 1] : 0;
        good = !blocks[i] || is_measured(blocks[i], sizes[i]);
        if (rand_r(&seed) % 2) {
            free(blocks[i]);
            blocks[i] = malloc(size);
            kept = 0;
        } else {
            blocks[i] = realloc(blocks[i], size);
        }
        good = good && leads_nowhere(blocks[i] + kept, size - kept) &&
               (!kept || (blocks[i][0] == 'x' && (unsigned char)blocks[i][kept - 1] == last));
        dirty(blocks[i], sizes[i] = size, rand_r(&seed) % 2);
    }
    for (size_t i = 0; i < SLOTS; i++)
        free(blocks[i]);
    return good ? NULL : seed_value;
}

static void threads_get_measured_blocks_with_no_old_address(void **state)
{
    (void)state;
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)(i + 1)), 0);
    for (size_t i = 0; i < 4; i++) {
        void *failed_seed;
        pthread_join(threads[i], &failed_seed);
        assert_null(failed_seed);
    }
}

static void a_child_process_keeps_measuring(void **state)
{
    (void)state;
    char *inherited = malloc(77);
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(!is_measured(inherited, 77) || churn((void *)9));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    free(inherited);
}

static jmp_buf escape;
static uintptr_t abandoned;

static __attribute__((noinline)) void push_and_escape(void)
{
    char sentinel;
    int deep[5] = {0};
    rootball_acc_push(&sentinel, deep, sizeof deep, "deep", 0);
    abandoned = (uintptr_t)deep;
    longjmp(escape, 1);
}

static void locals_come_and_go(void **state)
{
    (void)state;
    char sentinel;
    char never_pushed;
    char local[40];
    struct rbi_acc_object object;
    rootball_acc_push(&sentinel, local, sizeof local, "local", 0);
    assert_true(is_measured(local, sizeof local));
    assert_true(rbi_acc_locate(rbi_acc_scope(), (uintptr_t)&local[3], &object));
    assert_string_equal(object.name, "local");

    rootball_acc_pop(&never_pushed); /* as after a goto past its declaration */
    if (!setjmp(escape))
        push_and_escape();
    assert_true(is_measured(local, sizeof local));
    rootball_acc_pop(&sentinel);
    assert_false(is_known((uintptr_t)local));
    assert_false(is_known(abandoned));
}

static void members_are_used_program_wide(void **state)
{
    (void)state;
    static struct rootball_acc_member asks[] = {{"cell.flux", 0, NULL}, {"cell.log", 0, NULL}};
    static struct rootball_acc_member uses[] = {{"cell.flux", 1, NULL}};
    static struct rootball_acc_member asks_late[] = {{"cell.flux", 0, NULL}};
    static const struct rootball_acc_type types[] = {{"impl", 24, NULL}};
    static const struct rootball_acc_unit units[] = {
        {.abi = ROOTBALL_ACC_ABI, .member_count = 2, .members = asks},
        {.abi = ROOTBALL_ACC_ABI,
         .member_count = 1,
         .members = uses,
         .type_count = 1,
         .types = types},
        {.abi = ROOTBALL_ACC_ABI, .member_count = 1, .members = asks_late}};
    const struct rootball_acc_type *cache = NULL;
    rootball_acc_register(&units[0]);
    assert_false(asks[0].used);
    assert_null(rootball_acc_find_type("impl", &cache));
    rootball_acc_register(&units[1]);
    rootball_acc_register(&units[2]);
    assert_true(asks[0].used && asks_late[0].used && !asks[1].used);
    assert_ptr_equal(rootball_acc_find_type("impl", &cache), types);
    for (size_t i = 0; i < 3; i++)
        rootball_acc_unregister(&units[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_have_the_size_asked_for),
        cmocka_unit_test(every_way_to_allocate_is_measured),
        cmocka_unit_test(bad_requests_fail),
        cmocka_unit_test(blocks_lie_apart),
        cmocka_unit_test(fresh_memory_stays_untouched),
        cmocka_unit_test(a_child_process_keeps_measuring),
        cmocka_unit_test(threads_get_measured_blocks_with_no_old_address),
        cmocka_unit_test(locals_come_and_go),
        cmocka_unit_test(members_are_used_program_wide)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
