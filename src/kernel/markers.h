/* What an outlined kernel says to the scheduler. The front end leaves the user's loops as they are,
 * and sets these calls around them. None exists at run time: compiler/schedule reads them from the
 * IR, once all is inlined, and replaces them. With no marker acted on, a kernel is the sequential
 * program.
 *
 *     #pragma acc loop vector private(t) reduction(+:sum)
 *     for (int i = 0; i < n; i++) BODY
 * is
 *     { int loop = rootball_loop_enter(ROOTBALL_LOOP_VECTOR | ROOTBALL_LOOP_INDEPENDENT, 0, 0, 0);
 *       { __typeof__(t) t;
 *         for (int i = 0; i < n; i++) {
 *             rootball_iteration(loop);
 *             rootball_reduces_double(loop, ROOTBALL_REDUCE_ADD, sum);
 *             BODY } }
 *       rootball_loop_leave(loop); }
 *
 * A team of threads acts as one thread. At `enter` it splits into subteams, which share out the
 * iterations, and each runs all that stands between `enter` and `leave`. So a variable declared
 * there is private to a subteam, and an array is reduced by declaring a partial result there and
 * folding it into the original with atomics before `leave`.
 *
 * This ends up in preprocessed C and C++, so it includes nothing and offers no macros. */
#ifndef ROOTBALL_KERNEL_MARKERS_H
#define ROOTBALL_KERNEL_MARKERS_H

#ifdef __cplusplus
extern "C" {
#endif

enum rootball_kernel_kind {
    ROOTBALL_KERNEL_PARALLEL,
    ROOTBALL_KERNEL_KERNELS,
    ROOTBALL_KERNEL_SERIAL
};

/* The function that calls this is a kernel's entry, and reads none of its own parameters. `key` and
 * `instance` are the two parts of the kernel's identity; see compiler/lower/identity.h. */
void rootball_kernel(int kind, const char *key, const void *instance) __attribute__((nothrow));

/* The bytes of the launch's argument `index`, to be copied at once. All three operands must be
 * constants after inlining. `name` is the user's, for messages. */
const void *rootball_argument(int index, unsigned long size, const char *name)
    __attribute__((nothrow, const));

/* `bytes` of uninitialised memory, aligned to 16, which is private as a variable declared here
 * would be. It lasts until the kernel, iteration or loop that it is in ends. */
void *rootball_private(unsigned long bytes) __attribute__((nothrow, malloc));

/* The same, as a copy of `original`, or else `original` itself if nothing writes to it. */
void *rootball_private_copy(const void *original, unsigned long bytes)
    __attribute__((nothrow, malloc));

/* Null, or a stand-in for the `bytes` at `original` that is quicker to add to atomically, and may
 * be used for nothing else. It is added to the original as the loop is left. Call it just after
 * enter. */
void *rootball_tally(int loop, void *original, unsigned long bytes) __attribute__((nothrow));

enum rootball_loop_flag {
    ROOTBALL_LOOP_GANG = 1,
    ROOTBALL_LOOP_WORKER = 2,
    ROOTBALL_LOOP_VECTOR = 4,
    ROOTBALL_LOOP_SEQ = 8,
    /* Said or implied. Without this or SEQ the loop is `auto`, as are all loops with no marker. */
    ROOTBALL_LOOP_INDEPENDENT = 16,
    /* An inner loop of collapse or tile, with no statement between it and the loop around it. It
     * shares that loop's split, so the outer one's private variables are private here too. */
    ROOTBALL_LOOP_COLLAPSED = 32,
    /* The loop over the gangs of a parallel construct, from 0 to rootball_gang_count(), whose body
     * is the whole construct with its private and firstprivate variables. */
    ROOTBALL_LOOP_GANGS = 64,
    /* With GANGS: the construct has num_gangs. */
    ROOTBALL_LOOP_COUNTED = 128,
    /* With GANG: dim:2 and dim:3. */
    ROOTBALL_LOOP_DIM_2 = 256,
    ROOTBALL_LOOP_DIM_3 = 512
};

/* The sizes are those of gang(..), worker(..) and vector(..), or 0. The debug location of this call
 * is the loop's in messages. */
int rootball_loop_enter(unsigned flags, long gangs, long workers, long lanes)
    __attribute__((nothrow));
void rootball_iteration(int loop) __attribute__((nothrow));
void rootball_loop_leave(int loop) __attribute__((nothrow));
long rootball_gang_count(void) __attribute__((nothrow, const));

enum rootball_reduction {
    ROOTBALL_REDUCE_ADD,
    ROOTBALL_REDUCE_MULTIPLY,
    ROOTBALL_REDUCE_MAX,
    ROOTBALL_REDUCE_MIN,
    ROOTBALL_REDUCE_BIT_AND,
    ROOTBALL_REDUCE_BIT_OR,
    ROOTBALL_REDUCE_BIT_XOR,
    ROOTBALL_REDUCE_AND,
    ROOTBALL_REDUCE_OR,
    /* The parts of a complex product: one call for each, the real part first. */
    ROOTBALL_REDUCE_PRODUCT_REAL,
    ROOTBALL_REDUCE_PRODUCT_IMAGINARY
};

/* Says that `value`, as the iteration starts, is reduced. It must be read from a local variable of
 * the kernel, or from a member or part of one, and converted once at most. A variable that the loop
 * does not change may be named too. */
void rootball_reduces_signed(int loop, int operation, long value) __attribute__((nothrow));
void rootball_reduces_unsigned(int loop, int operation, unsigned long value)
    __attribute__((nothrow));
void rootball_reduces_bool(int loop, int operation, unsigned long value) __attribute__((nothrow));
void rootball_reduces_double(int loop, int operation, double value) __attribute__((nothrow));

enum rootball_copy {
    ROOTBALL_COPY_SINGLE,  /* at `local`, and the global may take its place */
    ROOTBALL_COPY_PRIVATE, /* so no function may use the global */
    ROOTBALL_COPY_REDUCED  /* so no function may change it */
};

/* Between these two, or to the kernel's end, a global's name means a copy. They are for the link,
 * and gone before the scheduler starts. */
void rootball_copy_begins(int scope, int kind, const volatile void *global,
                          const volatile void *local, const char *name) __attribute__((nothrow));
void rootball_copy_ends(int scope) __attribute__((nothrow));

#ifdef __cplusplus
}
#endif

#endif
