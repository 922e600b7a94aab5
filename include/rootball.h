/* Rootball: deep copy for GPU programs. Valid in C11, C++11 and CUDA.
 *
 *     static ROOTBALL_SHAPE(cell_shape, struct cell, c) {
 *         ROOTBALL_ARRAY(c->flux, c->n);
 *     }
 *     struct cell *on_device = rootball_copyin(ROOTBALL_DEFAULT, cells, count, cell_shape);
 *     ...kernels...
 *     rootball_copyout(ROOTBALL_DEFAULT, cells);
 *
 * Bytes on a device are named, by a call of their own, or carried, because a shape reached them.
 * One host byte has one copy per device. docs/rules.md has the full rules.
 *
 * Any thread may call any function. A call is complete when it returns. Like cudaMemcpy, a
 * transfer first waits for CUDA's default stream; other streams and queues are the caller's to
 * wait for. A call that fails validation or allocation changes nothing on either side. After
 * ROOTBALL_ERROR_DEVICE the destination of the transfer may be partly written.
 *
 * Names that end in an underscore serve the macros; programs do not use them.
 */
#ifndef ROOTBALL_H
#define ROOTBALL_H

#include <stddef.h>
#include <stdint.h>

#define ROOTBALL_VERSION_MAJOR 0
#define ROOTBALL_VERSION_MINOR 1
#define ROOTBALL_VERSION_PATCH 0

#define ROOTBALL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/* Later versions may add values. */
typedef enum rootball_status {
    ROOTBALL_OK = 0,
    ROOTBALL_ERROR_ARGUMENT = 1,  /* a bad argument or setting */
    ROOTBALL_ERROR_SHAPE = 2,     /* a bad length or pointer in the structure */
    ROOTBALL_ERROR_ABSENT = 3,    /* the data is not on the device */
    ROOTBALL_ERROR_PARTIAL = 4,   /* part of a block is on the device and cannot move */
    ROOTBALL_ERROR_MEMORY = 5,    /* host or device memory is exhausted */
    ROOTBALL_ERROR_NO_DEVICE = 6, /* no such device, driver or GPU */
    ROOTBALL_ERROR_DEVICE = 7,    /* the driver reported a failure */
    ROOTBALL_ERROR_POINTERS = 8,  /* rootball_verify found bad pointers */
    ROOTBALL_ERROR_IMAGE = 9,     /* a pickled image is truncated, corrupt or of another type */
    ROOTBALL_ERROR_PEER = 10,     /* MPI failed, or another rank disagrees */
    ROOTBALL_ERROR_FILE = 11      /* a file cannot be written */
} rootball_status;

/* The calling thread's latest failure. The text is valid until that thread's next failure. */
ROOTBALL_API rootball_status rootball_last_status(void);
ROOTBALL_API const char *rootball_last_error(void);

typedef enum rootball_severity {
    ROOTBALL_SEVERITY_NOTE = 0,
    ROOTBALL_SEVERITY_WARNING = 1,
    ROOTBALL_SEVERITY_ERROR = 2
} rootball_severity;

/* Every failure, warning and report goes to stderr, or to this function once it is set. It may be
 * called from any thread, and must not call Rootball. NULL restores stderr. */
typedef void rootball_logger(rootball_severity severity, const char *message, void *context);
ROOTBALL_API void rootball_set_logger(rootball_logger *logger, void *context);

/* The version of the library that is loaded, such as "0.1.0". */
ROOTBALL_API const char *rootball_version(void);

/* ---- Devices ---- */

typedef struct rootball_device rootball_device;

/* Returns the device called "cuda", "openacc", "openmp" or "sim", with an optional number as in
 * "cuda:1"; without one it is the program's current device of that kind. NULL means the setting
 * ROOTBALL_DEVICE, or else the best device there is. The same device always gives the same
 * handle. Returns NULL on failure, and every function refuses a NULL device. */
ROOTBALL_API rootball_device *rootball_open(const char *name);

/* A call, not a constant: it follows the calling thread's current device. */
#define ROOTBALL_DEFAULT rootball_open(NULL)

/* Deletes all data on the device and frees all that Rootball holds for it. The handle stays valid.
 * A program need not call this, except before it destroys the CUDA context. */
ROOTBALL_API rootball_status rootball_reset(rootball_device *device);

/* Gives pooled memory that is not in use back to the driver. */
ROOTBALL_API rootball_status rootball_trim(rootball_device *device);

/* Such as "cuda:0" and "NVIDIA H100 80GB HBM3". The text lives as long as the process. */
ROOTBALL_API const char *rootball_device_name(const rootball_device *device);
ROOTBALL_API const char *rootball_device_description(const rootball_device *device);

/* ---- Shapes ---- */

typedef struct rootball_walk rootball_walk;
typedef void rootball_shape(rootball_walk *walk, const void *object);

/* Heads a function that visits the pointers of one `type const *object`. It can be static, inline,
 * a template, a friend or a static member, and a semicolon in place of its body declares it.
 * It runs on several threads at once and possibly more than once for an object, so it must only
 * read, and must not call Rootball's functions. Each macro below returns from it on an error.
 * A pointer that it does not visit travels as bits. */
#define ROOTBALL_SHAPE(name, type, object)                                                         \
    void name(rootball_walk *rootball_walk_ __attribute__((unused)),                               \
              type const *object __attribute__((unused)))

/* The shape of data with no pointers to follow. */
ROOTBALL_API void rootball_plain(rootball_walk *walk, const void *object);

/* pointer[0:count] is plain data. Null is an error unless count is 0. A const target is input. */
#define ROOTBALL_ARRAY(pointer, count) ROOTBALL_BLOCK_(#pointer, pointer, 0, count, 0)

/* pointer[first:count]; the pointer itself may lie outside the block, as with 1-based arrays. */
#define ROOTBALL_SECTION(pointer, first, count) ROOTBALL_BLOCK_(#pointer, pointer, first, count, 0)

/* `size` bytes of plain data behind any pointer, such as a void *. */
#define ROOTBALL_BYTES(pointer, size)                                                              \
    ROOTBALL_VISIT_(ROOTBALL_KIND_BLOCK_ | ROOTBALL_CONST_(pointer), #pointer, 1,                  \
                    ROOTBALL_SLOT_(pointer), 0, size, 0)

/* A NUL-terminated string, or null. */
#define ROOTBALL_STRING(pointer)                                                                   \
    ROOTBALL_VISIT_(ROOTBALL_KIND_STRING_ | ROOTBALL_CONST_(pointer), #pointer, sizeof *(pointer), \
                    ROOTBALL_SLOT_(pointer), 0, 0, 0)

/* pointer[0:rows][0:columns]. For ragged or deeper tables, visit the table with ROOTBALL_ARRAY,
 * then each row in a loop. */
#define ROOTBALL_TABLE(pointer, rows, columns)                                                     \
    do {                                                                                           \
        const ptrdiff_t rootball_rows_ = ROOTBALL_INTEGER_(rows);                                  \
        ROOTBALL_BLOCK_(#pointer, pointer, 0, rootball_rows_, 0);                                  \
        for (ptrdiff_t rootball_row_ = 0; rootball_row_ < rootball_rows_; rootball_row_++)         \
            ROOTBALL_BLOCK_(#pointer "[]", (pointer)[rootball_row_], 0, columns, 0);               \
    } while (0)

/* One object with pointers of its own, or null. Cycles and sharing are fine. */
#define ROOTBALL_OBJECT(pointer, shape)                                                            \
    ROOTBALL_BLOCK_(#pointer, pointer, 0, !!(pointer), ROOTBALL_SHAPE_FOR_(pointer, shape))

/* pointer[0:count] and pointer[first:count] are objects with pointers of their own. */
#define ROOTBALL_OBJECTS(pointer, count, shape)                                                    \
    ROOTBALL_BLOCK_(#pointer, pointer, 0, count, ROOTBALL_SHAPE_FOR_(pointer, shape))
#define ROOTBALL_OBJECT_SECTION(pointer, first, count, shape)                                      \
    ROOTBALL_BLOCK_(#pointer, pointer, first, count, ROOTBALL_SHAPE_FOR_(pointer, shape))

/* A struct that is embedded in the object. */
#define ROOTBALL_MEMBER(member, shape)                                                             \
    ROOTBALL_VISIT_(ROOTBALL_KIND_MEMBER_, #member, sizeof(member), &(member), 0, 1,               \
                    ROOTBALL_SHAPE_FOR_(&(member), shape))

/* A flexible array member of `count` elements: plain data, or objects. */
#define ROOTBALL_FLEXIBLE(member, count)                                                           \
    ROOTBALL_VISIT_(ROOTBALL_KIND_FLEXIBLE_, #member, sizeof *(member), ROOTBALL_INLINE_(member),  \
                    0, count, 0)
#define ROOTBALL_FLEXIBLE_OBJECTS(member, count, shape)                                            \
    ROOTBALL_VISIT_(ROOTBALL_KIND_FLEXIBLE_, #member, sizeof *(member), ROOTBALL_INLINE_(member),  \
                    0, count, ROOTBALL_SHAPE_FOR_(&(member)[0], shape))

/* A pointer into, or just past, data that something else brings; or null. */
#define ROOTBALL_ALIAS(pointer)                                                                    \
    ROOTBALL_VISIT_(ROOTBALL_KIND_ALIAS_, #pointer, 1, ROOTBALL_SLOT_(pointer), 0, 0, 0)

/* A pointer that is not followed: a host-only handle or a device address. It travels as bits, as
 * an unvisited one does, but a copy to the host leaves it alone unless the device changed it. */
#define ROOTBALL_KEEP(pointer)                                                                     \
    ROOTBALL_VISIT_(ROOTBALL_KIND_KEEP_ +                                                          \
                        ROOTBALL_REQUIRE_(sizeof(__typeof__(pointer)) == sizeof(void *)),          \
                    #pointer, 1, &(pointer), 0, 0, 0)

/* What the enclosed visits reach, at any depth, is sent and never comes back:
 * ROOTBALL_INPUT(ROOTBALL_ARRAY(c->table, 256)); */
#define ROOTBALL_INPUT(...)                                                                        \
    do {                                                                                           \
        rootball_walk_->input_++;                                                                  \
        __VA_ARGS__;                                                                               \
        rootball_walk_->input_--;                                                                  \
    } while (0)

#ifdef __cplusplus
/* A std::vector of plain data or of objects, and a std::unique_ptr to one object. The device gets
 * the elements but not the spare capacity: kernels must not resize. */
#define ROOTBALL_VECTOR(vector)                                                                    \
    do {                                                                                           \
        static_assert(__is_trivially_copyable(__typeof__(*(vector).data())),                       \
                      "these elements need a shape: use ROOTBALL_VECTOR_OBJECTS");                 \
        ROOTBALL_VECTOR_(#vector, vector, 0);                                                      \
    } while (0)
#define ROOTBALL_VECTOR_OBJECTS(vector, shape)                                                     \
    ROOTBALL_VECTOR_(#vector, vector, ROOTBALL_SHAPE_FOR_((vector).data(), shape))
#define ROOTBALL_UNIQUE_PTR(owner, shape)                                                          \
    do {                                                                                           \
        static_assert(sizeof(owner) == sizeof(void *), "the deleter must hold no state");          \
        ROOTBALL_VISIT_(ROOTBALL_KIND_BLOCK_ | ROOTBALL_CONST_((owner).get()), #owner,             \
                        sizeof *(owner).get(), &(owner), 0, !!(owner),                             \
                        ROOTBALL_SHAPE_FOR_((owner).get(), shape));                                \
    } while (0)
#endif

/* ---- Moving structures ---- */

/* Puts root[0:count] and all that `shape` reaches on the device, and returns the root's device
 * address, typed as `root` is, or NULL on failure. If the root is named already, this only counts,
 * whatever the shape; rootball_update_pointers adds to a structure. rootball_create sends the
 * skeleton (objects and pointer tables) and no plain arrays. A count of 0 moves nothing and returns
 * an address that is only not NULL; an exit is still due. A block must stay allocated until the
 * structure has left or an update has dropped the block. */
#define rootball_copyin(device, root, count, shape)                                                \
    ROOTBALL_TYPED_(root, rootball_enter_(device, ROOTBALL_VERB_COPY_,                             \
                                          ROOTBALL_ROOT_(#root, root, count, shape)))
#define rootball_create(device, root, count, shape)                                                \
    ROOTBALL_TYPED_(root, rootball_enter_(device, ROOTBALL_VERB_BARE_,                             \
                                          ROOTBALL_ROOT_(#root, root, count, shape)))

/* Ends one copyin or create of the structure that holds `root`. When the last one ends, its bytes
 * are released, after rootball_copyout has brought them back with host pointers. */
#define rootball_copyout(device, root)                                                             \
    rootball_exit_(device, ROOTBALL_VERB_COPY_, root, #root, __FILE__, __LINE__)
#define rootball_delete(device, root)                                                              \
    rootball_exit_(device, ROOTBALL_VERB_BARE_, root, #root, __FILE__, __LINE__)

/* Each refreshes root[0:count], which must be on the device, and all that `shape` reaches. A part
 * of a structure, or a smaller shape, makes a partial update. rootball_update_device follows the
 * host's structure as it is now, with its new, grown, swapped and dropped blocks;
 * rootball_update_pointers does so too, but sends only pointers and new bytes. */
#define rootball_update_self(device, root, count, shape)                                           \
    rootball_update_(device, ROOTBALL_VERB_SELF_, ROOTBALL_ROOT_(#root, root, count, shape))
#define rootball_update_device(device, root, count, shape)                                         \
    rootball_update_(device, ROOTBALL_VERB_COPY_, ROOTBALL_ROOT_(#root, root, count, shape))
#define rootball_update_pointers(device, root, count, shape)                                       \
    rootball_update_(device, ROOTBALL_VERB_BARE_, ROOTBALL_ROOT_(#root, root, count, shape))

/* ---- Looking at a device ---- */

/* Nonzero if all of these bytes are on the device, named or carried. */
ROOTBALL_API int rootball_is_present(rootball_device *device, const void *host, size_t size);

/* The address on the other side, for any pointer into or just past data on the device; else NULL.
 * Once its device address was asked for, a block never moves, so it cannot grow in place. */
ROOTBALL_API void *rootball_device_address(rootball_device *device, const void *host);
ROOTBALL_API void *rootball_host_address(rootball_device *device, const void *on_device);

/* Reads the structure's pointers back from the device. If any that `shape` follows is neither null
 * nor a device address, fails with ROOTBALL_ERROR_POINTERS and lists them by path. */
#define rootball_verify(device, root, count, shape)                                                \
    rootball_verify_(device, ROOTBALL_ROOT_(#root, root, count, shape))

/* Writes a DOT picture of the structure to the file `path`, folded by member, bad pointers red. */
#define rootball_draw(device, root, count, shape, path)                                            \
    rootball_draw_(device, path, ROOTBALL_ROOT_(#root, root, count, shape))

/* Logs the present table as a note: each named entry, its counts and the line that entered it. */
ROOTBALL_API rootball_status rootball_log_table(rootball_device *device);

typedef enum rootball_statistic {
    /* Now */
    ROOTBALL_STAT_NAMED_ENTRIES = 0,
    ROOTBALL_STAT_PRESENT_BYTES = 1,     /* named and carried, without padding */
    ROOTBALL_STAT_DEVICE_BYTES = 2,      /* taken from the driver, the pool included */
    ROOTBALL_STAT_BOOKKEEPING_BYTES = 3, /* host memory in use by the tables of all devices */
    /* Totals since the device was opened */
    ROOTBALL_STAT_BLOCKS_SENT = 4,
    ROOTBALL_STAT_BYTES_SENT = 5,
    ROOTBALL_STAT_BLOCKS_RECEIVED = 6,
    ROOTBALL_STAT_BYTES_RECEIVED = 7,
    ROOTBALL_STAT_TRANSFERS = 8 /* requests to the driver */
} rootball_statistic;

ROOTBALL_API uint64_t rootball_stat(rootball_device *device, rootball_statistic which);

/* ---- What the macros expand to ---- */

enum {
    ROOTBALL_KIND_BLOCK_ = 0,
    ROOTBALL_KIND_STRING_ = 1,
    ROOTBALL_KIND_ALIAS_ = 2,
    ROOTBALL_KIND_KEEP_ = 3,
    ROOTBALL_KIND_MEMBER_ = 4,
    ROOTBALL_KIND_FLEXIBLE_ = 5,
    ROOTBALL_KIND_INFERRED_ = 6, /* from rootball-cc; with count 0, as long as the allocation */
    ROOTBALL_KIND_MASK_ = 15,
    ROOTBALL_FLAG_CONST_ = 16,
    ROOTBALL_FLAG_SINGLE_ = 32, /* inferred: one object, which fills its allocation */
    ROOTBALL_FLAG_VOID_ = 64,   /* inferred: a void *, which returns as bits if not attached */
    ROOTBALL_FLAG_ROW_ = 128,   /* inferred: an element of a pointer table */
    ROOTBALL_FLAG_END_ = 256    /* alias: the end of the array that the word before it begins */
};

enum { ROOTBALL_VERB_COPY_ = 0, ROOTBALL_VERB_BARE_ = 1, ROOTBALL_VERB_SELF_ = 2 };

typedef struct rootball_site_ {
    const char *text;
    const char *file;
    int line;
    unsigned kind;
    size_t size; /* of one element */
} rootball_site_;

struct rootball_walk {
    /* `where` is the pointer's address, or the member's. Returns 0 if the shape must stop. */
    int (*visit_)(rootball_walk *walk, const rootball_site_ *site, const void *where,
                  ptrdiff_t first, ptrdiff_t count, rootball_shape *shape);
    unsigned input_;
    unsigned hints_; /* from the wrapper's shapes */
};

/* Both keep a slip from compiling: a false condition, and a pointer where a number belongs. */
#define ROOTBALL_REQUIRE_(condition) (unsigned)(0 * sizeof(char[(condition) ? 1 : -1]))
#define ROOTBALL_INTEGER_(number) (ptrdiff_t)((number)*1)

#define ROOTBALL_ROOT_PARAMETERS_                                                                  \
    const void *root, ptrdiff_t count, size_t size, unsigned flags, rootball_shape *shape,         \
        const char *text, const char *file, int line
#define ROOTBALL_ROOT_(text, root, count, shape)                                                   \
    root, ROOTBALL_INTEGER_(count), sizeof *(root), ROOTBALL_CONST_(root),                         \
        ROOTBALL_SHAPE_FOR_(root, shape), text, __FILE__, __LINE__

ROOTBALL_API void *rootball_enter_(rootball_device *device, int verb, ROOTBALL_ROOT_PARAMETERS_);
ROOTBALL_API rootball_status rootball_update_(rootball_device *device, int verb,
                                              ROOTBALL_ROOT_PARAMETERS_);
ROOTBALL_API rootball_status rootball_exit_(rootball_device *device, int verb, const void *root,
                                            const char *text, const char *file, int line);
ROOTBALL_API rootball_status rootball_verify_(rootball_device *device, ROOTBALL_ROOT_PARAMETERS_);
ROOTBALL_API rootball_status rootball_draw_(rootball_device *device, const char *path,
                                            ROOTBALL_ROOT_PARAMETERS_);

#define ROOTBALL_VISIT_(kind, text, size, where, first, count, shape)                              \
    do {                                                                                           \
        static const rootball_site_ rootball_here_ = {text, __FILE__, __LINE__, kind, size};       \
        if (!rootball_walk_->visit_(rootball_walk_, &rootball_here_, (const void *)(where),        \
                                    ROOTBALL_INTEGER_(first), ROOTBALL_INTEGER_(count), shape))    \
            return;                                                                                \
    } while (0)

#define ROOTBALL_BLOCK_(text, pointer, first, count, shape)                                        \
    ROOTBALL_VISIT_(ROOTBALL_KIND_BLOCK_ | ROOTBALL_CONST_(pointer), text, sizeof *(pointer),      \
                    ROOTBALL_SLOT_(pointer), first, count, shape)

#ifdef __cplusplus
} /* extern "C" */

extern "C++" {
template <class T> char (&rootball_constness_(T *))[1];
template <class T> char (&rootball_constness_(const T *))[2];
template <class T> T *rootball_decay_(T *);
template <class T> inline T *rootball_typed_(T *, void *address)
{
    return (T *)address;
}
template <class T> inline const void *rootball_slot_(T *const __restrict *slot)
{
    return (const void *)slot;
}
template <class T> inline const void *rootball_inline_(T *array)
{
    return (const void *)array;
}
template <class T> void rootball_inline_(T *const *pointer) = delete;
template <class T> struct rootball_shape_of_ {
    static rootball_shape *cast(void (*shape)(rootball_walk *, const T *))
    {
        return (rootball_shape *)(void (*)())shape;
    }
    static rootball_shape *cast(rootball_shape *shape) { return shape; }
};
template <class T> rootball_shape_of_<T> rootball_element_(const T *);
}

#define ROOTBALL_CONST_(pointer) (sizeof(rootball_constness_(pointer)) == 2 ? 16U : 0U)
#define ROOTBALL_SLOT_(pointer) rootball_slot_(&(pointer))
#define ROOTBALL_INLINE_(member) rootball_inline_(&(member))
#define ROOTBALL_TYPED_(root, address) rootball_typed_((decltype(rootball_decay_(root)))0, address)
#define ROOTBALL_SHAPE_FOR_(pointer, shape) decltype(rootball_element_(pointer))::cast(shape)

/* libstdc++ and libc++ both hold a vector as three pointers: begin, end, end of storage. */
#define ROOTBALL_VECTOR_(text, vector, shape)                                                      \
    do {                                                                                           \
        static_assert(sizeof(vector) == 3 * sizeof(void *), "an unknown layout of vector");        \
        void *const *rootball_ends_ = (void *const *)(const void *)&(vector);                      \
        ROOTBALL_VISIT_(ROOTBALL_KIND_BLOCK_, text, sizeof *(vector).data(), rootball_ends_, 0,    \
                        (vector).size(), shape);                                                   \
        ROOTBALL_VISIT_(ROOTBALL_KIND_ALIAS_ + (unsigned)ROOTBALL_FLAG_END_, text ".end()", 1,     \
                        rootball_ends_ + 1, 0, 0, 0);                                              \
        ROOTBALL_VISIT_(ROOTBALL_KIND_KEEP_, text ".capacity()", 1, rootball_ends_ + 2, 0, 0, 0);  \
    } while (0)

#else

/* Only a const target makes the conditional's type const void *. */
#define ROOTBALL_CONST_(pointer)                                                                   \
    _Generic(1 ? (pointer) : (void *)1, const void * : 16U, default : 0U)
/* An array decays, and so changes its type; a pointer does not. */
#define ROOTBALL_IS_POINTER_(member)                                                               \
    __builtin_types_compatible_p(__typeof__(member), __typeof__(1 ? (member) : 0))
#define ROOTBALL_SLOT_(pointer)                                                                    \
    (&(pointer) +                                                                                  \
     ROOTBALL_REQUIRE_(ROOTBALL_IS_POINTER_(pointer) && __builtin_classify_type(pointer) == 5))
#define ROOTBALL_INLINE_(member) ((member) + ROOTBALL_REQUIRE_(!ROOTBALL_IS_POINTER_(member)))
#define ROOTBALL_TYPED_(root, address) __extension__({ (__typeof__(&*(root)))(address); })
/* A shape for another type has no association, and does not compile. */
#define ROOTBALL_SHAPE_FOR_(pointer, shape)                                                        \
    ((rootball_shape *)(void (*)(void)) _Generic((shape),                                          \
         void (*)(rootball_walk *, const __typeof__(*(pointer)) *): (shape),                       \
         rootball_shape *: (shape)))

#endif

#endif
