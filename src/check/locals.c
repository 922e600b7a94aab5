/* A kernel's own variables, which lie in no device memory.
 *
 * An array that the iterations of a parallel loop share is announced as that loop starts, and
 * races.c then treats it as any other data. A scalar has no address by then, and each thread has
 * its own. So the only fault is to read what another iteration stored, and the kernel tells of the
 * loads and stores that might, by the variable's number. */
#include "check/iterations.h"
#include "check/report.h"

struct shared_array {
    struct rbi_local local;
    size_t depth; /* of its loop */
};

struct scalar {
    uint32_t stored;
    const void *storer;
};

static RBI_VECTOR(struct shared_array) arrays; /* those of inner loops last */
static RBI_VECTOR(struct scalar) scalars;

static bool is_over(const struct shared_array *array)
{
    return array->depth > rbi_nest.depth ||
           rbi_nest.levels[array->depth - 1].first != array->local.since;
}

static void drop_past_arrays(void)
{
    while (arrays.count && is_over(&arrays.items[arrays.count - 1]))
        arrays.count--;
}

const struct rbi_local *rbi_shared_array_at(uintptr_t address)
{
    drop_past_arrays();
    for (size_t i = 0; i < arrays.count; i++)
        if (address - arrays.items[i].local.bytes.start < arrays.items[i].local.bytes.size)
            return &arrays.items[i].local;
    return NULL;
}

RBI_SHARED void rootball_check_array(const void *start, size_t size, size_t element_size,
                                     const char *name)
{
    if (!rbi_checked.seeks_races || !rbi_nest.depth)
        return;
    drop_past_arrays();
    const struct rbi_local local = {
        name, {(uintptr_t)start, size}, element_size, rbi_nest.levels[rbi_nest.depth - 1].first};
    if (!RBI_PUSH(arrays, ((struct shared_array){local, rbi_nest.depth})))
        rbi_check_run_out();
}

RBI_SHARED void rootball_check_scalar_store(unsigned number)
{
    if (!rbi_checked.seeks_races)
        return;
    while (scalars.count <= number)
        if (!RBI_PUSH(scalars, (struct scalar){0}))
            rbi_check_run_out();
    scalars.items[number] = (struct scalar){rbi_nest.now, RBI_CALLER};
}

RBI_SHARED void rootball_check_scalar_load(unsigned number, const char *name)
{
    if (!rbi_checked.seeks_races || number >= scalars.count)
        return;
    const struct scalar *scalar = &scalars.items[number];
    const struct rbi_level *level = rbi_parallel_level(scalar->stored);
    /* Under num_gangs, a gang may hand its variables from one of its iterations to the next. */
    if (!level || (rbi_nest.levels->is_gangs && level <= rbi_nest.levels + 1))
        return;
    struct rbi_race race = {.first = {scalar->storer, RBI_USE_WRITE},
                            .second = {RBI_CALLER, RBI_USE_READ},
                            .local = {.name = name}};
    rbi_place_race(&race, level, scalar->stored);
    rbi_report(&(struct rbi_fault){.kind = RBI_FAULT_RACE,
                                   .access.caller = RBI_CALLER,
                                   .queued = rbi_checked.kernel,
                                   .race = &race});
}
