/* The allocation around an address: a heap block, a local, or a variable in static storage. */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_INFERENCE_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_INFERENCE_H

#include "engine/engine.h"

#pragma GCC visibility push(hidden)

/* The stack around a frame; or nothing, if no pointer has yet led to a part of any stack that no
 * wrapped function has announced. */
struct rbi_extent rbi_acc_stack_to_watch(uintptr_t frame);

void rbi_acc_start_inference(void);

/* As rbi_inference.extent and rbi_inference.variable. */
bool rbi_acc_extent(void *scope, uintptr_t pointer, size_t element, struct rbi_extent *extent);
bool rbi_acc_find_variable(void *scope, uintptr_t address, struct rbi_extent *extent);

#pragma GCC visibility pop

#endif
