/* MPI's sends read device memory at once, from no queue, so a kernel that fills their buffer must
 * have been waited for. build.h has the linker send them here. No MPI header is needed: every
 * argument is an integer or a pointer, whichever MPI it is, and is passed on as it came. */
#include "check/pairs.h"
#include "check/queues.h"
#include "check/verbs.h"
#include "device/devices.h"
#include "runtime/openacc/include/openacc.h"

#include <dlfcn.h>

typedef uintptr_t word;

const char rbi_mpi_reader[] = "MPI";

static void *from_mpi(const char *name)
{
    return dlsym(RTLD_DEFAULT, name);
}

/* 0 for a type with gaps, whose bytes are not all read. */
static size_t size_of(word type)
{
    int size = 0;
    intptr_t lower = 0, extent = 0;
    ((int (*)(word, int *))from_mpi("MPI_Type_size"))(type, &size);
    ((int (*)(word, intptr_t *, intptr_t *))from_mpi("MPI_Type_get_extent"))(type, &lower, &extent);
    return !lower && extent == size ? (size_t)size : 0;
}

/* If nothing has written the buffer yet, the queued work runs now, so that the report comes before
 * those that garbage would lead to. */
static void note_send(uintptr_t buffer, int count, word type)
{
    struct rbi_origin given;
    if (!rbi_has_queued_work() || count <= 0 || !rbi_sim_contains(buffer, 1) ||
        !rbi_find_translation(buffer, &given))
        return;
    const size_t size = rbi_first_unlike(buffer, (size_t)count * size_of(type), RBI_LIVE, RBI_LIVE);
    rbi_note_fetch(buffer, size, &(struct rbi_origin){rbi_mpi_reader, given.file, given.line});
    if (size && (rbi_state_of(buffer) & RBI_UNSET) && *(const uint8_t *)buffer == RBI_SIM_POISON)
        acc_wait_all();
}

#define PARAMETERS_6 word buffer, word count, word type, word a, word b, word c
#define ARGUMENTS_6 buffer, count, type, a, b, c
#define PARAMETERS_7 PARAMETERS_6, word d
#define ARGUMENTS_7 ARGUMENTS_6, d
#define PARAMETERS_12 PARAMETERS_7, word e, word f, word g, word h, word i
#define ARGUMENTS_12 ARGUMENTS_7, e, f, g, h, i

#define DEFINE_SEND(name, arity)                                                                   \
    RBI_SHARED int __wrap_MPI_##name(PARAMETERS_##arity)                                           \
    {                                                                                              \
        note_send(buffer, (int)count, type);                                                       \
        return ((int (*)(PARAMETERS_##arity))from_mpi("MPI_" #name))(ARGUMENTS_##arity);           \
    }

DEFINE_SEND(Send, 6)
DEFINE_SEND(Ssend, 6)
DEFINE_SEND(Isend, 7)
DEFINE_SEND(Issend, 7)
DEFINE_SEND(Sendrecv, 12)
