/* Halo packing against what solvers do today: a kernel and a copy for each variable and neighbour.
 * Each way packs, takes the bytes to where MPI would get them, brings them back, and unpacks. */
#include "device/cuda_driver.h"
#include "device/devices.h"
#include "rootball_halo.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { VARIABLES = 20, NEIGHBOURS = 6, BLOCK = 256, SAMPLES_A_RUN = 9 };

static const char ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry move(.param .u64 array, .param .u64 indices, .param .u64 packed,\n"
    "                     .param .u32 count, .param .u32 packs)\n"
    "{\n"
    "  .reg .pred %p;\n  .reg .b32 %i, %a, %b;\n  .reg .b64 %array, %at, %packed, %value;\n"
    "  mov.u32 %i, %ctaid.x;\n  mov.u32 %a, %ntid.x;\n  mov.u32 %b, %tid.x;\n"
    "  mad.lo.u32 %i, %i, %a, %b;\n"
    "  ld.param.u32 %a, [count];\n  setp.ge.u32 %p, %i, %a;\n  @%p ret;\n"
    "  ld.param.u64 %at, [indices];\n  mad.wide.u32 %at, %i, 4, %at;\n  ld.global.u32 %a, [%at];\n"
    "  ld.param.u64 %array, [array];\n  mad.wide.u32 %array, %a, 8, %array;\n"
    "  ld.param.u64 %packed, [packed];\n  mad.wide.u32 %packed, %i, 8, %packed;\n"
    "  ld.param.u32 %a, [packs];\n  setp.ne.u32 %p, %a, 0;\n"
    "  selp.b64 %at, %array, %packed, %p;\n  ld.global.u64 %value, [%at];\n"
    "  selp.b64 %at, %packed, %array, %p;\n  st.global.u64 [%at], %value;\n"
    "}\n";

/* Each variable is `owned` cells, then each neighbour's ghosts. A neighbour gets back what it sent.
 */
static struct {
    rootball_device *device;
    unsigned indices, owned, cells;
    double *values, *values_there;
    int *lists, *lists_there; /* all send lists, then all receive lists */
    rootball_halo *halo;
    void *kernel; /* NULL without a GPU */
    uintptr_t scratch;
} work;

static void require(bool condition)
{
    if (!condition)
        bench_fail("halo: %s", rootball_last_error());
}

static void make_work(bool quick)
{
    work.indices = quick ? 100 : 10000;
    work.owned = work.indices * 50;
    work.cells = work.owned + NEIGHBOURS * work.indices;
    size_t listed = (size_t)NEIGHBOURS * work.indices;
    work.values = calloc((size_t)VARIABLES * work.cells, sizeof(double));
    work.lists = calloc(2 * listed, sizeof(int));
    if (!work.values || !work.lists)
        bench_fail("halo: no memory");
    for (size_t i = 0; i < (size_t)VARIABLES * work.cells; i++)
        work.values[i] = (double)i;
    unsigned random = 1;
    for (size_t i = 0; i < listed; i++) {
        /* A border is scattered through the numbering, and listed in rising order. */
        work.lists[i] = (int)(i % work.indices) * 50 + rand_r(&random) % 50;
        work.lists[listed + i] = (int)(work.owned + i);
    }
    work.values_there =
        rootball_copyin(work.device, work.values, VARIABLES * work.cells, rootball_plain);
    work.lists_there = rootball_copyin(work.device, work.lists, 2 * listed, rootball_plain);

    work.halo = rootball_halo_create(work.device);
    for (size_t v = 0; v < VARIABLES; v++)
        rootball_halo_add_array(work.halo, 0, work.values + v * work.cells, work.cells,
                                sizeof(double), ROOTBALL_HALO_DOUBLE);
    for (int n = 0; n < 2 * NEIGHBOURS; n++)
        rootball_halo_add_indices(
            work.halo, 0, n < NEIGHBOURS ? ROOTBALL_HALO_SEND : ROOTBALL_HALO_RECEIVE,
            n % NEIGHBOURS, work.lists + (size_t)n * work.indices, work.indices);
    require(rootball_halo_commit(work.halo) == ROOTBALL_OK);
}

static void load_kernel(void)
{
    void *module;
    require(!RBI_CUDA(CtxSetCurrent, rbi_device_memory(work.device).context) &&
            !RBI_CUDA(ModuleLoadData, &module, ptx) &&
            !RBI_CUDA(ModuleGetFunction, &work.kernel, module, "move") &&
            !RBI_CUDA(MemAlloc, &work.scratch, work.indices * sizeof(double)));
}

static void with_plan(char *buffer, rootball_halo_place place)
{
    require(!rootball_halo_pack(work.halo, buffer, place) &&
            !rootball_halo_unpack(work.halo, buffer, place, ROOTBALL_HALO_OVERWRITE));
}

static void launch(size_t variable, size_t neighbour, unsigned packs)
{
    double *array = work.values_there + variable * work.cells;
    int *list = work.lists_there + (neighbour + (packs ? 0 : NEIGHBOURS)) * work.indices;
    void *parameters[] = {&array, &list, &work.scratch, &work.indices, &packs};
    require(!RBI_CUDA(LaunchKernel, work.kernel, (work.indices + BLOCK - 1) / BLOCK, 1, 1, BLOCK, 1,
                      1, 0, NULL, parameters, NULL));
}

/* As cudaMemcpy, which waits for a copy to or from the host, and not for one on the device. */
static void by_hand(char *buffer, rootball_halo_place place)
{
    size_t size = work.indices * sizeof(double);
    bool host = place == ROOTBALL_HALO_ON_HOST;
    for (size_t i = 0; i < (size_t)NEIGHBOURS * VARIABLES; i++) {
        char *section = buffer + i * size;
        launch(i % VARIABLES, i / VARIABLES, 1);
        require(!(host ? RBI_CUDA(MemcpyDtoH, section, work.scratch, size)
                       : RBI_CUDA(MemcpyDtoDAsync, (uintptr_t)section, work.scratch, size, NULL)));
    }
    require(!RBI_CUDA(StreamSynchronize, NULL));
    for (size_t i = 0; i < (size_t)NEIGHBOURS * VARIABLES; i++) {
        char *section = buffer + i * size;
        require(!(host ? RBI_CUDA(MemcpyHtoD, work.scratch, section, size)
                       : RBI_CUDA(MemcpyDtoDAsync, work.scratch, (uintptr_t)section, size, NULL)));
        launch(i % VARIABLES, i / VARIABLES, 0);
    }
    require(!RBI_CUDA(StreamSynchronize, NULL));
}

/* Also spoils the ghosts again, for the next method. */
static void check_ghosts(const char *method)
{
    require(
        !rootball_update_self(work.device, work.values, VARIABLES * work.cells, rootball_plain));
    for (size_t v = 0; v < VARIABLES; v++)
        for (size_t i = 0; i < (size_t)NEIGHBOURS * work.indices; i++) {
            double *values = work.values + v * work.cells;
            if (values[work.owned + i] != values[work.lists[i]])
                bench_fail("halo: %s left a wrong ghost", method);
            values[work.owned + i] = -1;
        }
    require(
        !rootball_update_device(work.device, work.values, VARIABLES * work.cells, rootball_plain));
}

static void measure(const char *step, const char *method,
                    void (*round)(char *, rootball_halo_place), char *buffer,
                    rootball_halo_place place, int runs)
{
    size_t count = (size_t)runs * SAMPLES_A_RUN;
    double *samples = calloc(count, sizeof *samples);
    if (!samples || !buffer)
        bench_fail("halo: no memory");
    round(buffer, place);
    for (size_t i = 0; i < count; i++) {
        double start = bench_now();
        round(buffer, place);
        samples[i] = bench_now() - start;
    }
    check_ghosts(method);
    bench_row("halo", step, method, bench_median(samples, count),
              2 * rootball_halo_size(work.halo, ROOTBALL_HALO_SEND), NULL);
    free(samples);
}

int main(int argc, char **argv)
{
    struct bench_options options = bench_start(argc, argv);
    if (!bench_wants("halo"))
        return 0;
    work.device = ROOTBALL_DEFAULT;
    require(work.device);
    make_work(options.quick);
    if (rbi_device_memory(work.device).kind == RBI_MEMORY_CUDA)
        load_kernel();
    else
        bench_note("skipped the halo's kernel and copy for each variable: there is no GPU");

    const char *steps[] = {"pack, unpack", "pack, host, unpack"};
    for (rootball_halo_place place = ROOTBALL_HALO_ON_DEVICE; place <= ROOTBALL_HALO_ON_HOST;
         place++) {
        char *buffer = rootball_halo_buffer(work.halo, ROOTBALL_HALO_SEND, place);
        measure(steps[place], "rootball", with_plan, buffer, place, options.runs);
        if (work.kernel)
            measure(steps[place], "kernel and copy each", by_hand, buffer, place, options.runs);
    }
    if (work.kernel) {
        char *pageable = malloc(rootball_halo_size(work.halo, ROOTBALL_HALO_SEND));
        measure(steps[ROOTBALL_HALO_ON_HOST], "kernel and pageable copy each", by_hand, pageable,
                ROOTBALL_HALO_ON_HOST, options.runs);
        free(pageable);
    }
    rootball_halo_destroy(work.halo);
    rootball_reset(work.device);
    free(work.values);
    free(work.lists);
    return 0;
}
