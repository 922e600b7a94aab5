/* The library's rows, beside those of the peers that need only the CUDA driver. */
#include "gpu.h"
#include "peers.h"
#include "team.h"

#include "rootball.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static rootball_device *device;
static void *on_device;

static ROOTBALL_SHAPE(record_shape, struct record, r)
{
    ROOTBALL_ARRAY(r->values, r->n);
    ROOTBALL_TABLE(r->rows, r->nrows, r->ncolumns);
}

static ROOTBALL_SHAPE(node_shape, struct node, n)
{
    ROOTBALL_OBJECT(n->left, node_shape);
    ROOTBALL_OBJECT(n->right, node_shape);
    ROOTBALL_OBJECT(n->parent, node_shape);
}

#define ON_ROOT(verb, structure)                                                                   \
    ((structure)->tree                                                                             \
         ? (uintptr_t)verb(device, (structure)->tree, 1, node_shape)                               \
         : (uintptr_t)verb(device, (structure)->records, (structure)->count, record_shape))

static void require(bool succeeded)
{
    if (!succeeded)
        bench_fail("Rootball failed");
}

static void copy_in(struct structure *structure)
{
    on_device = (void *)ON_ROOT(rootball_copyin, structure);
    require(on_device);
}

static void update_device(struct structure *structure)
{
    require(ON_ROOT(rootball_update_device, structure) == ROOTBALL_OK);
}

static void update_self(struct structure *structure)
{
    require(ON_ROOT(rootball_update_self, structure) == ROOTBALL_OK);
}

static void copy_out(struct structure *structure)
{
    require(rootball_copyout(device, structure_root(structure)) == ROOTBALL_OK);
}

static uint64_t kernel(struct structure *structure)
{
    return gpu_visit(structure, on_device);
}

static size_t bookkeeping(void)
{
    return rootball_stat(device, ROOTBALL_STAT_BOOKKEEPING_BYTES);
}

static const struct method library = {.name = "rootball",
                                      .bookkeeping = bookkeeping,
                                      .copy_in = copy_in,
                                      .update_device = update_device,
                                      .update_self = update_self,
                                      .copy_out = copy_out,
                                      .kernel = kernel};

static bool is_for_one_thread(const struct work *work)
{
    return strcmp(work->name, "one-thread") == 0;
}

/* The library reads its settings once, so another number of threads takes another process. */
static void run_again_on_one_thread(char **argv)
{
    pid_t child = 0;
    int status = 0;
    setenv("ROOTBALL_THREADS", "1", 1);
    setenv("BENCH_ONE_THREAD", "1", 1);
    if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, argv, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        bench_fail("the run on one thread failed");
}

int main(int argc, char **argv)
{
    static const struct method *const methods[] = {&library, &packer, &managed_on_demand,
                                                   &managed_prefetched, &per_block};
    enum { WITHOUT_GPU = 2, WITH_GPU = sizeof methods / sizeof *methods };
    struct bench_options options = bench_start(argc, argv);
    bool is_child = getenv("BENCH_ONE_THREAD");
    bool on_gpu = gpu_open();
    device = rootball_open(on_gpu ? "cuda:0" : "sim");
    require(device);
    if (!is_child)
        bench_note("device: %s, %s; %d threads", rootball_device_name(device),
                   rootball_device_description(device), team_size());
    if (!on_gpu)
        bench_note("no GPU: memcpy stands in for the bus; skipped managed memory and cudaMalloc");
    measure_start(options, on_gpu);

    bool wants_child = false;
    for (const struct work *work = works; work->name; work++) {
        wants_child |= measure_wants(work) && is_for_one_thread(work) && !is_child;
        if (!measure_wants(work) || is_for_one_thread(work) != is_child)
            continue;
        measure(work, methods, on_gpu ? WITH_GPU : WITHOUT_GPU);
        measure_flat_copy(work);
    }
    if (wants_child)
        run_again_on_one_thread(argv);
    return 0;
}
