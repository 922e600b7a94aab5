/* Where a launch keeps its private arrays and partial results: in a block's shared memory if they
 * fit, and else in scratch memory. */
#include "runtime/launch/planner.h"

/* Room for a private array whose length only the kernel knows. */
enum { UNKNOWN_SLOT = 64 * 1024 };

static uint64_t slot_size(struct rbi_planner *planner, const struct rbi_storage *storage)
{
    const struct rbi_bounds exact = rbi_evaluate(&planner->exact, storage->size);
    const struct rbi_bounds guess = rbi_evaluate(&planner->guess, storage->size);
    const uint64_t likely = guess.is_known && guess.most > 0 ? (uint64_t)guess.most : 0;
    const uint64_t size = exact.is_known ? (exact.most > 0 ? (uint64_t)exact.most : 1)
                                         : larger(UNKNOWN_SLOT, times(likely, 4));
    return divide_up(size, 16) * 16;
}

uint64_t rbi_group_bytes(const struct rbi_planner *planner, uint64_t blocks)
{
    const uint64_t partials =
        divide_up(blocks, planner->geometry->groups) * planner->variant->partial_size;
    return RBI_RESULT_BYTES + divide_up(partials, 256) * 256;
}

uint64_t rbi_place_storage(struct rbi_planner *planner, uint64_t blocks)
{
    const struct rbi_storage *storage =
        rbi_schedule_array(planner->request->schedule, planner->variant->storage);
    const bool counts_in = planner->variant->flags & RBI_VARIANT_COUNTS_IN;
    const uint64_t start =
        RBI_SCRATCH_COUNTERS + planner->geometry->groups * rbi_group_bytes(planner, blocks);
    uint64_t near = 0, far = start;
    for (uint32_t i = 0; i < planner->variant->storage.count; i++) {
        const uint64_t size = slot_size(planner, &storage[i]);
        const bool is_tally = storage[i].kind == RBI_STORAGE_TALLY;
        const uint64_t in_block =
            storage[i].split < 0 ? is_tally
                                 : planner->geometry->threads / planner->teams[storage[i].split];
        struct rbi_storage_parameters *parameters = parameters_at(planner, storage[i].parameters);
        *parameters = (struct rbi_storage_parameters){
            near, size,
            storage[i].kind != RBI_STORAGE_FAR && near + times(size, in_block) <= RBI_NEAR_BYTES};
        if (parameters->is_near) {
            near += size * in_block;
        } else if (!is_tally) {
            parameters->offset = divide_up(far, 256) * 256;
            far = parameters->offset + times(size, larger(in_block * blocks, 1));
        }
    }
    return counts_in || far > start ? far : 0;
}

bool rbi_has_cost_per_block(struct rbi_planner *planner)
{
    const struct rbi_storage *storage =
        rbi_schedule_array(planner->request->schedule, planner->variant->storage);
    bool has = rbi_place_storage(planner, 1) > 0;
    for (uint32_t i = 0; i < planner->variant->storage.count; i++)
        has |= storage[i].kind == RBI_STORAGE_TALLY;
    return has;
}
