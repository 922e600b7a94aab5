/* What all of librootball-mpi needs: checks, shared failure, and messages of any size. */
#ifndef ROOTBALL_MPI_COMMON_H
#define ROOTBALL_MPI_COMMON_H

#include "base/report.h"
#include "rootball_mpi.h"

#include <stdbool.h>

/* How much of a failure's text reaches other ranks. */
enum { RBI_MPI_TEXT_SIZE = 2048 };

/* Turns an MPI return code into a status. */
rootball_status rbi_mpi_check(int code, const char *call);
#define RBI_MPI(function, ...) rbi_mpi_check(function(__VA_ARGS__), #function)

/* Outside MPI_Init and MPI_Finalize, nearly every call of MPI's would end the process. */
bool rbi_mpi_is_running(void);
rootball_status rbi_mpi_check_running(void);

struct rbi_mpi_group {
    MPI_Comm comm;
    int rank, size;
};

/* Fails, without communicating, unless MPI is running and `comm` is an intracommunicator. */
rootball_status rbi_mpi_join(MPI_Comm comm, struct rbi_mpi_group *group);

/* Collective. Returns `status` if that is a failure, else ROOTBALL_ERROR_PEER with the words of the
 * lowest rank that failed, if any did. */
rootball_status rbi_mpi_agree(const struct rbi_mpi_group *group, rootball_status status);

/* A size as MPI's count and datatype; counts are int before MPI 4. */
struct rbi_mpi_bytes {
    int count;
    MPI_Datatype type;
};

/* Either way `bytes` can then be given to rbi_mpi_free_bytes. */
rootball_status rbi_mpi_make_bytes(size_t size, struct rbi_mpi_bytes *bytes);
void rbi_mpi_free_bytes(struct rbi_mpi_bytes *bytes);

#endif
