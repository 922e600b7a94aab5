/* What the code that rootball-cc generates calls. Programs do not use this header.
 *
 * It ends up in preprocessed C and C++ of any standard, beside rootball.h or without it. So it
 * includes nothing, offers no macros, and spells size_t and ptrdiff_t as the longs that they are.
 *
 * A failure prints its cause and exits. With host fallback, or a false `if`, directives do nothing.
 * A sentinel is a char in the caller's frame. Only its address matters, so a jump into its scope or
 * a longjmp out of it is harmless:
 *
 *     char sentinel __attribute__((cleanup(rootball_acc_end))) = rootball_acc_begin(&sentinel, &d);
 */
#ifndef ROOTBALL_ACC_H
#define ROOTBALL_ACC_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { ROOTBALL_ACC_ABI = 2 };

/* ---- Shapes: rootball.h's own, under other names ---- */

struct rootball_walk;
typedef void rootball_acc_shape(struct rootball_walk *walk, const void *object);

enum {
    ROOTBALL_ACC_KIND_BLOCK = 0,
    ROOTBALL_ACC_KIND_ALIAS = 2,
    ROOTBALL_ACC_KIND_KEEP = 3,
    ROOTBALL_ACC_KIND_MEMBER = 4,
    ROOTBALL_ACC_KIND_FLEXIBLE = 5,
    ROOTBALL_ACC_KIND_INFERRED = 6,
    ROOTBALL_ACC_FLAG_CONST = 16,
    ROOTBALL_ACC_FLAG_SINGLE = 32,
    ROOTBALL_ACC_FLAG_VOID = 64,
    ROOTBALL_ACC_FLAG_ROW = 128,
    ROOTBALL_ACC_FLAG_END = 256,
    ROOTBALL_ACC_FLAG_REFERENCE = 512, /* only for paths: it takes no subscript */
    /* Kept: the first word of a member that is left behind. Size and shape are the member's. */
    ROOTBALL_ACC_FLAG_LEFT = 1024
};

struct rootball_acc_site {
    const char *text;
    const char *file;
    int line;
    unsigned kind;
    unsigned long size;
};

/* A shape casts its walk to this. It returns when `visit` gives 0, and raises `input` around the
 * visits of input members. */
struct __attribute__((__may_alias__)) rootball_acc_walk {
    int (*visit)(struct rootball_walk *walk, const struct rootball_acc_site *site,
                 const void *where, long first, long count, rootball_acc_shape *shape);
    unsigned input;
    unsigned hints; /* it sets these around the visits of one member, and clears them after */
};

enum rootball_acc_hint {
    /* Clauses name the member's data, so it is followed only if a kernel needs it unattached. */
    ROOTBALL_ACC_HINT_BY_HAND = 1,
    ROOTBALL_ACC_HINT_MAY_BE_NUMBER = 2, /* it is in a union, or is an integer */
    ROOTBALL_ACC_HINT_OFFSET = 4,        /* it may be a fresh block's address less some number */
    ROOTBALL_ACC_HINT_SUM = 64, /* it may be an address plus some number, and so an array's end */
    ROOTBALL_ACC_HINT_SWAPPED = 128,        /* it changes places with another member */
    ROOTBALL_ACC_HINT_TO_NUMBERS = 1 << 14, /* with MAY_BE_NUMBER: its target has no pointers */
    ROOTBALL_ACC_HINT_END =
        1 << 15, /* kernels use it as an upper bound, and never count up from it */
    ROOTBALL_ACC_HINT_BACKWARD = 1 << 24, /* they count back from it, and never up */
    /* The structs after its target may be another's: some struct has an array of that type, or no
     * device code indexes the member. */
    ROOTBALL_ACC_HINT_EMBEDDED = 1 << 25,
    /* With BY_HAND, the member's bit in a directive's `members`, from 1 to 63. Bit 0 is for rows.
     */
    ROOTBALL_ACC_HINT_BIT_SHIFT = 8,
    /* The constant, up to 255, that is subtracted from it where it is set, as to count from 1. */
    ROOTBALL_ACC_HINT_LEAD_SHIFT = 16
};

/* The bytes from `address` to the end of its heap block or global, or 0: the room of a flexible
 * array member. Shapes may call it. */
unsigned long rootball_acc_room(const void *address);

/* Whether these bytes, which were once allocated, are no longer. Shapes may call it. */
int rootball_acc_is_freed(const void *address, unsigned long size);

/* Whether the host can read a word there: it has room, or lies on a stack. Shapes may call it. */
int rootball_acc_is_readable(const void *address);

/* ---- Directives ---- */

enum rootball_acc_clause {
    ROOTBALL_ACC_COPY = 0,
    ROOTBALL_ACC_COPYIN = 1,
    ROOTBALL_ACC_COPYOUT = 2,
    ROOTBALL_ACC_CREATE = 3, /* and device_resident in a function */
    ROOTBALL_ACC_PRESENT = 4,
    ROOTBALL_ACC_NO_CREATE = 5,
    ROOTBALL_ACC_DELETE = 6,
    ROOTBALL_ACC_ATTACH = 7, /* this and detach read only `text` and `slot` */
    ROOTBALL_ACC_DETACH = 8,
    ROOTBALL_ACC_SELF = 9,
    ROOTBALL_ACC_DEVICE = 10,
    ROOTBALL_ACC_DEVICEPTR = 11, /* a pointer whose value, `base`, is a device address */
    ROOTBALL_ACC_IMPLICIT = 12   /* a kernel uses it, and no clause of its construct names it all */
};

enum rootball_acc_item_flag {
    /* `base` is a pointer's value and there is no section: the item is the pointer's target. */
    ROOTBALL_ACC_BARE = 1,
    ROOTBALL_ACC_READ_ONLY = 2, /* the elements are const */
    ROOTBALL_ACC_SHALLOW = 4,   /* --shallow: `shape` only describes, and no length is inferred */
    ROOTBALL_ACC_ARROW = 8,     /* bare, and used only through ->: one object */
    ROOTBALL_ACC_VISIBLE = 16,  /* implicit, but in a clause of a data construct around this one */
    /* Bare, and only compared or subtracted. At the end of a section, it means that end, and not
     * the rest of the allocation. */
    ROOTBALL_ACC_COMPARED = 32,
    ROOTBALL_ACC_ZERO = 64, /* the zero: modifier: memory that this item allocates is cleared */
    /* Bare, and taken from a member of a structure that may be on the device. */
    ROOTBALL_ACC_DERIVED = 128,
    ROOTBALL_ACC_BACKWARD = 256, /* bare, and perhaps an array's end, from which it counts back */
    ROOTBALL_ACC_INSIDE = 512,   /* with DERIVED: an offset was added, as for one row */
    /* Implicit, and no structure means its data: if that is carried, it is so by chance. */
    ROOTBALL_ACC_ALONE = 1024,
    ROOTBALL_ACC_BOUNDED = 2048, /* bare; the kernel uses only ranges[0], though the rank is 0 */
    ROOTBALL_ACC_END_POINTER = 4096, /* with BACKWARD: it is a sum, and the kernel counts back */
    /* A reduction implies it. It is a part of a variable, of which the kernel may use more. */
    ROOTBALL_ACC_REDUCED = 8192,
    ROOTBALL_ACC_AS_BITS = 16384 /* bare; nothing moves, and the kernel gets `base` as it is */
};

/* One [first:count]. A plain subscript after a section, as in a[0:n][3], has a count of 1. */
struct rootball_acc_range {
    long first, count;
    unsigned long size; /* of what one subscript selects */
    int indirect;       /* the range before this one selects pointers, which this one subscripts */
};

/* One variable of a clause:
 *
 *                  base     size           rank  slot    flags
 *     s, s.n       &s       sizeof s       0
 *     array        array    of an element  1                    as array[0:N]
 *     p[lo:n]      p        sizeof *p      1
 *     s.p[lo:n]    s.p      sizeof *s.p    1     &s.p
 *     a[0:n][0:m]  a        sizeof **a     2
 *     p, this      p        sizeof *p      0     &p      BARE
 */
struct rootball_acc_item {
    unsigned clause;
    unsigned flags;
    const char *text; /* as written, without the sections: "s.p" */
    const void *base;
    unsigned long size;        /* of an innermost element; 1 for void */
    rootball_acc_shape *shape; /* of an innermost element, or null */
    /* Where the pointer `base` is kept, to attach it; null for an array. It can be null for a local
     * pointer too, except that delete(p) needs it to undo a copyin of the variable p. */
    const void *slot;
    unsigned long rank;
    const struct rootball_acc_range *ranges;
    unsigned long members; /* of the directive's, some that its kernel surely uses through this */
};

enum rootball_acc_construct {
    ROOTBALL_ACC_ENTER_DATA = 0,
    ROOTBALL_ACC_EXIT_DATA = 1,
    ROOTBALL_ACC_UPDATE = 2,
    ROOTBALL_ACC_DATA = 3,
    ROOTBALL_ACC_DECLARE = 4, /* in a function: a data region up to the end of the scope */
    ROOTBALL_ACC_PARALLEL = 5,
    ROOTBALL_ACC_KERNELS = 6,
    ROOTBALL_ACC_SERIAL = 7,
    ROOTBALL_ACC_HOST_DATA = 8,
    ROOTBALL_ACC_WAIT = 9 /* no items; `waits` or ROOTBALL_ACC_WAIT_ALL, as in a wait clause */
};

enum rootball_acc_directive_flag {
    ROOTBALL_ACC_IF_PRESENT = 1,
    ROOTBALL_ACC_FINALIZE = 2,
    ROOTBALL_ACC_DEFAULT_PRESENT = 4,
    ROOTBALL_ACC_DEFAULT_NONE = 8,
    ROOTBALL_ACC_WAIT_ALL = 16,       /* a wait clause with no list */
    ROOTBALL_ACC_STORES_POINTERS = 32 /* the kernel may, in the program's data */
};

enum { ROOTBALL_ACC_ASYNC_NOVAL = -1, ROOTBALL_ACC_ASYNC_SYNC = -2 };

/* It and its arrays must live until the call returns, or until the region ends; its strings, for
 * as long as the data stays on the device. */
struct rootball_acc_directive {
    const char *file;
    int line;
    unsigned construct;
    unsigned flags;
    int condition; /* the if clause, or 1. When it is 0, items and waits are not read. */
    int async;
    unsigned wait_count;
    const int *waits;
    unsigned long item_count;
    const struct rootball_acc_item *items;
    /* Null, or receives for each item what the device calls `base`: `base` itself if it travels as
     * bits or the construct runs on the host. With a false `if` it is not written. */
    void **addresses;
    int device_number; /* whose queues `waits` are: that of devnum:, or -1 for the current device */
    unsigned long members; /* that a kernel may use: a bit for each, by a hash of its name */
    unsigned long optional_members; /* of those, some that a whole launch may pass over */
};

/* enter data, exit data, update and wait. */
void rootball_acc_execute(const struct rootball_acc_directive *directive);

/* Around data, declare and compute constructs; `begin` returns 0. */
char rootball_acc_begin(char *sentinel, const struct rootball_acc_directive *directive);
void rootball_acc_end(char *sentinel);

/* Whether the device has this byte, by name or not. Unlike acc_deviceptr it pins nothing. */
int rootball_acc_has_copy(const void *host);

/* Whether a clause or call has named it. */
int rootball_acc_is_named(const void *host);

/* host_data: what a variable of use_device stands for, given a pointer's value or an array's
 * address. It reads the directive's file, line, flags and condition. */
void *rootball_acc_use_device(const struct rootball_acc_directive *directive, const char *text,
                              const void *host);

/* Stops the program if base[index], which a clause has `written`, lies past the end of its array or
 * allocation. `room` is an array's size, or 0 for a pointer. */
void rootball_acc_check_element(const struct rootball_acc_directive *directive, const char *written,
                                const char *section, const void *base, long index,
                                unsigned long size, unsigned long room);

/* Stops the program: what a clause has `written` leads through a null pointer, whose text may be
 * null too. */
__attribute__((noreturn)) void
rootball_acc_refuse_null(const struct rootball_acc_directive *directive, const char *written,
                         const char *pointer);

/* Stops the program: a kernels construct keeps a copy of `reference`, which turns out to be
 * `other`. */
__attribute__((noreturn)) void
rootball_acc_refuse_second_name(const struct rootball_acc_directive *directive,
                                const char *reference, const char *other);

/* Says where the next acc_ data routine is called, and the text of its host argument:
 * (rootball_acc_at("f.c", 19, "counts"), acc_copyin(counts, size)). Such pairs may nest. */
void rootball_acc_at(const char *file, int line, const char *text);

/* ---- Kernels ---- */

/* Names a kernel of some image. It is static, and `found` is the runtime's, null at first. */
struct rootball_acc_kernel {
    const char *key;
    const char *instance; /* of a template, or null */
    const void *found;
};

enum rootball_acc_argument_kind {
    /* The kernel gets the `size` bytes at `value`, at most 1024. */
    ROOTBALL_ACC_VALUE = 0,
    /* The same, but if the variable at `value` is present, the bytes of the device's copy: a scalar
     * in no clause that a kernels construct only reads. */
    ROOTBALL_ACC_CURRENT = 1,
    /* The kernel gets a pointer to a copy of the bytes, which it only reads: a large firstprivate.
     */
    ROOTBALL_ACC_COPIED = 2,
    /* The variable at `value` is one that the kernel keeps in a local and stores at its end, as for
     * a reduction. It gets a `copy` unless it is present. The kernel gets a rootball_acc_result,
     * and the variable's value on the host from another argument. */
    ROOTBALL_ACC_RESULT = 3
};

struct rootball_acc_result {
    void *to;
    const void *from; /* the device's copy, or null to start from the host's value */
};

struct rootball_acc_argument {
    unsigned kind;
    const char *name;
    const void *value;
    unsigned long size;
    const void *host; /* for a pointer to a device's copy, what the host calls that; or null */
};

struct rootball_acc_launch {
    struct rootball_acc_kernel *kernel;
    long gangs[3], workers, lanes; /* num_gangs, num_workers and vector_length, or 0 */
    unsigned long argument_count;
    const struct rootball_acc_argument *arguments;
};

/* Runs the kernel of the compute construct that `directive` has just begun: on the current device
 * and the directive's queue, or on the host if there is none or the condition is false. Pointers
 * among the arguments come from the directive's `addresses`. */
void rootball_acc_launch(const struct rootball_acc_directive *directive,
                         const struct rootball_acc_launch *launch);

/* ---- Variables ---- */

enum rootball_acc_variable_flag {
    ROOTBALL_ACC_STATIC = 2,   /* a static local: it outlives its scope, and needs no pop */
    ROOTBALL_ACC_DECLARED = 4, /* a global or static in declare create, copyin or device_resident */
    ROOTBALL_ACC_LINKED = 8    /* a global in declare link */
};

/* A local whose address a pointer may hold, in host code only; `push` returns 0.
 * char sentinel __attribute__((cleanup(rootball_acc_pop))) = rootball_acc_push(&sentinel, &x, ...);
 */
#ifndef __clang__ /* or GCC warns that an uninitialized local may be read */
__attribute__((__access__(__none__, 2)))
#endif
char rootball_acc_push(char *sentinel, const volatile void *address, unsigned long size,
                       const char *name, unsigned flags);
void rootball_acc_pop(char *sentinel);

struct rootball_acc_global {
    const volatile void *address;
    unsigned long size;
    const char *name;
    unsigned flags;
    /* Of one with pointers that is DECLARED or that a routine uses, or else null: the shape and
     * size of an element. */
    rootball_acc_shape *shape;
    unsigned long element;
};

/* ---- Translation units ---- */

/* A pointer member that this unit's device code uses, or that its shapes ask about. */
struct rootball_acc_member {
    const char *key; /* the same in every unit, such as "cell.flux" */
    int used;        /* by this unit; the runtime sets it once any unit of the program uses it */
    /* Null, or the key of a function of this unit: if any unit uses that, the member is used. */
    const char *cause;
};

/* A struct that this unit defines, for units in which it is incomplete. A derived class has the
 * name in its type_info as its key, for pointers to its bases. */
struct rootball_acc_type {
    const char *key;
    unsigned long size;
    rootball_acc_shape *shape;
};

/* The type that some unit registered under `key`, or null. `cache` is a static of the caller's,
 * null at first. Shapes may call it. */
const struct rootball_acc_type *rootball_acc_find_type(const char *key,
                                                       const struct rootball_acc_type **cache);

/* With none of these, the unit was built with --acc=gpu. A program has those of all its units. */
enum rootball_acc_option {
    ROOTBALL_ACC_OPTION_SIM = 1,
    ROOTBALL_ACC_OPTION_MANAGED = 2,
    ROOTBALL_ACC_OPTION_MULTICORE = 4,
    ROOTBALL_ACC_OPTION_SHALLOW = 8,
    ROOTBALL_ACC_OPTION_CHECK = 16,
    ROOTBALL_ACC_OPTION_ROWS_BY_HAND = 32,  /* some clause names one row of a table */
    ROOTBALL_ACC_OPTION_ROWS_SWAPPED = 64,  /* the host swaps the rows of some table */
    ROOTBALL_ACC_OPTION_DEEP_UPDATES = 128, /* some update may name data with pointers */
    ROOTBALL_ACC_OPTION_KERNELS_SWAP = 256, /* device code swaps members */
    ROOTBALL_ACC_OPTION_DEEP_SENDS = 512    /* some deep update is of the device */
};

struct rootball_acc_unit {
    unsigned abi; /* ROOTBALL_ACC_ABI; always the first member */
    unsigned options;
    const char *file;
    unsigned long member_count;
    struct rootball_acc_member *members;
    unsigned long global_count;
    const struct rootball_acc_global *globals;
    unsigned long type_count;
    const struct rootball_acc_type *types;
};

/* Every unit, with directives or without, calls these from a constructor and a destructor of
 * priority 101. The unit and its arrays are static. */
void rootball_acc_register(const struct rootball_acc_unit *unit);
void rootball_acc_unregister(const struct rootball_acc_unit *unit);

/* As one more row of the unit's types, from any constructor of that priority. `type` is static. */
void rootball_acc_add_type(const struct rootball_acc_unit *unit,
                           const struct rootball_acc_type *type);

/* Likewise for the shape of a static member that the unit's table of globals cannot name. */
void rootball_acc_add_static(const struct rootball_acc_unit *unit,
                             const struct rootball_acc_global *member);

/* ---- Casts: device code of any unit may read a pointer's target as another struct ---- */

struct rootball_acc_cast {
    const char *from;   /* the target's type: the name of a struct, "void", or "" for a number */
    const char *member; /* the pointer's name, or null for any */
    /* The other struct covers these bytes, counted from the pointer. */
    long start, end;
    int is_array;
    rootball_acc_shape *shape; /* is given the pointer */
    const int *is_used;        /* null, or the `used` of the function that has the cast */
};

/* As rootball_acc_add_type. */
void rootball_acc_add_cast(const struct rootball_acc_unit *unit,
                           const struct rootball_acc_cast *cast);

/* Takes the place of an inferred pointer's visit, in a program that has casts. `target` is as
 * `from`, and `cache` is a static of the site's, null at first. */
int rootball_acc_visit_as_cast(struct rootball_walk *walk, const struct rootball_acc_site *site,
                               const void *where, long count, rootball_acc_shape *shape,
                               const char *target, void **cache);

/* Whether a kernel may cast this pointer to something that is not all on the device. */
int rootball_acc_may_be_part(const void *pointer, const char *target);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
