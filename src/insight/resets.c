/* Sending the same bytes again is waste, unless a kernel has changed them on the device. Only the
 * device knows. So once a flat array has been sent twice alike, it is read back and compared
 * before each later update, and before it leaves. */
#include "insight/parts.h"

#include "base/hash.h"
#include "base/memory.h"

#include <pthread.h>

enum { MOST_ROOTS = 1 << 16 };

/* What is kept of a root: the digest of its last send, and the hash of its bytes or one of these.
 */
enum { DIGEST, STATE };
enum { NOT_REPEATED, CHANGED };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_map roots;

static size_t flat_size(const struct rbi_request *request)
{
    return (!request->shape || request->shape == rootball_plain) && request->count > 0
               ? (size_t)request->count * request->size
               : 0;
}

static uintptr_t hash_of(const void *bytes, size_t size)
{
    return rbi_hash(bytes, size) | 2; /* which is no state */
}

enum rbi_resend rbi_note_send(rootball_device *device, const struct rbi_request *request,
                              uint64_t digest)
{
    if (!digest || !flat_size(request))
        return digest ? RBI_MAY_RESET : RBI_RESETS_NOTHING;
    pthread_mutex_lock(&lock);
    if (roots.count >= MOST_ROOTS)
        RBI_RELEASE(roots);
    uintptr_t *root = rbi_map_put(&roots, (uintptr_t)device, (uintptr_t)request->host);
    const enum rbi_resend resend = !root                    ? RBI_MAY_RESET
                                   : root[STATE] == CHANGED ? RBI_RESETS
                                                            : RBI_RESETS_NOTHING;
    if (resend == RBI_RESETS_NOTHING) {
        root[STATE] =
            root[DIGEST] == digest ? hash_of(request->host, flat_size(request)) : NOT_REPEATED;
        root[DIGEST] = digest;
    }
    pthread_mutex_unlock(&lock);
    return resend;
}

static bool device_has(rootball_device *device, const struct rbi_request *request, uintptr_t hash)
{
    const size_t size = flat_size(request);
    uintptr_t address;
    if (!size || rbi_find(device, request->host, size, 0, &address) < RBI_CARRIED ||
        rbi_before_access(device))
        return false;
    void *bytes = rbi_alloc(size);
    const bool is_same =
        bytes &&
        !rbi_copy(device, RBI_TO_HOST, (struct rbi_piece){(uintptr_t)bytes, address, size}) &&
        hash_of(bytes, size) == hash;
    rbi_after_kernel(device);
    if (bytes)
        rbi_free(bytes, size);
    return is_same;
}

void rbi_look_for_change(rootball_device *device, const struct rbi_request *request)
{
    pthread_mutex_lock(&lock);
    const uintptr_t *root = rbi_map_get(&roots, (uintptr_t)device, (uintptr_t)request->host);
    const uintptr_t state = root ? root[STATE] : NOT_REPEATED;
    pthread_mutex_unlock(&lock);
    if (state <= CHANGED || device_has(device, request, state))
        return;
    pthread_mutex_lock(&lock);
    uintptr_t *changed = rbi_map_put(&roots, (uintptr_t)device, (uintptr_t)request->host);
    if (changed)
        changed[STATE] = CHANGED;
    pthread_mutex_unlock(&lock);
}
