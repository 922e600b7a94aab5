/* A region is the compiler's one form of a compute construct: what the kernel is given, and how.
 * host/launch.c writes the host's side of it, and device/outline.c the device's. The two meet in
 * the launch's arguments, which are numbered here. */
#ifndef ROOTBALL_COMPILER_LOWER_REGION_H
#define ROOTBALL_COMPILER_LOWER_REGION_H

#include "compiler/analysis/program.h"

/* What the kernel has in place of a variable. */
enum passing {
    PASS_NOTHING,   /* it is private, or a constant that the device's code has too */
    PASS_LITERAL,   /* its value, which the compiler knows */
    PASS_VALUE,     /* its bits */
    PASS_POINTER,   /* a pointer to the device's copy of its target */
    PASS_REFERENCE, /* the device's copy of the variable itself */
    PASS_DEPENDENT, /* one of the last three, by its type in each instance of the template */
    PASS_COPY,      /* a firstprivate object */
    PASS_SECTION    /* a firstprivate section of a pointer */
};

/* One step from a type towards the part of it whose size is a constant: double (*)[m][3] has a
 * pointer, then an array of m. */
struct type_step {
    bool is_array;
    const char *length; /* the host's expression for it; NULL for a pointer or for [] */
    size_t argument;    /* that brings the length */
};

/* A type in a form that a kernel can build, although it cannot name the variables around it. */
struct carried_type {
    LIST(struct type_step) steps; /* none unless the type is variably modified */
    const char *core;             /* an expression of the type that is left after them */
};

struct input {
    const struct capture *capture;
    enum passing passing;
    const char *object; /* how the code around the construct spells it */
    struct carried_type type;
    span_list uses;                /* without those of private copies */
    const struct operand *operand; /* of the construct's clause that settles how it travels */
    const char *translation_test;  /* unless it holds, the pointer keeps its bits; or null */
    bool is_firstprivate;          /* by a clause */
    bool is_deep;                  /* firstprivate, and its pointers are followed */
    bool is_named;                 /* in a data clause that the construct sees, or in `declare` */
    bool is_expected;              /* some clause asks for it, so `default` does not apply */
    bool is_device_address;        /* by deviceptr */
    bool is_shared;                /* PASS_DEPENDENT: a scalar too goes by reference */
    bool is_current;               /* if it is present, the value is that of the device's copy */
    bool is_result;                /* the kernel's last value is stored in the variable */
    bool is_pack;
    /* Its first. A result follows, or a section's first index and its bytes. A pack has none of
     * these: its elements come after all of the region's other arguments. */
    size_t argument;
};

/* A typedef from outside the construct that is variably modified. */
struct type_input {
    const char *name;
    struct carried_type type;
};

struct region {
    struct program *program;
    const struct directive *construct; /* has the items, the condition, the queue and the sizes */
    LIST(struct input) inputs;
    LIST(struct type_input) types;
    bool uses_this; /* as argument 0 */
    size_t argument_count;
};

/* Changes nothing and reports nothing, so that advice may ask too. */
struct region region_of(struct program *program, const struct directive *construct);

/* Reports what keeps the region from being a kernel. */
void check_region(const struct region *region);

/* device/outline.c: puts the kernel in the construct's place in the device's text. */
void outline_region(const struct region *region, const char *declarations, const char *marker);

#endif
