#include "mpi/common.h"

#include <limits.h>
#include <stdio.h>

rootball_status rbi_mpi_check(int code, const char *call)
{
    if (code == MPI_SUCCESS)
        return ROOTBALL_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return rbi_fail(ROOTBALL_ERROR_PEER, "%s failed: %s", call, text);
}

bool rbi_mpi_is_running(void)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

rootball_status rbi_mpi_check_running(void)
{
    if (rbi_mpi_is_running())
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                    "MPI is not running\n  fix: call this between MPI_Init and MPI_Finalize");
}

rootball_status rbi_mpi_join(MPI_Comm comm, struct rbi_mpi_group *group)
{
    rootball_status status = rbi_mpi_check_running();
    if (status != ROOTBALL_OK)
        return status;
    if (comm == MPI_COMM_NULL)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");

    group->comm = comm;
    int inter = 0;
    status = RBI_MPI(MPI_Comm_test_inter, comm, &inter);
    if (inter)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "this is an intercommunicator\n"
                                                 "  fix: join its groups with MPI_Intercomm_merge");
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Comm_rank, comm, &group->rank);
    return status == ROOTBALL_OK ? RBI_MPI(MPI_Comm_size, comm, &group->size) : status;
}

rootball_status rbi_mpi_agree(const struct rbi_mpi_group *group, rootball_status status)
{
    int mine = status == ROOTBALL_OK ? INT_MAX : group->rank;
    int culprit = INT_MAX;
    rootball_status shared =
        RBI_MPI(MPI_Allreduce, &mine, &culprit, 1, MPI_INT, MPI_MIN, group->comm);
    if (shared == ROOTBALL_OK && culprit != INT_MAX) {
        char text[RBI_MPI_TEXT_SIZE] = "";
        if (culprit == group->rank)
            (void)snprintf(text, sizeof text, "%s", rbi_cause());
        shared = RBI_MPI(MPI_Bcast, text, sizeof text, MPI_CHAR, culprit, group->comm);
        if (shared == ROOTBALL_OK && status == ROOTBALL_OK)
            return rbi_fail(ROOTBALL_ERROR_PEER, "rank %d failed: %s", culprit, text);
    }
    return status != ROOTBALL_OK ? status : shared;
}

rootball_status rbi_mpi_make_bytes(size_t size, struct rbi_mpi_bytes *bytes)
{
    enum { CHUNK = 1 << 30 };
    *bytes = (struct rbi_mpi_bytes){size <= INT_MAX ? (int)size : 0, MPI_BYTE};
    if (size <= INT_MAX)
        return ROOTBALL_OK;

    /* Whole chunks and the rest: its signature is `size` bytes, so it matches any other such. */
    const int counts[] = {(int)(size / CHUNK), (int)(size % CHUNK)};
    const MPI_Aint offsets[] = {0, (MPI_Aint)(size - size % CHUNK)};
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_BYTE};
    MPI_Datatype whole;
    rootball_status status = RBI_MPI(MPI_Type_contiguous, CHUNK, MPI_BYTE, &parts[0]);
    if (status != ROOTBALL_OK)
        return status;
    status = RBI_MPI(MPI_Type_create_struct, 2, counts, offsets, parts, &whole);
    MPI_Type_free(&parts[0]);
    if (status != ROOTBALL_OK)
        return status;
    *bytes = (struct rbi_mpi_bytes){1, whole};
    return RBI_MPI(MPI_Type_commit, &bytes->type);
}

void rbi_mpi_free_bytes(struct rbi_mpi_bytes *bytes)
{
    if (bytes->type != MPI_BYTE)
        MPI_Type_free(&bytes->type);
}
