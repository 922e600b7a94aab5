/* OpenMP's own deep copy, `declare mapper`, built by clang for its CPU offload device, which has
 * buffers of its own and no bus. Mappers cannot recurse, so there is no row for the tree;
 * and none for updates, since with clang 19 one to the device leaves host pointers in the tables.
 */
#include "gpu.h"
#include "measure.h"

#include <omp.h>

/* A mapper cannot loop over a pointer table, so the table is seen as an array of these. */
struct row {
    uint32_t *values;
};

struct mapped {
    uint32_t n;
    uint16_t nrows, ncolumns;
    uint32_t *values;
    struct row *rows;
};

static uint32_t ncolumns;
static struct mapped *records;
static size_t count;

/* A mapper may name no variable but its own. */
static uint32_t row_length(void)
{
    return ncolumns;
}

/* clang-format off */
#pragma omp declare mapper(struct row r) map(r, r.values[0:row_length()])
#pragma omp declare mapper(struct mapped r) map(r, r.values[0:r.n], r.rows[0:r.nrows])

static void prepare(struct structure *structure)
{
    ncolumns = structure->work->form.ncolumns;
    records = (struct mapped *)structure->records;
    count = structure->count;
}

static void copy_in(struct structure *structure __attribute__((unused)))
{
    struct mapped *root = records;
#pragma omp target enter data map(to: root[0:count])
}

static void copy_out(struct structure *structure __attribute__((unused)))
{
    struct mapped *root = records;
#pragma omp target exit data map(from: root[0:count])
    /* clang 19 leaves the root itself mapped, and the next entry would attach nothing to it. */
    char *bytes = (char *)root;
#pragma omp target exit data map(delete: bytes[0:count * sizeof *root])
}
/* clang-format on */

/* The device is this CPU, so the host's own code can visit its copy. */
static uint64_t kernel(struct structure *structure)
{
    struct record *copy = omp_get_mapped_ptr(records, omp_get_default_device());
    if (!copy || copy == structure->records)
        bench_fail("OpenMP made no copy");
    uint64_t on_host = structure_visit(structure, structure->records, 0);
    uint64_t sum = structure_visit(structure, copy, 1);
    if (structure_visit(structure, structure->records, 0) != on_host)
        bench_fail("OpenMP's copy points to the host's data");
    return sum;
}

int main(int argc, char **argv)
{
    static const struct method mapper = {.name = "OpenMP mapper",
                                         .peer = DIRECTIVES,
                                         .is_slow = true,
                                         .note = "clang, on the CPU",
                                         .prepare = prepare,
                                         .copy_in = copy_in,
                                         .copy_out = copy_out,
                                         .kernel = kernel};
    const struct method *method = &mapper;
    struct bench_options options = bench_start(argc, argv);
    if (omp_get_num_devices() == 0) {
        bench_note("skipped OpenMP mapper: no offload device");
        return 0;
    }
    measure_start(options, gpu_open());
    for (struct work const *work = works; work->name; work++) {
        /* Its kernel is no GPU's, so a round trip would compare nothing. */
        struct work transfers = *work;
        transfers.steps &= ~(unsigned)ROUND_TRIP;
        if (measure_wants(work) && (work->form.n || work->form.nrows))
            measure(&transfers, &method, 1);
    }
    return 0;
}
