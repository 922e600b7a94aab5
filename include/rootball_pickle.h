/* Pickling: a shaped structure as one self-contained byte image, and back.
 *
 *     void *image;
 *     size_t size, count;
 *     rootball_pickle(cells, ncells, cell_shape, &image, &size);
 *     ...save it, or send it...
 *     struct cell *copy;
 *     rootball_unpickle(image, size, &copy, &count, cell_shape);
 *     free(image);
 *     ...
 *     rootball_free_unpickled(copy);
 *
 * Both directions work on host memory alone, and any thread may call. docs/distributed.md has the
 * layout.
 */
#ifndef ROOTBALL_PICKLE_H
#define ROOTBALL_PICKLE_H

#include "rootball.h"

/* The format that this library writes. It reads every version up to this one. */
#define ROOTBALL_IMAGE_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

/* Sets *image (a void *, which the caller frees with free) and *size (a size_t) to an image of
 * root[0:count] and all that `shape` reaches. Cycles, sharing, overlap, interior and end pointers,
 * lower bounds and alignment are kept. A ROOTBALL_KEEP pointer is stored as null; a pointer that
 * the shape does not visit is stored as bits. On failure the outputs are NULL and 0. */
#define rootball_pickle(root, count, shape, image, size)                                           \
    rootball_pickle_(image, size, ROOTBALL_ROOT_(#root, root, count, shape))

/* Builds the structure in `image`, which may have any alignment and is not needed afterwards. Sets
 * *root (a typed pointer; NULL for no elements) and *count (a size_t). With a NULL `count` the
 * image must hold exactly one element. On failure the outputs are NULL and 0.
 *
 * An image that is truncated, corrupt, or made with another type or shape is ROOTBALL_ERROR_IMAGE.
 * Every visit is checked against the image's bounds before the shape goes on, so no image can cause
 * a stray access in a shape that reads only its own object and the blocks that it has visited. */
#define rootball_unpickle(image, size, root, count, shape)                                         \
    rootball_unpickle_(image, size, ROOTBALL_RESULT_(#root, root, count, shape))

/* An unpickled structure is one allocation. Its data and pointers may be changed, but its blocks
 * must not be given to free, realloc or delete: this releases them all, given the root. Blocks that
 * the program linked in later stay the program's. NULL is accepted; any other pointer that is not a
 * live unpickled root is ROOTBALL_ERROR_ARGUMENT. */
ROOTBALL_API rootball_status rootball_free_unpickled(const void *root);

/* ---- What the macros expand to ---- */

#define ROOTBALL_RESULT_PARAMETERS_                                                                \
    void *root, size_t *count, size_t size, rootball_shape *shape, const char *text,               \
        const char *file, int line
#define ROOTBALL_RESULT_(text, root, count, shape)                                                 \
    (void *)ROOTBALL_SLOT_(*(root)), count, sizeof **(root), ROOTBALL_SHAPE_FOR_(*(root), shape),  \
        text, __FILE__, __LINE__

ROOTBALL_API rootball_status rootball_pickle_(void **image, size_t *image_size,
                                              ROOTBALL_ROOT_PARAMETERS_);
ROOTBALL_API rootball_status rootball_unpickle_(const void *image, size_t image_size,
                                                ROOTBALL_RESULT_PARAMETERS_);

#ifdef __cplusplus
}
#endif

#endif
