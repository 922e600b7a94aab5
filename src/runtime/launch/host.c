/* Runs a kernel in the host's own memory: on the calling thread, or under --acc=multicore on
 * libgomp's team, so that OpenMP's settings apply and its threads are shared. */
#include "runtime/gomp/gomp.h"
#include "runtime/hooks.h"
#include "runtime/launch/cpu.h"

#include <alloca.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel itself may never follow this pointer, so it may be anything. */
static bool read_host(void *context, uintptr_t address, void *to, size_t size)
{
    (void)context;
    struct rbi_acc_object object;
    if (rbi_acc_locate(rbi_acc_scope(), address, &object) && address >= object.extent.start &&
        size <= object.extent.start + object.extent.size - address)
        return memcpy(to, (const void *)address, size);
    return process_vm_readv(getpid(), &(struct iovec){to, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static uintptr_t allocation(void *context, uintptr_t address)
{
    uintptr_t start;
    rbi_find_host_allocation(context, address, &start);
    return start;
}

static void run_share(void *grid)
{
    const struct rbi_gomp *gomp = rbi_gomp();
    rbi_run_blocks(grid, (unsigned)gomp->omp_get_thread_num(),
                   (unsigned)gomp->omp_get_num_threads());
}

void rbi_run_on_host(struct rbi_run *run, bool on_all_cores)
{
    const unsigned cores = on_all_cores && !rbi_gomp()->omp_in_parallel()
                               ? (unsigned)rbi_gomp()->omp_get_max_threads()
                               : 1;
    struct rbi_cpu_grid *grid = alloca(rbi_cpu_grid_size(run));
    rbi_plan_cpu_grid(run,
                      (struct rbi_geometry_request){.machine = RBI_MACHINE_HOST,
                                                    .processors = cores,
                                                    .read = read_host,
                                                    .allocation = allocation},
                      grid);
    rbi_give_scratch(grid);
    const unsigned threads = RBI_MIN(cores, grid->geometry.blocks);
    if (threads > 1)
        rbi_gomp()->GOMP_parallel(run_share, grid, threads, 0);
    else
        rbi_run_blocks(grid, 0, 1);
}
