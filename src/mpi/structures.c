/* Whole structures between ranks, as pickled images.
 *
 * An image is one message whatever its size, and the receiver learns that size from a probe, so
 * tags, wildcards and threads behave as they do for any other message. A sender that cannot pickle
 * sends its error instead. */
#include "mpi/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No image starts with this. */
static const char APOLOGY[] = "rootball failed: ";

struct image {
    void *start;
    size_t size;
    struct rbi_mpi_bytes bytes;
};

static struct image no_image(void)
{
    return (struct image){.bytes.type = MPI_BYTE};
}

static void free_image(struct image *image)
{
    free(image->start);
    rbi_mpi_free_bytes(&image->bytes);
    *image = no_image();
}

/* Keeps memory of that size, with its contents. The caller frees `image`, also after a failure. */
static rootball_status make_room(struct image *image, size_t size)
{
    if (!image->start || image->size != size) {
        free(image->start);
        image->start = malloc(size + 1);
        image->size = size;
    }
    if (!image->start)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to receive an image of %zu bytes",
                        size);
    rbi_mpi_free_bytes(&image->bytes);
    return rbi_mpi_make_bytes(size, &image->bytes);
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
        (void)snprintf(apology, sizeof apology, "%s%s", APOLOGY, rbi_cause());
        status = send_bytes(apology, strlen(apology), destination, tag, comm);
    }
    return status != ROOTBALL_OK ? rbi_conclude(status, &origin) : pickled;
}

static rootball_status make_room_for(const MPI_Status *envelope, struct image *image)
{
    MPI_Count size = 0;
    rootball_status status = RBI_MPI(MPI_Get_elements_x, envelope, MPI_BYTE, &size);
    return status == ROOTBALL_OK ? make_room(image, (size_t)size) : status;
}

/* A matched message can be neither put back nor dropped: a receive that is too short is an error,
 * on which Open MPI writes past the buffer. So room comes first, and without it the message stays
 * for a later call. Another thread may take that message, and leave this one the next. */
static rootball_status match(int source, int tag, MPI_Comm comm, MPI_Status *envelope,
                             MPI_Message *message, struct image *image)
{
    rootball_status status = ROOTBALL_OK;
    for (int matched = 0; status == ROOTBALL_OK && !matched;) {
        status = RBI_MPI(MPI_Probe, source, tag, comm, envelope);
        if (status == ROOTBALL_OK)
            status = make_room_for(envelope, image);
        if (status == ROOTBALL_OK)
            status = RBI_MPI(MPI_Improbe, envelope->MPI_SOURCE, envelope->MPI_TAG, comm, &matched,
                             message, envelope);
    }
    return status == ROOTBALL_OK ? make_room_for(envelope, image) : status;
}

static rootball_status receive_image(int source, int tag, MPI_Comm comm, MPI_Status *envelope,
                                     struct image *image)
{
    MPI_Message message = MPI_MESSAGE_NULL;
    rootball_status status = match(source, tag, comm, envelope, &message, image);
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Mrecv, image->start, image->bytes.count, image->bytes.type, &message,
                         MPI_STATUS_IGNORE);

    const char *text = image->start;
    size_t prefix = sizeof APOLOGY - 1;
    if (status == ROOTBALL_OK && image->size >= prefix && image->size < RBI_MPI_TEXT_SIZE &&
        memcmp(text, APOLOGY, prefix) == 0)
        return rbi_fail(ROOTBALL_ERROR_PEER, "rank %d failed: %.*s", envelope->MPI_SOURCE,
                        (int)(image->size - prefix), text + prefix);
    return status;
}

rootball_status rootball_mpi_receive_(int source, int tag, MPI_Comm comm, MPI_Status *status,
                                      ROOTBALL_RESULT_PARAMETERS_)
{
    struct rbi_origin origin = {text, file, line};
    MPI_Status ignored;
    struct image image = no_image();
    clear_result(root, count);
    rootball_status result = check_address(comm, source, tag, true);
    if (result == ROOTBALL_OK)
        result = receive_image(source, tag, comm, status == MPI_STATUS_IGNORE ? &ignored : status,
                               &image);
    if (result == ROOTBALL_OK && source != MPI_PROC_NULL)
        result =
            rootball_unpickle_(image.start, image.size, root, count, size, shape, text, file, line);
    else
        rbi_conclude(result, &origin);
    free_image(&image);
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

/* Gives every rank room for the origin's image, or fails on all. MPI may fail a collective call on
 * some ranks only, so each broadcast is followed by an agreement. */
static rootball_status announce(const struct rbi_mpi_group *group, int origin, struct image *image)
{
    uint64_t size = image->size;
    rootball_status status = RBI_MPI(MPI_Bcast, &size, 1, MPI_UINT64_T, origin, group->comm);
    return rbi_mpi_agree(group, status == ROOTBALL_OK ? make_room(image, size) : status);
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

    struct image image = no_image();
    bool sends = group.rank == origin;
    if (sends)
        status =
            rootball_pickle_(&image.start, &image.size, pointer_at(root),
                             count ? (ptrdiff_t)*count : 1, size, 0, shape, call.text, file, line);
    else
        clear_result(root, count);
    status = agree_and_conclude(&group, status, &call);
    if (status == ROOTBALL_OK)
        status = rbi_conclude(announce(&group, origin, &image), &call);
    if (status == ROOTBALL_OK) {
        status = rbi_conclude(
            RBI_MPI(MPI_Bcast, image.start, image.bytes.count, image.bytes.type, origin, comm),
            &call);
        if (status == ROOTBALL_OK && !sends)
            status = rootball_unpickle_(image.start, image.size, root, count, size, shape, text,
                                        file, line);
        status = agree_and_conclude(&group, status, &call);
    }
    free_image(&image);
    if (status != ROOTBALL_OK && !sends) {
        (void)rootball_free_unpickled(pointer_at(root));
        clear_result(root, count);
    }
    return status;
}
