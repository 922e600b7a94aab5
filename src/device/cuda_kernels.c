/* The back end's own kernels. Those that copy are written in PTX, so that the library needs no
 * compiler for them. They read and write staging memory where it lies, across the bus. */
#include "device/cuda_driver.h"
#include "device/unit.h"

#define HEADER ".version 6.0\n.target sm_50\n.address_size 64\n"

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

/* A block is rows of 32 threads. Each row takes one piece smaller than `limit`, together with the
 * same row of the other blocks in its column of the grid. */
// clang-format off
static const char copy_many[] =
    HEADER
    ".visible .entry rootball_copy_many(.param .u64 pieces, .param .u64 count, .param .u64 limit)\n"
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
    "}\n";

/* The `size` bytes at `to` and `from` are whole vectors of 16, and start `skew` bytes after a line
 * of the host's. The first warp also takes the `head` bytes before them, and the `tail` after. */
static const char copy_one[] =
    HEADER
    ".visible .entry rootball_copy_one(.param .u64 to_, .param .u64 from_, .param .u64 size_,\n"
    "    .param .s64 skew_, .param .s64 head_, .param .s64 tail_)\n"
    "{\n"
    "  .reg .pred p, q;\n"
    "  .reg .b32 i, j, thread, threads;\n"
    "  .reg .b64 a, to, from, size, at, step, x, y;\n"
    "  ld.param.u64 to, [to_];\n"
    "  ld.param.u64 from, [from_];\n"
    "  ld.param.u64 size, [size_];\n"
    "  mov.u32 i, %ctaid.x;\n"
    "  mov.u32 j, %ntid.x;\n"
    "  mov.u32 thread, %tid.x;\n"
    "  mad.lo.u32 thread, i, j, thread;\n"
    "  mov.u32 i, %nctaid.x;\n"
    "  mul.lo.u32 threads, i, j;\n"
    "  ld.param.s64 x, [head_];\n"
    "  ld.param.s64 y, [tail_];\n"
    "  cvt.u64.u32 at, thread;\n"
    "  sub.s64 at, at, x;\n"
    "  setp.lt.s64 p, at, y;\n"
    "  @!p bra BODY;\n"
    "  setp.ge.s64 q, at, 0;\n"
    "  @q add.u64 at, at, size;\n"
    "  add.u64 a, from, at;\n"
    "  ld.global.u8 i, [a];\n"
    "  add.u64 a, to, at;\n"
    "  st.global.u8 [a], i;\n"
    "BODY:\n"
    "  ld.param.s64 x, [skew_];\n"
    "  mul.wide.u32 step, threads, 16;\n"
    "  mul.wide.u32 at, thread, 16;\n"
    "  sub.s64 at, at, x;\n"
    "NEXT:\n"
    "  setp.ge.s64 p, at, size;\n"
    "  @p ret;\n"
    "  setp.ge.s64 q, at, 0;\n"
    "  add.u64 a, from, at;\n"
    "  @q ld.global.v2.u64 {x, y}, [a];\n"
    "  add.u64 a, to, at;\n"
    "  @q st.global.v2.u64 [a], {x, y};\n"
    "  add.u64 at, at, step;\n"
    "  bra NEXT;\n"
    "}\n";
// clang-format on
_Static_assert(sizeof(struct rbi_piece) == 24, "the kernel reads pieces");

/* kernel/take_marks.c. A build without LLVM lacks it, and so finds stores by twins. */
#ifdef TAKE_MARKS_PTX
extern const char rbi_take_marks_ptx[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\nrbi_take_marks_ptx:\n"
        ".incbin \"" TAKE_MARKS_PTX "\"\n.byte 0\n.popsection");
#else
#define rbi_take_marks_ptx NULL
#endif

static const struct {
    const char *name, *source;
} kernels[RBI_CUDA_KERNELS] = {[RBI_CUDA_COPY_MANY] = {"rootball_copy_many", copy_many},
                               [RBI_CUDA_COPY_ONE] = {"rootball_copy_one", copy_one},
                               [RBI_CUDA_TAKE_MARKS] = {"rootball_take_marks", rbi_take_marks_ptx}};

bool rbi_cuda_has_kernel(enum rbi_cuda_kernel_name name)
{
    return kernels[name].source;
}

void *rbi_cuda_kernel(struct rbi_cuda *cuda, enum rbi_cuda_kernel_name name)
{
    struct rbi_cuda_kernel *kernel = &cuda->kernels[name];
    pthread_mutex_lock(&cuda->lock);
    if (!kernel->tried &&
        (RBI_CUDA(ModuleLoadData, &kernel->module, kernels[name].source) != ROOTBALL_OK ||
         RBI_CUDA(ModuleGetFunction, &kernel->function, kernel->module, kernels[name].name) !=
             ROOTBALL_OK))
        rbi_log(ROOTBALL_SEVERITY_WARNING, "copies will be slow: %s", rbi_cause());
    kernel->tried = true;
    void *function = kernel->function;
    pthread_mutex_unlock(&cuda->lock);
    return function;
}

void rbi_cuda_unload_kernels(struct rbi_cuda *cuda)
{
    for (size_t i = 0; i < RBI_CUDA_KERNELS; i++) {
        if (cuda->kernels[i].module && !rbi_cuda_gone())
            rbi_cu.ModuleUnload(cuda->kernels[i].module);
        cuda->kernels[i] = (struct rbi_cuda_kernel){NULL, NULL, false};
    }
}
