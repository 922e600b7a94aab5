/* structure_visit for the GPU, in PTX, which the driver compiles: so no toolkit is needed.
 * Each thread adds its share to one of 1024 sums, so that the additions seldom collide. */
#include "gpu.h"

#define PARAMETERS                                                                                 \
    "(.param .u64 p_root, .param .u64 p_count, .param .u64 p_lanes, .param .u64 p_sums) {\n"

#define PROLOGUE                                                                                   \
    "  .reg .pred p;\n"                                                                            \
    "  .reg .u32 block, width, within, value, n, nrows, ncolumns, k, lane, stride, row, column;\n" \
    "  .reg .u64 root, count, lanes, sums, thread, sum, i, at, base, wide, weight, parent;\n"      \
    "  ld.param.u64 root, [p_root];\n"                                                             \
    "  ld.param.u64 count, [p_count];\n"                                                           \
    "  ld.param.u64 lanes, [p_lanes];\n"                                                           \
    "  ld.param.u64 sums, [p_sums];\n"                                                             \
    "  mov.u32 block, %ctaid.x;\n"                                                                 \
    "  mov.u32 width, %ntid.x;\n"                                                                  \
    "  mov.u32 within, %tid.x;\n"                                                                  \
    "  cvt.u64.u32 thread, within;\n"                                                              \
    "  mad.wide.u32 thread, block, width, thread;\n"                                               \
    "  div.u64 i, thread, lanes;\n"                                                                \
    "  setp.ge.u64 p, i, count;\n"                                                                 \
    "  @p ret;\n"                                                                                  \
    "  mov.u64 sum, 0;\n"

#define EPILOGUE                                                                                   \
    "  and.b64 thread, thread, 1023;\n"                                                            \
    "  mad.lo.u64 at, thread, 8, sums;\n"                                                          \
    "  red.global.add.u64 [at], sum;\n"                                                            \
    "}\n"

/* sum += *at * (i + 1 + k); ++*at; k += stride; */
#define VISIT_VALUE                                                                                \
    "  ld.global.u32 value, [at];\n"                                                               \
    "  cvt.u64.u32 wide, value;\n"                                                                 \
    "  cvt.u64.u32 weight, k;\n"                                                                   \
    "  add.u64 weight, weight, i;\n"                                                               \
    "  add.u64 weight, weight, 1;\n"                                                               \
    "  mad.lo.u64 sum, wide, weight, sum;\n"                                                       \
    "  add.u32 value, value, 1;\n"                                                                 \
    "  st.global.u32 [at], value;\n"                                                               \
    "  add.u32 k, k, stride;\n"

/* clang-format off */
const char gpu_kernels[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"

    /* `lanes` threads share record i, and stride through its values and then its rows. */
    ".visible .entry visit_records" PARAMETERS PROLOGUE
    "  rem.u64 wide, thread, lanes;\n"
    "  cvt.u32.u64 lane, wide;\n"
    "  cvt.u32.u64 stride, lanes;\n"
    "  mad.lo.u64 root, i, 24, root;\n"
    "  ld.global.u32 n, [root];\n"
    "  ld.global.u64 base, [root+8];\n"
    "  mov.u32 k, lane;\n"
    "VALUES:\n"
    "  setp.ge.u32 p, k, n;\n"
    "  @p bra TABLE;\n"
    "  mad.wide.u32 at, k, 4, base;\n"
    VISIT_VALUE
    "  bra VALUES;\n"
    "TABLE:\n"
    "  ld.global.u16 nrows, [root+4];\n"
    "  ld.global.u16 ncolumns, [root+6];\n"
    "  ld.global.u64 base, [root+16];\n"
    "  mul.lo.u32 n, nrows, ncolumns;\n"
    "  mov.u32 k, lane;\n"
    "ROWS:\n"
    "  setp.ge.u32 p, k, n;\n"
    "  @p bra DONE;\n"
    "  div.u32 row, k, ncolumns;\n"
    "  rem.u32 column, k, ncolumns;\n"
    "  mad.wide.u32 at, row, 8, base;\n"
    "  ld.global.u64 at, [at];\n"
    "  mad.wide.u32 at, column, 4, at;\n"
    VISIT_VALUE
    "  bra ROWS;\n"
    "DONE:\n"
    EPILOGUE

    /* A thread descends to node i + 1 by the bits of that number, and checks its parent. */
    ".visible .entry visit_tree" PARAMETERS PROLOGUE
    "  add.u64 i, i, 1;\n"
    "  bfind.u64 k, i;\n"
    "  mov.u64 parent, 0;\n"
    "DESCEND:\n"
    "  setp.eq.u32 p, k, 0;\n"
    "  @p bra ARRIVED;\n"
    "  sub.u32 k, k, 1;\n"
    "  bfe.u64 wide, i, k, 1;\n"
    "  mad.lo.u64 at, wide, 8, root;\n"
    "  mov.u64 parent, root;\n"
    "  ld.global.u64 root, [at];\n"
    "  bra DESCEND;\n"
    "ARRIVED:\n"
    "  ld.global.u64 base, [root+16];\n"
    "  ld.global.u64 wide, [root+24];\n"
    "  setp.eq.u64 p, base, parent;\n"
    "  @p mul.lo.u64 sum, wide, i;\n"
    "  add.u64 wide, wide, 1;\n"
    "  st.global.u64 [root+24], wide;\n"
    EPILOGUE;
/* clang-format on */
