/* A device for each rank. A launcher that shows each rank only its own GPU works too: every rank
 * then counts one device, and takes it. */
#include "mpi/common.h"

#include "device/devices.h"

static rootball_status find_place_on_node(const struct rbi_mpi_group *group, int *place)
{
    MPI_Comm node;
    rootball_status status = RBI_MPI(MPI_Comm_split_type, group->comm, MPI_COMM_TYPE_SHARED,
                                     group->rank, MPI_INFO_NULL, &node);
    if (status != ROOTBALL_OK)
        return status;
    status = RBI_MPI(MPI_Comm_rank, node, place);
    MPI_Comm_free(&node);
    return status;
}

static rootball_status take_device(const struct rbi_mpi_group *group, const char *kind,
                                   rootball_device **device)
{
    int place = 0;
    int count = 1;
    rootball_status status = find_place_on_node(group, &place);
    if (status == ROOTBALL_OK)
        status = rbi_count_devices(kind, &count);
    return status == ROOTBALL_OK ? rbi_select_device(kind, place % count, device) : status;
}

rootball_device *rootball_mpi_open(const char *kind, MPI_Comm comm)
{
    struct rbi_mpi_group group;
    rootball_device *device = NULL;
    rootball_status status = rbi_mpi_join(comm, &group);
    if (status == ROOTBALL_OK)
        status = rbi_mpi_agree(&group, take_device(&group, kind, &device));
    return rbi_conclude(status, NULL) == ROOTBALL_OK ? device : NULL;
}
