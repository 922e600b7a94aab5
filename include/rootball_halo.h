/* Halo plans: which elements of which arrays go to which neighbour, said once. One kernel then
 * packs them all into a byte buffer on the device, and one unpacks.
 *
 *     rootball_halo *halo = rootball_halo_create(device);
 *     rootball_halo_add_array(halo, 0, mesh->u, cells, sizeof(double), ROOTBALL_HALO_DOUBLE);
 *     rootball_halo_add_indices(halo, 0, ROOTBALL_HALO_SEND, left, border, border_count);
 *     rootball_halo_add_range(halo, 0, ROOTBALL_HALO_RECEIVE, left, owned, ghost_count);
 *     rootball_halo_commit(halo);
 *     ...
 *     rootball_halo_pack(halo, send_buffer, ROOTBALL_HALO_ON_DEVICE);
 *
 * rootball_mpi.h moves the buffers between ranks. One thread at a time may use a plan. A call is
 * complete when it returns; its kernel follows the work on CUDA's default stream, and other streams
 * and queues are the caller's to wait for. docs/distributed.md has more.
 */
#ifndef ROOTBALL_HALO_H
#define ROOTBALL_HALO_H

#include "rootball.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rootball_halo rootball_halo;

typedef enum rootball_halo_side {
    ROOTBALL_HALO_SEND = 0,
    ROOTBALL_HALO_RECEIVE = 1
} rootball_halo_side;

/* What an element is made of: one number or several. Integers, signed or not, wrap when summed. */
typedef enum rootball_halo_type {
    ROOTBALL_HALO_BYTES = 0, /* anything; cannot be summed */
    ROOTBALL_HALO_INT32 = 1,
    ROOTBALL_HALO_INT64 = 2,
    ROOTBALL_HALO_FLOAT = 3,
    ROOTBALL_HALO_DOUBLE = 4
} rootball_halo_type;

/* An index may be received more than once. Its values apply in the buffer's order, on every device:
 * the last one stays, or they are added to the element one by one. */
typedef enum rootball_halo_operation {
    ROOTBALL_HALO_OVERWRITE = 0,
    ROOTBALL_HALO_SUM = 1
} rootball_halo_operation;

typedef enum rootball_halo_place {
    ROOTBALL_HALO_ON_DEVICE = 0,
    ROOTBALL_HALO_ON_HOST = 1
} rootball_halo_place;

/* ---- Making a plan ---- */

/* Returns an empty plan, or NULL on failure; every function refuses a NULL plan. Destroy a device's
 * plans before rootball_reset. Destroying NULL does nothing. */
ROOTBALL_API rootball_halo *rootball_halo_create(rootball_device *device);
ROOTBALL_API void rootball_halo_destroy(rootball_halo *halo);

/* A `group` is any number that ties arrays to lists, such as one for cells and one for faces: each
 * list applies to every array of its group. If one of the five calls that add to a plan fails, so
 * does the commit, with the same message; a program may check only that. */

/* Adds array[0:count], with elements of `size` bytes, by its host address. All of it must be on the
 * device, named or carried, at the commit and at each pack and unpack. It is looked up each time,
 * so its device copy may move, or leave and come back. */
#define rootball_halo_add_array(halo, group, array, count, size, type)                             \
    rootball_halo_add_array_(halo, group, ROOTBALL_HALO_BY_HOST_, array, ROOTBALL_INTEGER_(count), \
                             size, type, ROOTBALL_HALO_TYPE_OF_(array), #array, __FILE__,          \
                             __LINE__)

/* The same for whichever array a host pointer names at each pack and unpack, so that the plan
 * follows swapped and reallocated buffers. `pointer` is its address, as in &mesh->u, and must stay
 * valid as long as the plan is used. */
#define rootball_halo_add_pointer(halo, group, pointer, count, size, type)                         \
    rootball_halo_add_array_(halo, group, ROOTBALL_HALO_BY_POINTER_,                               \
                             (const void *)ROOTBALL_SLOT_(*(pointer)), ROOTBALL_INTEGER_(count),   \
                             size, type, ROOTBALL_HALO_TYPE_OF_(*(pointer)), #pointer, __FILE__,   \
                             __LINE__)

/* The same by device address, such as cudaMalloc's. The program keeps it valid. */
#define rootball_halo_add_device_array(halo, group, array, count, size, type)                      \
    rootball_halo_add_array_(halo, group, ROOTBALL_HALO_BY_DEVICE_, array,                         \
                             ROOTBALL_INTEGER_(count), size, type, ROOTBALL_HALO_TYPE_OF_(array),  \
                             #array, __FILE__, __LINE__)

/* Appends indices[0:count] to what the group sends to, or receives from, a neighbour: any number
 * from 0, such as a rank. The indices are 32-bit or 64-bit integers on the host, and are copied. */
#define rootball_halo_add_indices(halo, group, side, neighbour, indices, count)                    \
    rootball_halo_add_indices_(halo, group, side, neighbour, indices, ROOTBALL_INTEGER_(count),    \
                               sizeof *(indices) + 0 * sizeof(*(indices) % 2), #indices, __FILE__, \
                               __LINE__)

/* The same for the indices from `first` to first + count - 1. */
#define rootball_halo_add_range(halo, group, side, neighbour, first, count)                        \
    rootball_halo_add_range_(halo, group, side, neighbour, ROOTBALL_INTEGER_(first),               \
                             ROOTBALL_INTEGER_(count), __FILE__, __LINE__)

/* Checks every index and array, and puts the plan on the device. Nothing can be added afterwards,
 * and all that follows needs it. A second commit only checks the arrays again. */
ROOTBALL_API rootball_status rootball_halo_commit(rootball_halo *halo);

/* ---- Buffers ----
 *
 * A side's buffer holds one message for each neighbour, in rising order. A message holds, for each
 * array in the order added, the listed elements, padded to a multiple of 8 bytes. */

/* The size of a side's buffer in bytes; 0 on failure. */
ROOTBALL_API size_t rootball_halo_size(const rootball_halo *halo, rootball_halo_side side);

/* The neighbours of either side, in rising order. The list lives as long as the plan. */
ROOTBALL_API rootball_status rootball_halo_neighbours(const rootball_halo *halo,
                                                      const int **neighbours, size_t *count);

/* Where a neighbour's message lies in a side's buffer. The size is 0 if it has none. */
ROOTBALL_API rootball_status rootball_halo_message(const rootball_halo *halo,
                                                   rootball_halo_side side, int neighbour,
                                                   size_t *offset, size_t *size);

/* A buffer that the plan makes on request and owns: device memory, or pinned host memory. Returns
 * NULL on failure. */
ROOTBALL_API void *rootball_halo_buffer(rootball_halo *halo, rootball_halo_side side,
                                        rootball_halo_place place);

/* ---- Packing and unpacking ----
 *
 * `buffer` has the side's size: the plan's own, or any other memory in that place. On the device it
 * must be aligned to 8 bytes, and no data visits the host. On the host it costs one more transfer.
 * A call that fails validation changes no array. */

ROOTBALL_API rootball_status rootball_halo_pack(rootball_halo *halo, void *buffer,
                                                rootball_halo_place place);
ROOTBALL_API rootball_status rootball_halo_unpack(rootball_halo *halo, const void *buffer,
                                                  rootball_halo_place place,
                                                  rootball_halo_operation operation);

/* ---- What the macros expand to ---- */

enum { ROOTBALL_HALO_BY_HOST_ = 0, ROOTBALL_HALO_BY_POINTER_ = 1, ROOTBALL_HALO_BY_DEVICE_ = 2 };

ROOTBALL_API rootball_status rootball_halo_add_array_(rootball_halo *halo, int group, int naming,
                                                      const void *address, ptrdiff_t count,
                                                      size_t size, rootball_halo_type type,
                                                      rootball_halo_type declared, const char *text,
                                                      const char *file, int line);
ROOTBALL_API rootball_status rootball_halo_add_indices_(rootball_halo *halo, int group,
                                                        rootball_halo_side side, int neighbour,
                                                        const void *indices, ptrdiff_t count,
                                                        size_t size, const char *text,
                                                        const char *file, int line);
ROOTBALL_API rootball_status rootball_halo_add_range_(rootball_halo *halo, int group,
                                                      rootball_halo_side side, int neighbour,
                                                      ptrdiff_t first, ptrdiff_t count,
                                                      const char *file, int line);

/* What an array of plain numbers is declared as, so that a wrong `type` is refused. */
#ifdef __cplusplus
} /* extern "C" */

extern "C++" {
inline rootball_halo_type rootball_halo_type_of_(const volatile void *)
{
    return ROOTBALL_HALO_BYTES;
}
inline rootball_halo_type rootball_halo_type_of_(const int32_t *)
{
    return ROOTBALL_HALO_INT32;
}
inline rootball_halo_type rootball_halo_type_of_(const int64_t *)
{
    return ROOTBALL_HALO_INT64;
}
inline rootball_halo_type rootball_halo_type_of_(const float *)
{
    return ROOTBALL_HALO_FLOAT;
}
inline rootball_halo_type rootball_halo_type_of_(const double *)
{
    return ROOTBALL_HALO_DOUBLE;
}
}
#define ROOTBALL_HALO_TYPE_OF_(array) rootball_halo_type_of_(array)
#else
#define ROOTBALL_HALO_TYPE_OF_(array)                                                              \
    _Generic((array), int32_t *: ROOTBALL_HALO_INT32, int64_t *: ROOTBALL_HALO_INT64, float *: ROOTBALL_HALO_FLOAT, double *: ROOTBALL_HALO_DOUBLE, default: ROOTBALL_HALO_BYTES)
#endif

#endif
