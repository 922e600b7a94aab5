/* What the inline parts of libstdc++ call, under their mangled names. A kernel cannot unwind, so
 * what would throw stops it. */
#include "kernel/libc/gpu.h"

#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>

static void *or_stop(void *block)
{
    if (!block)
        rootball_device_stop("std::bad_alloc: the device's heap is full");
    return block;
}

const char _ZSt7nothrow;

/* The plain, sized, aligned and nothrow forms, for one object or for an array. */
#define OPERATORS(new, delete)                                                                     \
    void *new##m(size_t size)                                                                      \
    {                                                                                              \
        return or_stop(malloc(size));                                                              \
    }                                                                                              \
    void *new##mRKSt9nothrow_t(size_t size, UNUSED void *tag)                                      \
    {                                                                                              \
        return malloc(size);                                                                       \
    }                                                                                              \
    void *new##mSt11align_val_t(size_t size, size_t alignment)                                     \
    {                                                                                              \
        return or_stop(aligned_alloc(alignment, size));                                            \
    }                                                                                              \
    void *new##mSt11align_val_tRKSt9nothrow_t(size_t size, size_t alignment, UNUSED void *tag)     \
    {                                                                                              \
        return aligned_alloc(alignment, size);                                                     \
    }                                                                                              \
    void delete##Pv(void *block)                                                                   \
    {                                                                                              \
        free(block);                                                                               \
    }                                                                                              \
    void delete##Pvm(void *block, UNUSED size_t size)                                              \
    {                                                                                              \
        free(block);                                                                               \
    }                                                                                              \
    void delete##PvRKSt9nothrow_t(void *block, UNUSED void *tag)                                   \
    {                                                                                              \
        free(block);                                                                               \
    }                                                                                              \
    void delete##PvSt11align_val_t(void *block, UNUSED size_t alignment)                           \
    {                                                                                              \
        free(block);                                                                               \
    }                                                                                              \
    void delete##PvmSt11align_val_t(void *block, UNUSED size_t size, UNUSED size_t alignment)      \
    {                                                                                              \
        free(block);                                                                               \
    }
#define UNUSED __attribute__((unused))
OPERATORS(_Znw, _Zdl)
OPERATORS(_Zna, _Zda)

#define STOPS(name, message)                                                                       \
    _Noreturn void name(void)                                                                      \
    {                                                                                              \
        rootball_device_stop(message);                                                             \
    }
STOPS(_ZSt9terminatev, "std::terminate was called")
STOPS(_ZSt17__throw_bad_allocv, "std::bad_alloc")
STOPS(_ZSt16__throw_bad_castv, "std::bad_cast")
STOPS(_ZSt25__throw_bad_function_callv, "std::bad_function_call")
STOPS(_ZSt28__throw_bad_array_new_lengthv, "std::bad_array_new_length")
STOPS(__cxa_throw_bad_array_new_length, "std::bad_array_new_length")
STOPS(__cxa_pure_virtual, "a pure virtual method was called")
STOPS(__cxa_deleted_virtual, "a deleted virtual method was called")

#define THROWS(name)                                                                               \
    _Noreturn void name(const char *message)                                                       \
    {                                                                                              \
        rootball_device_stop(message);                                                             \
    }
THROWS(_ZSt19__throw_logic_errorPKc)
THROWS(_ZSt20__throw_domain_errorPKc)
THROWS(_ZSt24__throw_invalid_argumentPKc)
THROWS(_ZSt20__throw_length_errorPKc)
THROWS(_ZSt20__throw_out_of_rangePKc)
THROWS(_ZSt21__throw_runtime_errorPKc)
THROWS(_ZSt19__throw_range_errorPKc)
THROWS(_ZSt22__throw_overflow_errorPKc)
THROWS(_ZSt23__throw_underflow_errorPKc)

_Noreturn void _ZSt21__glibcxx_assert_failPKciS0_S0_(const char *file, int line,
                                                     const char *function, const char *claim)
{
    __assert_fail(claim, file, (unsigned)line, function);
}

/* The guard of a local static. The compiler's own test reads the first byte. */
enum { GUARD_DONE = 1, GUARD_BUSY = 0x100 };

int __cxa_guard_acquire(unsigned *guard)
{
    for (;;) {
        unsigned was = __atomic_fetch_or(guard, GUARD_BUSY, __ATOMIC_RELAXED);
        gpu_fence();
        if (was != GUARD_BUSY)
            return !was;
    }
}

void __cxa_guard_release(unsigned *guard)
{
    gpu_fence();
    __atomic_fetch_or(guard, GUARD_DONE, __ATOMIC_RELAXED);
}

/* The start of each node of std::map and std::set. Their end() is a red header, whose parent is the
 * root and whose children are the first and last nodes. */
struct node {
    int is_black;
    struct node *parent, *child[2];
};

static struct node *neighbour(struct node *node, bool is_next)
{
    if (!is_next && !node->is_black && node->parent->parent == node)
        return node->child[1];
    if (node->child[is_next]) {
        for (node = node->child[is_next]; node->child[!is_next];)
            node = node->child[!is_next];
        return node;
    }
    struct node *above = node->parent;
    for (; node == above->child[is_next]; above = above->parent)
        node = above;
    /* A climb from the root, as the last node, has passed the header and come back. */
    return is_next && node->child[1] == above ? node : above;
}

#define STEP(name, is_next)                                                                        \
    struct node *name(struct node *node)                                                           \
    {                                                                                              \
        return neighbour(node, is_next);                                                           \
    }
STEP(_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base, true)
STEP(_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base, true)
STEP(_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base, false)
STEP(_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base, false)
