/* Whole structures between ranks, as pickled images.
 *
 * An image is one message whatever its size, and the receiver learns that size from a matched
 * probe, so tags, wildcards and threads behave as they do for any other message. A sender that
 * cannot pickle sends its error instead. */
#include "mpi/common.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No image starts with this. */
static const char APOLOGY[] = "rootball failed: ";

static rootball_status no_memory(size_t size)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to receive an image of %zu bytes", size);
}

static void clear_result(void *root, size_t *count)
{
    const void *null = NULL;
    if (root)
        memcpy(root, &null, sizeof null);
    if (count)
        *count = 0;
}

/* MPI itself would abort the job on these, by default. */
static rootball_status check_address(MPI_Comm comm, int rank, int tag, bool wildcards)
{
    struct rbi_mpi_group group;
    rootball_status status = rbi_mpi_join(comm, &group);
    if (status != ROOTBALL_OK)
        return status;
    if ((rank < 0 || rank >= group.size) && rank != MPI_PROC_NULL &&
        !(wildcards && rank == MPI_ANY_SOURCE))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "there is no rank %d; the communicator has 0 to %d", rank, group.size - 1);
    int *limit = NULL;
    int found = 0;
    status = RBI_MPI(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found);
    if (found && (tag < 0 || tag > *limit) && !(wildcards && tag == MPI_ANY_TAG))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the tag is %d; this MPI takes 0 to %d", tag,
                        *limit);
    return status;
}

static rootball_status send_bytes(const void *start, size_t size, int destination, int tag,
                                  MPI_Comm comm)
{
    struct rbi_mpi_bytes bytes;
    rootball_status status = rbi_mpi_make_bytes(size, &bytes);
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Send, start, bytes.count, bytes.type, destination, tag, comm);
    rbi_mpi_free_bytes(&bytes);
    return status;
}

rootball_status rootball_mpi_send_(int destination, int tag, MPI_Comm comm,
                                   ROOTBALL_ROOT_PARAMETERS_)
{
    struct rbi_origin origin = {text, file, line};
    rootball_status status = check_address(comm, destination, tag, false);
    if (status != ROOTBALL_OK || destination == MPI_PROC_NULL)
        return rbi_conclude(status, &origin);

    void *image;
    size_t image_size;
    rootball_status pickled =
        rootball_pickle_(&image, &image_size, root, count, size, flags, shape, text, file, line);
    if (pickled == ROOTBALL_OK) {
        status = send_bytes(image, image_size, destination, tag, comm);
        free(image);
    } else {
        char apology[RBI_MPI_TEXT_SIZE];
        (void)snprintf(apology, sizeof apology, "%s%s", APOLOGY, rootball_last_error());
        status = send_bytes(apology, strlen(apology), destination, tag, comm);
    }
    return status != ROOTBALL_OK ? rbi_conclude(status, &origin) : pickled;
}

/* A matched message must be received, or its sender waits for ever. With no room for it, that is a
 * truncation, which must not reach the program's handler. */
static void discard(MPI_Message *message, MPI_Comm comm)
{
    MPI_Errhandler handler;
    if (MPI_Comm_get_errhandler(comm, &handler) != MPI_SUCCESS)
        return;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Mrecv(NULL, 0, MPI_BYTE, message, MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
}

/* The caller frees *image, also after a failure. */
static rootball_status receive_image(int source, int tag, MPI_Comm comm, MPI_Status *envelope,
                                     char **image, size_t *size)
{
    MPI_Message message;
    MPI_Count length = 0;
    rootball_status status = RBI_MPI(MPI_Mprobe, source, tag, comm, &message, envelope);
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Get_elements_x, envelope, MPI_BYTE, &length);
    if (status != ROOTBALL_OK)
        return status;

    struct rbi_mpi_bytes bytes;
    *size = (size_t)length;
    *image = malloc(*size + 1);
    status = rbi_mpi_make_bytes(*size, &bytes);
    if (status == ROOTBALL_OK && !*image)
        status = no_memory(*size);
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Mrecv, *image, bytes.count, bytes.type, &message, MPI_STATUS_IGNORE);
    else
        discard(&message, comm);
    rbi_mpi_free_bytes(&bytes);

    size_t prefix = sizeof APOLOGY - 1;
    if (status == ROOTBALL_OK && *image && *size >= prefix && *size < RBI_MPI_TEXT_SIZE &&
        memcmp(*image, APOLOGY, prefix) == 0)
        return rbi_fail(ROOTBALL_ERROR_PEER, "rank %d failed: %.*s", envelope->MPI_SOURCE,
                        (int)(*size - prefix), *image + prefix);
    return status;
}

rootball_status rootball_mpi_receive_(int source, int tag, MPI_Comm comm, MPI_Status *status,
                                      ROOTBALL_RESULT_PARAMETERS_)
{
    struct rbi_origin origin = {text, file, line};
    MPI_Status ignored;
    char *image = NULL;
    size_t image_size = 0;
    clear_result(root, count);
    rootball_status result = check_address(comm, source, tag, true);
    if (result == ROOTBALL_OK)
        result = receive_image(source, tag, comm, status == MPI_STATUS_IGNORE ? &ignored : status,
                               &image, &image_size);
    if (result == ROOTBALL_OK && source != MPI_PROC_NULL)
        result = rootball_unpickle_(image, image_size, root, count, size, shape, text, file, line);
    else
        rbi_conclude(result, &origin);
    free(image);
    return result;
}

/* ---- Broadcasts ---- */

/* Ranks that named different origins would wait for each other. */
static rootball_status check_origin(const struct rbi_mpi_group *group, int origin)
{
    const long long mine[] = {origin, -(long long)origin};
    long long most[2] = {0};
    rootball_status status =
        RBI_MPI(MPI_Allreduce, mine, most, 2, MPI_LONG_LONG, MPI_MAX, group->comm);
    if (status == ROOTBALL_OK && most[0] != -most[1])
        return rbi_fail(ROOTBALL_ERROR_PEER,
                        "ranks disagree on a broadcast's origin: %lld and %lld", -most[1], most[0]);
    if (status == ROOTBALL_OK && (origin < 0 || origin >= group->size))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "there is no rank %d; the communicator has 0 to %d", origin,
                        group->size - 1);
    return status;
}

/* Gives every rank the origin's image. */
static rootball_status spread(const struct rbi_mpi_group *group, int origin, void **image,
                              size_t *size)
{
    uint64_t length = *size;
    rootball_status status = RBI_MPI(MPI_Bcast, &length, 1, MPI_UINT64_T, origin, group->comm);
    if (status != ROOTBALL_OK)
        return status;
    *size = length;
    if (group->rank != origin)
        *image = malloc(*size);
    struct rbi_mpi_bytes bytes;
    status = rbi_mpi_make_bytes(*size, &bytes);
    status = rbi_mpi_agree(group, status == ROOTBALL_OK && !*image ? no_memory(*size) : status);
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Bcast, *image, bytes.count, bytes.type, origin, group->comm);
    rbi_mpi_free_bytes(&bytes);
    return status;
}

/* As rbi_mpi_agree, after a public function that has logged its own failure. */
static rootball_status agree_and_conclude(const struct rbi_mpi_group *group, rootball_status logged,
                                          const struct rbi_origin *call)
{
    rootball_status shared = rbi_mpi_agree(group, logged);
    return logged != ROOTBALL_OK ? logged : rbi_conclude(shared, call);
}

static const void *pointer_at(const void *place)
{
    const void *pointer = NULL;
    if (place)
        memcpy(&pointer, place, sizeof pointer);
    return pointer;
}

rootball_status rootball_mpi_broadcast_(int origin, MPI_Comm comm, ROOTBALL_RESULT_PARAMETERS_)
{
    struct rbi_origin call = {text + (text[0] == '&'), file, line};
    struct rbi_mpi_group group;
    rootball_status status = rbi_mpi_join(comm, &group);
    if (status != ROOTBALL_OK)
        return rbi_conclude(status, &call);
    status = rbi_conclude(check_origin(&group, origin), &call);
    if (status != ROOTBALL_OK)
        return status;

    void *image = NULL;
    size_t image_size = 0;
    bool sends = group.rank == origin;
    if (sends)
        status =
            rootball_pickle_(&image, &image_size, pointer_at(root), count ? (ptrdiff_t)*count : 1,
                             size, 0, shape, call.text, file, line);
    else
        clear_result(root, count);
    status = agree_and_conclude(&group, status, &call);
    if (status == ROOTBALL_OK)
        status = rbi_conclude(spread(&group, origin, &image, &image_size), &call);
    if (status == ROOTBALL_OK) {
        if (!sends)
            status =
                rootball_unpickle_(image, image_size, root, count, size, shape, text, file, line);
        status = agree_and_conclude(&group, status, &call);
    }
    free(image);
    if (status != ROOTBALL_OK && !sends) {
        (void)rootball_free_unpickled(pointer_at(root));
        clear_result(root, count);
    }
    return status;
}
