/* CUDA's channels: non-blocking streams.
 *
 * The driver takes microseconds to start each copy, however small. So the small pieces of a batch
 * go in one kernel, which reads the list and the staged bytes straight from pinned memory.
 *
 * A large piece is best copied by a kernel too. On an H100 beside Xeons, batches of 512 KB that
 * were just staged cross at 47 GB/s that way. The copy engine takes them
 * at 19, and even batches that are too large for a core's cache at no more than 34.
 *
 * The program's own memory is never pinned, though that would spare the staging. Its cudaMemcpy
 * would then fail across the edge of a pinned range, and its cudaHostRegister anywhere in it. */
#include "base/memory.h"
#include "base/team.h"
#include "device/cuda_driver.h"
#include "device/unit.h"
#include "kernel/stores.h"

enum {
    SMALL = 256 << 10, /* from here on, the bus takes longer than the driver's call */
    FEW = 4,           /* this many copies cost about one launch */
    WARPS = 8,         /* in a block */
    SLICE = 256,       /* of an average piece, for each warp that shares it */
    MOST_SLICES = 256,
    LONGEST_SLICE = 4096, /* a warp waits for the bus at each step, so a longer one is no gain */
    VECTOR = 16,
    BUS_LINE = 128,
    BLOCKS = 32 /* for a large piece: enough to keep the bus full */
};

static rootball_status open_channel(void *self, void **channel)
{
    struct rbi_cuda *cuda = &((struct rbi_unit *)self)->cuda;
    *channel = self;
    if (!rbi_cuda_gone())
        RBI_TRY_DEVICE(RBI_CUDA(StreamCreate, channel, RBI_CU_STREAM_NON_BLOCKING));
    pthread_mutex_lock(&cuda->lock);
    cuda->channels++;
    pthread_mutex_unlock(&cuda->lock);
    cuda->held++;
    return ROOTBALL_OK;
}

/* The kernels go with the last channel, so that nothing of ours outlives a reset. */
static void close_channel(void *self, void *channel)
{
    struct rbi_cuda *cuda = &((struct rbi_unit *)self)->cuda;
    if (!rbi_cuda_gone())
        rbi_cu.StreamDestroy(channel);
    pthread_mutex_lock(&cuda->lock);
    if (--cuda->channels == 0) {
        if (cuda->probe_stream && !rbi_cuda_gone())
            rbi_cu.StreamDestroy(cuda->probe_stream);
        cuda->probe_stream = NULL;
        rbi_cuda_unload_kernels(cuda);
    }
    pthread_mutex_unlock(&cuda->lock);
    cuda->held--;
}

static rootball_status copy_after_shutdown(enum rbi_direction direction)
{
    if (direction != RBI_TO_HOST)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_DEVICE, "the process is exiting, and the GPU's data is gone\n"
                                           "  fix: copy it out before main returns");
}

rootball_status rbi_cuda_copy(enum rbi_direction direction, struct rbi_piece piece, void *stream)
{
    if (rbi_cuda_gone())
        return copy_after_shutdown(direction);
    if (direction == RBI_TO_DEVICE)
        return RBI_CUDA(MemcpyHtoDAsync, piece.to, (const void *)piece.from, piece.size, stream);
    if (direction == RBI_TO_HOST)
        return RBI_CUDA(MemcpyDtoHAsync, (void *)piece.to, piece.from, piece.size, stream);
    return RBI_CUDA(MemcpyDtoDAsync, piece.to, piece.from, piece.size, stream);
}

/* Starts the small pieces if there are enough of them, and says below which size it took them. */
static rootball_status launch_many(struct rbi_cuda *cuda, void *stream,
                                   const struct rbi_piece *pieces, size_t count, size_t *limit)
{
    size_t small = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        small += pieces[i].size < SMALL;
        bytes += pieces[i].size < SMALL ? pieces[i].size : 0;
    }
    void *kernel = small > FEW ? rbi_cuda_kernel(cuda, RBI_CUDA_COPY_MANY) : NULL;
    if (!kernel)
        return ROOTBALL_OK;
    size_t slices = bytes / small / SLICE + 1;
    slices = RBI_MIN(slices, MOST_SLICES);
    *limit = RBI_MIN(slices * LONGEST_SLICE, SMALL);
    void *parameters[] = {&pieces, &count, limit};
    return RBI_CUDA(LaunchKernel, kernel, (unsigned)((count + WARPS - 1) / WARPS), (unsigned)slices,
                    1, 32, WARPS, 1, 0, stream, parameters, NULL);
}

/* Polling a flag would save 0.5 us a transfer, but the driver's errors would go unseen. */
static rootball_status finish(void *self, void *channel)
{
    (void)self;
    return rbi_cuda_gone() ? ROOTBALL_OK : RBI_CUDA(StreamSynchronize, channel);
}

static rootball_status launch_one(void *kernel, enum rbi_direction direction,
                                  struct rbi_piece piece, void *stream)
{
    size_t head = RBI_MIN(-piece.to % VECTOR, piece.size), tail = (piece.size - head) % VECTOR;
    struct rbi_piece body = {piece.to + head, piece.from + head, piece.size - head - tail};
    size_t skew = (direction == RBI_TO_HOST ? body.to : body.from) % BUS_LINE;
    void *parameters[] = {&body.to, &body.from, &body.size, &skew, &head, &tail};
    return RBI_CUDA(LaunchKernel, kernel, BLOCKS, 1, 1, 32 * WARPS, 1, 1, 0, stream, parameters,
                    NULL);
}

/* `kernel` is for the large pieces, or NULL. */
static rootball_status start_with(struct rbi_cuda *cuda, void *kernel, void *channel,
                                  enum rbi_direction direction, const struct rbi_piece *pieces,
                                  size_t count)
{
    size_t limit = 1;
    rootball_status status = ROOTBALL_OK;
    if (count > FEW && !rbi_cuda_gone())
        status = launch_many(cuda, channel, pieces, count, &limit);
    for (size_t i = 0; i < count && status == ROOTBALL_OK; i++) {
        if (pieces[i].size < limit)
            continue;
        status = kernel && (pieces[i].to - pieces[i].from) % VECTOR == 0
                     ? launch_one(kernel, direction, pieces[i], channel)
                     : rbi_cuda_copy(direction, pieces[i], channel);
    }
    if (status != ROOTBALL_OK && !rbi_cuda_gone())
        rbi_cu.StreamSynchronize(channel); /* the caller will reuse the staging memory */
    return status;
}

static rootball_status start(void *self, void *channel, enum rbi_direction direction,
                             const struct rbi_piece *pieces, size_t count)
{
    return start_with(&((struct rbi_unit *)self)->cuda, NULL, channel, direction, pieces, count);
}

static rootball_status start_by_kernel(void *self, void *channel, enum rbi_direction direction,
                                       const struct rbi_piece *pieces, size_t count)
{
    struct rbi_cuda *cuda = &((struct rbi_unit *)self)->cuda;
    void *kernel = rbi_cuda_gone() ? NULL : rbi_cuda_kernel(cuda, RBI_CUDA_COPY_ONE);
    return start_with(cuda, kernel, channel, direction, pieces, count);
}

static bool ends_by(int (*query)(void *), void *work, uint64_t deadline)
{
    int result;
    do
        result = query(work);
    while (result == RBI_CU_ERROR_NOT_READY && rbi_now() < deadline);
    return result == RBI_CU_SUCCESS;
}

/* False too if the driver cannot tell. */
static bool is_idle(const struct rbi_cuda *cuda, uint64_t patience)
{
    void *event;
    if (!rbi_cu.CtxRecordEvent || rbi_cu.EventCreate(&event, RBI_CU_EVENT_DISABLE_TIMING))
        return false;
    const bool idle = rbi_cu.CtxRecordEvent(cuda->context, event) == RBI_CU_SUCCESS &&
                      ends_by(rbi_cu.EventQuery, event, rbi_now() + patience);
    rbi_cu.EventDestroy(event);
    return idle;
}

/* The program's kernels, or another process's, show in how soon an empty copy ends. One that is
 * still waiting from last time is answer enough. Loading a kernel waits for all that are running,
 * which may in turn be waiting for this transfer. */
static bool has_room_for_kernel(void *self, uint64_t patience)
{
    struct rbi_cuda *cuda = &((struct rbi_unit *)self)->cuda;
    if (rbi_cuda_gone() || !cuda->channels ||
        !(cuda->kernels[RBI_CUDA_COPY_ONE].tried || is_idle(cuda, patience)))
        return false;
    void *kernel = rbi_cuda_kernel(cuda, RBI_CUDA_COPY_ONE);
    return kernel &&
           (cuda->probe_stream
                ? rbi_cu.StreamQuery(cuda->probe_stream)
                : rbi_cu.StreamCreate(&cuda->probe_stream, RBI_CU_STREAM_NON_BLOCKING)) ==
               RBI_CU_SUCCESS &&
           !launch_one(kernel, RBI_TO_DEVICE, (struct rbi_piece){0, 0, 0}, cuda->probe_stream) &&
           ends_by(rbi_cu.StreamQuery, cuda->probe_stream, rbi_now() + patience);
}

static rootball_status take_marks(void *self, void *channel, struct rbi_marked_piece *pieces,
                                  size_t count, void *staging)
{
    if (rbi_cuda_gone())
        return copy_after_shutdown(RBI_TO_HOST);
    void *kernel = rbi_cuda_kernel(&((struct rbi_unit *)self)->cuda, RBI_CUDA_TAKE_MARKS);
    if (!kernel)
        return rbi_fail(ROOTBALL_ERROR_DEVICE,
                        "the driver cannot compile the kernel that reads marks");
    void *parameters[] = {&pieces, &staging};
    return RBI_CUDA(LaunchKernel, kernel, (unsigned)count, 1, 1, RBI_PIECE_ROWS, 1, 1, 0, channel,
                    parameters, NULL);
}

void rbi_cuda_add_channels(struct rbi_backend *backend)
{
    backend->open_channel = open_channel;
    backend->close_channel = close_channel;
    backend->start = start;
    backend->finish = finish;
    backend->has_room_for_kernel = has_room_for_kernel;
    backend->start_by_kernel = start_by_kernel;
    backend->take_marks = rbi_cuda_has_kernel(RBI_CUDA_TAKE_MARKS) ? take_marks : NULL;
}
