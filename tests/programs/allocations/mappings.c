// Memory from mmap, as it is cut, protected, grown and replaced.
#define _GNU_SOURCE
#include "span.h"
#include <sys/mman.h>
#include <unistd.h>

static char *map(void *at, long size, int protection, int flags)
{
    return mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

int main(void)
{
    const long page = getpagesize(), count = page / sizeof(long) - 1;
    const int both = PROT_READ | PROT_WRITE;

    char *cut = map(NULL, 5 * page, both, 0);
    try_span("anonymous", (long *)cut, 5 * count);
    munmap(cut + page, page);
    mprotect(cut + 3 * page, page, PROT_NONE);
    try_span("before a hole", (long *)cut, count + 1);
    try_span("between a hole and a guard page", (long *)(cut + 2 * page), count + 1);

    char *arena = map(NULL, 1L << 32, PROT_NONE, MAP_NORESERVE);
    mprotect(arena, page, both);
    try_span("the start of a reservation", (long *)arena, count);
    mprotect(arena + page, page, both);
    map(arena + 2 * page, page, both, MAP_FIXED);
    try_span("more of it", (long *)arena, 3 * count);

    char *grown = mremap(map(NULL, page, both, 0), page, 40 * page, MREMAP_MAYMOVE);
    try_span("grown", (long *)grown, 40 * count);

    const int file = fileno(tmpfile());
    if (ftruncate(file, page) != 0) return 1;
    char *shared = mmap(NULL, 8 * page, both, MAP_SHARED, file, 0);
    try_span("longer than its file", (long *)shared, count);
    if (ftruncate(file, 3 * page) != 0) return 1;
    try_span("whose file has grown", (long *)shared, 3 * count);
    try_text("read-only", mmap(NULL, page, PROT_READ, MAP_PRIVATE, file, 0), 100);
    return 0;
}
