/* Random calls, kernels and host edits on random graphs, compared with the model after each step.
 *
 * A failure prints its seed and its steps. TEST_SEED=N starts there; TEST_SEEDS=N runs so many.
 * After pointers change on either side, each entry is updated or ended before anything else
 * happens, as a correct program would do. */
#include "model.h"

#include "engine/engine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char journal[1 << 16];

RBI_PRINTF(1) static void note(const char *format, ...)
{
    size_t used = strlen(journal);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(journal + used, sizeof journal - used, format, arguments);
    va_end(arguments);
}

/* Makes a call on vertices or on plain bytes, whichever lie there. */
#define CALL(verb, start, size)                                                                    \
    (note("  " #verb " %zu:%zu\n", offset_of(start), (size_t)(size)),                              \
     byte_at(start)->in_vertex                                                                     \
         ? (uintptr_t)verb(device, (struct vertex *)(start), (size) / sizeof(struct vertex),       \
                           vertex_shape)                                                           \
         : (uintptr_t)verb(device, (unsigned char *)(start), size, rootball_plain))

static int entry_named(const struct allocation *root)
{
    for (int entry = 0; entry < MODEL_ENTRIES; entry++)
        if (model.entries[entry].root == root)
            return entry;
    return -1;
}

static bool has_tracked_bytes(const struct allocation *root)
{
    for (size_t i = 0; i < root->size; i++)
        if (byte_at(root->start)[i].tracked)
            return true;
    return false;
}

static void enter(void)
{
    const struct allocation *root = random_allocation();
    bool bare = random_below(4) == 0;
    bool again = entry_named(root) >= 0;
    int entry = entry_named(again ? root : NULL);
    if (entry < 0 || has_tracked_bytes(root))
        return;
    uintptr_t address = bare ? CALL(rootball_create, root->start, root->size)
                             : CALL(rootball_copyin, root->start, root->size);
    model_reach(root->start, root->size);
    assert_true(address);
    if (again) {
        model.entries[entry].count++;
    } else {
        model_send(bare ? SEND_NEW_SKELETON : SEND_NEW);
        model_name(entry, root);
        model_hold(entry);
    }
}

static void leave(int entry, bool copy)
{
    const unsigned char *root = model.entries[entry].root->start;
    note("  %s %zu\n", copy ? "rootball_copyout" : "rootball_delete", offset_of(root));
    assert_ok(copy ? rootball_copyout(device, root) : rootball_delete(device, root));
    if (--model.entries[entry].count)
        return;
    if (copy)
        model_receive_entry(entry, false);
    model_release(entry);
}

static void leave_for_good(int entry)
{
    while (model.entries[entry].count)
        leave(entry, random_below(3));
}

static void update_device(int entry, bool pointers_only)
{
    const struct allocation *root = model.entries[entry].root;
    uintptr_t status = pointers_only ? CALL(rootball_update_pointers, root->start, root->size)
                                     : CALL(rootball_update_device, root->start, root->size);
    model_reach(root->start, root->size);
    assert_ok(status);
    model_send(pointers_only ? SEND_NEW_AND_POINTERS : SEND_ALL);
    model_hold(entry);
}

static void update_self(int entry)
{
    const struct allocation *root = model.entries[entry].root;
    assert_ok(CALL(rootball_update_self, root->start, root->size));
    model_receive_entry(entry, true);
}

static void bring_all_entries_up_to_date(void)
{
    int first = (int)random_below(MODEL_ENTRIES);
    if (random_below(4) == 0)
        leave_for_good(first);
    model_begin_handover();
    for (int i = 0; i < MODEL_ENTRIES; i++)
        if (model.entries[(first + i) % MODEL_ENTRIES].count)
            update_device((first + i) % MODEL_ENTRIES, random_below(2));
    model_end_handover();
}

/* A vertex that one of these entries holds, if a few tries find one. */
static struct vertex *held_vertex(unsigned holders)
{
    for (int tries = 0; tries < 20; tries++) {
        struct vertex *vertex = random_vertex();
        if (byte_at(vertex)->holders & holders)
            return vertex;
    }
    return NULL;
}

static void update_a_part(void)
{
    struct vertex *vertex = held_vertex(~0U);
    if (!vertex)
        return;
    const struct lengths *lengths = lengths_of(vertex);
    void *start = vertex;
    size_t size = sizeof *vertex;
    if (vertex->bytes && random_below(2)) {
        size_t skipped = random_below((size_t)lengths->nbytes);
        start = vertex->bytes + lengths->first + skipped;
        size = 1 + random_below((size_t)lengths->nbytes - skipped);
    } else if (vertex->kids && random_below(2)) {
        start = vertex->kids;
        size *= (size_t)lengths->nkids;
    }
    model_reach(start, size);
    if (random_below(2)) {
        assert_ok(CALL(rootball_update_self, start, size));
        model_receive_reach();
    } else {
        assert_ok(CALL(rootball_update_device, start, size));
        model_send(SEND_ALL);
    }
}

static const void *address_of(const void *host, size_t size)
{
    uintptr_t address = 0;
    assert_true(rbi_find(device, host, size, 0, &address) >= RBI_CARRIED);
    return (const void *)address;
}

static void scribble(bool on_device)
{
    note("  the %s writes data\n", on_device ? "device" : "host");
    for (int i = 0; i < 60; i++) {
        const struct allocation *where = random_allocation();
        size_t at = offset_of(where->start) + random_below(where->size);
        unsigned char value = (unsigned char)random_below(256);
        if (model.bytes[at].in_pointer)
            continue;
        if (!on_device) {
            graph.arena[at] = model.host[at] = value;
        } else if (model.bytes[at].holders) {
            assert_true(device_write(device, address_of(graph.arena + at, 1), &value, 1));
            model.device[at] = value;
        }
    }
}

static void edit_on_the_host(void)
{
    for (size_t edits = 1 + random_below(graph.count / 3); edits; edits--) {
        struct vertex *vertex = held_vertex(~0U);
        vertex = vertex ? vertex : random_vertex();
        note("  the host edits %zu\n", offset_of(vertex));
        graph_edit(vertex);
        memcpy(&model.host[offset_of(vertex)], vertex, sizeof *vertex);
    }
    bring_all_entries_up_to_date();
}

static void swap_on_the_device(struct vertex *a, struct vertex *b)
{
    note("  the device swaps %zu and %zu\n", offset_of(a), offset_of(b));
    const struct vertex *a_there = address_of(a, sizeof *a);
    const struct vertex *b_there = address_of(b, sizeof *b);
    struct vertex moved = PEEK(*a_there);
    POKE(*a_there, PEEK(*b_there));
    POKE(*b_there, moved);
    memcpy(&moved, &model.device[offset_of(a)], sizeof moved);
    memmove(&model.device[offset_of(a)], &model.device[offset_of(b)], sizeof moved);
    memcpy(&model.device[offset_of(b)], &moved, sizeof moved);
    struct lengths lengths = *lengths_of(a);
    *lengths_of(a) = *lengths_of(b);
    *lengths_of(b) = lengths;
}

/* A kernel swaps whole vertices, as a sort does, and the program fetches the result. */
static void permute_on_the_device(int entry)
{
    bool any_named = false;
    for (int swaps = 0; swaps < 4; swaps++) {
        struct vertex *a = held_vertex(1U << entry);
        struct vertex *b = held_vertex(1U << entry);
        if (a && b && lengths_of(a)->first == lengths_of(b)->first) {
            swap_on_the_device(a, b);
            any_named |= byte_at(a)->named || byte_at(b)->named;
        }
    }
    if (!any_named && model.entries[entry].count == 1 && random_below(2))
        leave(entry, true);
    else
        update_self(entry);
    bring_all_entries_up_to_date();
}

static void verify(int entry)
{
    const struct allocation *root = model.entries[entry].root;
    assert_ok(CALL(rootball_verify, root->start, root->size));
}

static void take_a_step(void)
{
    int entry = (int)random_below(MODEL_ENTRIES);
    size_t choice = random_below(12);
    if (choice < 3)
        scribble(choice);
    else if (choice == 3)
        update_a_part();
    else if (choice == 4)
        edit_on_the_host();
    else if (choice == 5 || !model.entries[entry].count)
        enter();
    else if (choice < 8)
        leave(entry, random_below(3));
    else if (choice == 8)
        update_device(entry, false);
    else if (choice == 9)
        update_self(entry);
    else if (choice == 10)
        permute_on_the_device(entry);
    else
        verify(entry);
}

static uint64_t from_environment(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static void run_seeds(enum graph_scale scale, uint64_t count, int steps)
{
    uint64_t first = from_environment("TEST_SEED", 1);
    count = from_environment("TEST_SEEDS", is_instrumented() ? (count + 3) / 4 : count);
    print_message("seeds %" PRIu64 " to %" PRIu64 "\n", first, first + count - 1);
    for (uint64_t seed = first; seed < first + count; seed++) {
        note("TEST_SEED=%" PRIu64 " TEST_SEEDS=1 repeats this; places are offset:size\n", seed);
        graph_make(seed, scale);
        model_start();
        for (int step = 0; step < steps; step++) {
            take_a_step();
            model_check();
        }
        for (int entry = 0; entry < MODEL_ENTRIES; entry++) {
            leave_for_good(entry);
            model_check();
        }
        model_end();
        graph_free();
        journal[0] = '\0';
    }
}

static int explain_failure(void **state)
{
    if (journal[0]) {
        (void)fputs(journal, stderr);
        journal[0] = '\0';
        rootball_reset(device);
        model_end();
        graph_free();
    }
    return check_nothing_is_left(state);
}

TEST(small_graphs)
{
    run_seeds(GRAPH_SMALL, 200, 60);
}

TEST(medium_graphs)
{
    run_seeds(GRAPH_MEDIUM, 12, 50);
}

TEST(large_graphs)
{
    run_seeds(GRAPH_LARGE, 1, 30);
}

SUITE(model, cmocka_unit_test_teardown(small_graphs, explain_failure),
      cmocka_unit_test_teardown(medium_graphs, explain_failure),
      cmocka_unit_test_teardown(large_graphs, explain_failure));
