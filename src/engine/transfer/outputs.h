/* A hash cannot see a kernel write the values that were there already, and the host may have
 * changed its own copy since. So a guarded run that kernels have once been seen to change is an
 * output, which comes back whenever a kernel has run since it last did. A program that names all
 * that its kernels write has no outputs, so the guard still keeps it correct. */
#ifndef ROOTBALL_ENGINE_TRANSFER_OUTPUTS_H
#define ROOTBALL_ENGINE_TRANSFER_OUTPUTS_H

#include "engine/transfer/bus.h"

/* An entry of window->returned is one of these, or the rbi_output_stamp of its last return. */
enum { RBI_NO_OUTPUT, RBI_OUTPUT_DUE, RBI_OUTPUT_STAMPS };

static inline uint32_t rbi_output_stamp(const rootball_device *device)
{
    return (uint32_t)(device->guard.kernels % INT32_MAX) + RBI_OUTPUT_STAMPS;
}

static inline bool rbi_is_output(const struct rbi_window *window, size_t run)
{
    return window->returned && window->returned[run] != RBI_NO_OUTPUT;
}

static inline bool rbi_output_is_due(const rootball_device *device, const struct rbi_window *window,
                                     size_t run)
{
    return rbi_is_output(window, run) && window->returned[run] != rbi_output_stamp(device);
}

/* Makes a guarded run an output that is due. For the thread that has the window to itself. */
void rbi_add_output(rootball_device *device, struct rbi_window *window, size_t run);

/* Where a member of the request's structure has brought an output, makes outputs of all that it
 * brings: kernels write those too, though perhaps only ever zeros. Takes a slow walk. */
rootball_status rbi_spread_outputs(rootball_device *device, const struct rbi_request *request,
                                   bool *added);

#endif
