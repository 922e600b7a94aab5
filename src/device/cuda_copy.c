/* CUDA's channels: non-blocking streams.
 *
 * The driver takes microseconds to start each copy, however small. So the small pieces of a batch
 * go in one kernel, which reads the list and the staged bytes straight from pinned memory. */
#include "base/memory.h"
#include "device/cuda_driver.h"
#include "device/unit.h"

enum {
    SMALL = 256 << 10, /* from here on, the bus takes longer than the driver's call */
    FEW = 4,           /* this many copies cost about one launch */
    WARPS = 8,         /* in a block */
    SLICE = 256,       /* of an average piece, for each warp that shares it */
    MOST_SLICES = 256,
    LONGEST_SLICE = 4096 /* a warp waits for the bus at each step, so a longer one is no gain */
};

/* Copies `width` bytes at a time; each thread starts at its own element and strides. */
#define COPY_LOOP(width, type, registers)                                                          \
    "W" #width ":\n"                                                                               \
    "  mul.wide.u32 at, thread, " #width ";\n"                                                     \
    "  mul.wide.u32 step, threads, " #width ";\n"                                                  \
    "L" #width ":\n"                                                                               \
    "  setp.ge.u64 p, at, size;\n"                                                                 \
    "  @p ret;\n"                                                                                  \
    "  add.u64 a, from, at;\n"                                                                     \
    "  ld.global." type " " registers ", [a];\n"                                                   \
    "  add.u64 a, to, at;\n"                                                                       \
    "  st.global." type " [a], " registers ";\n"                                                   \
    "  add.u64 at, at, step;\n"                                                                    \
    "  bra L" #width ";\n"

#define IF_ALIGNED(width)                                                                          \
    "  and.b64 a, bits, " #width " - 1;\n"                                                         \
    "  setp.eq.u64 p, a, 0;\n"                                                                     \
    "  @p bra W" #width ";\n"

/* Closes the gaps of `width` bits between the fields of x. */
#define PACK(width, mask)                                                                          \
    "  shr.u64 y, x, " #width ";\n"                                                                \
    "  or.b64 x, x, y;\n"                                                                          \
    "  and.b64 x, x, " mask ";\n"

/* A block is 32 by WARPS threads. Each row takes one piece smaller than `limit`, together with the
 * same row of the other blocks in its column of the grid. */
// clang-format off
static const char kernel_source[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry rootball_copy(.param .u64 pieces, .param .u64 count, .param .u64 limit)\n"
    "{\n"
    "  .reg .pred p;\n"
    "  .reg .b32 i, j, k, thread, threads;\n"
    "  .reg .b64 a, index, to, from, size, bits, at, step, x, y;\n"
    "  mov.u32 i, %ctaid.x;\n"
    "  mov.u32 j, %ntid.y;\n"
    "  mov.u32 k, %tid.y;\n"
    "  cvt.u64.u32 index, k;\n"
    "  mad.wide.u32 index, i, j, index;\n"
    "  ld.param.u64 a, [count];\n"
    "  setp.ge.u64 p, index, a;\n"
    "  @p ret;\n"
    "  ld.param.u64 a, [pieces];\n"
    "  mad.lo.u64 a, index, 24, a;\n"
    "  ld.global.u64 to, [a];\n"
    "  ld.global.u64 from, [a + 8];\n"
    "  ld.global.u64 size, [a + 16];\n"
    "  ld.param.u64 a, [limit];\n"
    "  setp.ge.u64 p, size, a;\n"
    "  @p ret;\n"
    "  mov.u32 i, %ctaid.y;\n"
    "  mov.u32 j, %tid.x;\n"
    "  mad.lo.u32 thread, i, 32, j;\n"
    "  mov.u32 i, %nctaid.y;\n"
    "  mul.lo.u32 threads, i, 32;\n"
    "  or.b64 bits, to, from;\n"
    "  or.b64 bits, bits, size;\n"
    IF_ALIGNED(16)
    IF_ALIGNED(8)
    IF_ALIGNED(4)
    COPY_LOOP(1, "u8", "i")
    COPY_LOOP(4, "u32", "i")
    COPY_LOOP(8, "u64", "x")
    COPY_LOOP(16, "v2.u64", "{x, y}")
    "}\n"

    /* take_marks, with a block for each piece. It looks first, so that the bus carries nothing for
     * a piece with no mark. */
    ".visible .entry rootball_take_marks(.param .u64 pieces)\n"
    "{\n"
    "  .reg .pred p, any;\n"
    "  .reg .b32 i;\n"
    "  .reg .b64 a, piece, to, from, size, first, at, step, x, y;\n"
    "  ld.param.u64 piece, [pieces];\n"
    "  mov.u32 i, %ctaid.x;\n"
    "  mad.wide.u32 piece, i, 24, piece;\n"
    "  ld.global.u64 to, [piece];\n"
    "  ld.global.u64 from, [piece + 8];\n"
    "  ld.global.u64 size, [piece + 16];\n"
    "  mov.u32 i, %tid.x;\n"
    "  mul.wide.u32 first, i, 8;\n"
    "  mov.u32 i, %ntid.x;\n"
    "  mul.wide.u32 step, i, 8;\n"
    "  mov.u64 at, first;\n"
    "  mov.u64 y, 0;\n"
    "LOOK:\n"
    "  setp.ge.u64 p, at, size;\n"
    "  @p bra VOTE;\n"
    "  add.u64 a, from, at;\n"
    "  ld.volatile.global.u64 x, [a];\n"
    "  or.b64 y, y, x;\n"
    "  add.u64 at, at, step;\n"
    "  bra LOOK;\n"
    "VOTE:\n"
    "  setp.ne.u64 p, y, 0;\n"
    "  bar.red.or.pred any, 0, p;\n"
    "  mov.u64 at, first;\n"
    "  @any bra TAKE;\n"
    "  setp.eq.u64 p, first, 0;\n"
    "  @p st.global.u64 [piece + 16], y;\n"
    "  ret;\n"
    "TAKE:\n"
    "  setp.ge.u64 p, at, size;\n"
    "  @p ret;\n"
    "  add.u64 a, from, at;\n"
    "  atom.global.exch.b64 x, [a], 0;\n"
    PACK(4, "0x00ff00ff00ff00ff")
    PACK(8, "0x0000ffff0000ffff")
    PACK(16, "0xffffffff")
    "  cvt.u32.u64 i, x;\n"
    "  shr.u64 a, at, 1;\n"
    "  add.u64 a, a, to;\n"
    "  setp.ne.u64 p, to, 0;\n"
    "  @p st.global.u32 [a], i;\n"
    "  add.u64 at, at, step;\n"
    "  bra TAKE;\n"
    "}\n";
// clang-format on
_Static_assert(sizeof(struct rbi_piece) == 24, "the kernel reads pieces");

/* NULL if the driver cannot compile it; plain copies then do the work. */
static void *copy_kernel(struct rbi_cuda *cuda)
{
    pthread_mutex_lock(&cuda->lock);
    if (!cuda->module_tried &&
        (RBI_CUDA(ModuleLoadData, &cuda->module, kernel_source) != ROOTBALL_OK ||
         RBI_CUDA(ModuleGetFunction, &cuda->copy_kernel, cuda->module, "rootball_copy") !=
             ROOTBALL_OK ||
         RBI_CUDA(ModuleGetFunction, &cuda->marks_kernel, cuda->module, "rootball_take_marks") !=
             ROOTBALL_OK))
        rbi_log(ROOTBALL_SEVERITY_WARNING, "small copies will be slow: %s", rootball_last_error());
    cuda->module_tried = true;
    void *kernel = cuda->copy_kernel;
    pthread_mutex_unlock(&cuda->lock);
    return kernel;
}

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

/* The kernel goes with the last channel, so that nothing of ours outlives a reset. */
static void close_channel(void *self, void *channel)
{
    struct rbi_cuda *cuda = &((struct rbi_unit *)self)->cuda;
    if (!rbi_cuda_gone())
        rbi_cu.StreamDestroy(channel);
    pthread_mutex_lock(&cuda->lock);
    if (--cuda->channels == 0) {
        if (cuda->module && !rbi_cuda_gone())
            rbi_cu.ModuleUnload(cuda->module);
        cuda->module = cuda->copy_kernel = cuda->marks_kernel = NULL;
        cuda->module_tried = false;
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
static rootball_status launch(struct rbi_cuda *cuda, void *stream, const struct rbi_piece *pieces,
                              size_t count, size_t *limit)
{
    size_t small = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        small += pieces[i].size < SMALL;
        bytes += pieces[i].size < SMALL ? pieces[i].size : 0;
    }
    void *kernel = small > FEW ? copy_kernel(cuda) : NULL;
    if (!kernel)
        return ROOTBALL_OK;
    size_t slices = bytes / small / SLICE + 1;
    slices = RBI_MIN(slices, MOST_SLICES);
    *limit = RBI_MIN(slices * LONGEST_SLICE, SMALL);
    void *parameters[] = {&pieces, &count, limit};
    return RBI_CUDA(LaunchKernel, kernel, (unsigned)((count + WARPS - 1) / WARPS), (unsigned)slices,
                    1, 32, WARPS, 1, 0, stream, parameters, NULL);
}

static rootball_status finish(void *self, void *channel)
{
    (void)self;
    return rbi_cuda_gone() ? ROOTBALL_OK : RBI_CUDA(StreamSynchronize, channel);
}

static rootball_status start(void *self, void *channel, enum rbi_direction direction,
                             const struct rbi_piece *pieces, size_t count)
{
    size_t limit = 1;
    rootball_status status = ROOTBALL_OK;
    if (count > FEW && !rbi_cuda_gone())
        status = launch(&((struct rbi_unit *)self)->cuda, channel, pieces, count, &limit);
    for (size_t i = 0; i < count && status == ROOTBALL_OK; i++)
        if (pieces[i].size >= limit)
            status = rbi_cuda_copy(direction, pieces[i], channel);
    if (status != ROOTBALL_OK && !rbi_cuda_gone())
        rbi_cu.StreamSynchronize(channel); /* the caller will reuse the staging memory */
    return status;
}

static rootball_status take_marks(void *self, void *channel, struct rbi_piece *pieces, size_t count)
{
    struct rbi_cuda *cuda = &((struct rbi_unit *)self)->cuda;
    if (rbi_cuda_gone())
        return copy_after_shutdown(RBI_TO_HOST);
    if (!copy_kernel(cuda) || !cuda->marks_kernel)
        return rbi_fail(ROOTBALL_ERROR_DEVICE,
                        "the driver cannot compile the kernel that reads marks");
    void *parameters[] = {&pieces};
    return RBI_CUDA(LaunchKernel, cuda->marks_kernel, (unsigned)count, 1, 1, 32 * WARPS, 1, 1, 0,
                    channel, parameters, NULL);
}

void rbi_cuda_add_channels(struct rbi_backend *backend)
{
    backend->open_channel = open_channel;
    backend->close_channel = close_channel;
    backend->start = start;
    backend->finish = finish;
    backend->take_marks = take_marks;
}
