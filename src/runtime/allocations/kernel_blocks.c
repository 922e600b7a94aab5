/* On sim, what a kernel allocates comes from the host's heap. It is the device's memory all the
 * same: the kernel may use it, and inference must not copy it. */
#include "base/hash.h"
#include "runtime/allocations/heap.h"

#include <pthread.h>

_Atomic bool rbi_has_kernel_blocks;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_map blocks; /* from a start to whether that block is live */

bool rbi_note_kernel_block(uintptr_t start, bool is_live)
{
    pthread_mutex_lock(&lock);
    uintptr_t *entry = start ? rbi_map_put(&blocks, start, 0) : NULL;
    if (entry)
        *entry = is_live;
    pthread_mutex_unlock(&lock);
    rbi_has_kernel_blocks = true;
    return entry;
}

bool rbi_is_kernel_block(uintptr_t start)
{
    pthread_mutex_lock(&lock);
    const uintptr_t *entry = start ? rbi_map_get(&blocks, start, 0) : NULL;
    const bool is_live = entry && *entry;
    pthread_mutex_unlock(&lock);
    return is_live;
}
