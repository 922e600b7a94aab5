/* Halo exchanges and whole structures over MPI. Link with -lrootball-mpi -lrootball, and the MPI
 * that Rootball was built with.
 *
 *     rootball_mpi_exchange *exchange = rootball_mpi_connect(halo, MPI_COMM_WORLD);
 *     rootball_mpi_begin(exchange);
 *     ...kernels on the interior...
 *     rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE);
 *
 * Call these between MPI_Init and MPI_Finalize, on intracommunicators, from threads that may call
 * MPI. A rank whose data or plan is bad still takes part: it returns its own error, and the ranks
 * that depend on it return ROOTBALL_ERROR_PEER instead of waiting. Exchanges use a duplicate of the
 * communicator, on which MPI's own errors return; all else is under the communicator's handler.
 */
#ifndef ROOTBALL_MPI_H
#define ROOTBALL_MPI_H

#include "rootball_halo.h"
#include "rootball_pickle.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. Deals a node's devices of one kind ("cuda", "openacc", "openmp", "sim", or NULL for
 * the default's) to its ranks in turn, makes this rank's the calling thread's current one, and
 * returns it. If any rank fails, all return NULL. */
ROOTBALL_API rootball_device *rootball_mpi_open(const char *kind, MPI_Comm comm);

/* ---- Halo exchanges ---- */

typedef struct rootball_mpi_exchange rootball_mpi_exchange;

/* Collective. Commits the plan, whose neighbours are ranks of `comm`, and checks that each message
 * has the same counts, element sizes and types at both ends. If any rank fails, all return NULL,
 * with the cause. The plan must outlive the exchange, and serves one exchange at a time. */
ROOTBALL_API rootball_mpi_exchange *rootball_mpi_connect(rootball_halo *halo, MPI_Comm comm);

/* Collective. Waits for messages in flight, and frees the exchange but not the plan. NULL does
 * nothing. */
ROOTBALL_API rootball_status rootball_mpi_disconnect(rootball_mpi_exchange *exchange);

/* Packs, and starts the messages; the arrays may then change. If packing fails, the neighbours are
 * told, and the round is over. */
ROOTBALL_API rootball_status rootball_mpi_begin(rootball_mpi_exchange *exchange);

/* Waits for the messages and unpacks them. If a neighbour failed, no array changes. */
ROOTBALL_API rootball_status rootball_mpi_finish(rootball_mpi_exchange *exchange,
                                                 rootball_halo_operation operation);

/* Which buffers this rank hands to MPI: the device's where MPI says that it takes them, else pinned
 * ones on the host. The setting ROOTBALL_MPI_BUFFERS overrides that. */
ROOTBALL_API rootball_halo_place rootball_mpi_buffers(const rootball_mpi_exchange *exchange);

/* ---- Whole structures, in host memory and of any size ---- */

/* Pickles root[0:count] and sends it as one message; it blocks as MPI_Send does. */
#define rootball_mpi_send(root, count, shape, destination, tag, comm)                              \
    rootball_mpi_send_(destination, tag, comm, ROOTBALL_ROOT_(#root, root, count, shape))

/* Receives it, and sets *root and *count as rootball_unpickle does; rootball_free_unpickled
 * releases it. Wildcards work. `status`, or MPI_STATUS_IGNORE, gets the source and the tag. */
#define rootball_mpi_receive(root, count, shape, source, tag, comm, status)                        \
    rootball_mpi_receive_(source, tag, comm, status, ROOTBALL_RESULT_(#root, root, count, shape))

/* Collective. Rank `origin` sends (*root)[0:*count], which stays its own; the others receive as
 * above. A NULL `count` means one element. If any rank fails, all do, and none keeps a copy. */
#define rootball_mpi_broadcast(root, count, shape, origin, comm)                                   \
    rootball_mpi_broadcast_(origin, comm, ROOTBALL_RESULT_(#root, root, count, shape))

/* ---- What the macros expand to ---- */

ROOTBALL_API rootball_status rootball_mpi_send_(int destination, int tag, MPI_Comm comm,
                                                ROOTBALL_ROOT_PARAMETERS_);
ROOTBALL_API rootball_status rootball_mpi_receive_(int source, int tag, MPI_Comm comm,
                                                   MPI_Status *status, ROOTBALL_RESULT_PARAMETERS_);
ROOTBALL_API rootball_status rootball_mpi_broadcast_(int origin, MPI_Comm comm,
                                                     ROOTBALL_RESULT_PARAMETERS_);

#ifdef __cplusplus
}
#endif

#endif
