/* Without -pie the heap starts a few megabytes up, where ids and counts look like its addresses.
 * Inference could not tell which a union holds, or whether what follows an array of structs is more
 * of them. So the break is first moved to where no ordinary number lies, as it is with -pie. */
#include "runtime/allocations/heap.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* The low half is unlikely too, so that two ints side by side are not taken for an address. */
static const uintptr_t high_break = UINT64_C(0x1409e370000);

/* The system refuses more than it could back at once, so this goes by steps, and keeps none. */
void rbi_raise_heap(void)
{
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), least_step = 256 << 20;
    const int error = errno;
    uintptr_t step = high_break;
    for (uintptr_t low; (low = (uintptr_t)sbrk(0)) < high_break && step >= least_step;) {
        const uintptr_t first = (low + page - 1) & -page, high = RBI_MIN(low + step, high_break);
        if (brk((void *)high) != 0)
            step /= 2;
        else if (first < high)
            munmap((void *)first, high - first);
    }
    errno = error;
}
