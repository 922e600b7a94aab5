/* Sanitizers, Valgrind, mappings and loaded objects. */
#include "base/host.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every sanitizer that tracks memory has this. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __sanitizer_get_ownership(const volatile void *pointer) __attribute__((weak));

enum { VALGRIND_IS_RUNNING = 0x1001, VALGRIND_MAKE_DEFINED = 0x4d430002 };

/* A client request: instructions that do nothing on a real processor. */
static uintptr_t ask_valgrind(uintptr_t request, uintptr_t first, uintptr_t second)
{
    uintptr_t answer = 0;
    volatile uintptr_t words[6] = {request, first, second};
#if defined __x86_64__
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
#else
    (void)words;
#endif
    return answer;
}

static bool under_valgrind;

__attribute__((constructor(101))) static void look_for_valgrind(void)
{
    under_valgrind = ask_valgrind(VALGRIND_IS_RUNNING, 0, 0);
}

bool rbi_host_is_valgrind(void)
{
    return under_valgrind;
}

bool rbi_host_is_checked(void)
{
    return __sanitizer_get_ownership || under_valgrind;
}

void rbi_host_define(const void *bytes, size_t size)
{
    if (under_valgrind)
        ask_valgrind(VALGRIND_MAKE_DEFINED, (uintptr_t)bytes, size);
}

bool rbi_host_is_mapped(uintptr_t start, size_t size)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), first = start & ~(page - 1);
    unsigned char resident;
    /* Valgrind takes msync for a read of every byte, so there only the last page is tried. */
    long failed = under_valgrind ? mincore((void *)((start + size - 1) & ~(page - 1)), 1, &resident)
                                 : syscall(SYS_msync, first, start + size - first, MS_ASYNC);
    return !failed || errno != ENOMEM;
}

static int read_version(struct dl_phdr_info *object, size_t size, void *version)
{
    (void)size;
    *(unsigned long long *)version = object->dlpi_adds + object->dlpi_subs + 1;
    return 1;
}

static int add_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct rbi_read_only *map = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        bool read_only = header->p_type == PT_GNU_RELRO ||
                         (header->p_type == PT_LOAD && !(header->p_flags & PF_W));
        struct rbi_extent part = {object->dlpi_addr + header->p_vaddr, header->p_memsz};
        if (read_only && !RBI_PUSH(map->parts, part))
            return 1;
    }
    return 0;
}

static int by_start(const void *left, const void *right)
{
    const struct rbi_extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

bool rbi_read_only_refresh(struct rbi_read_only *map)
{
    unsigned long long version = 0;
    dl_iterate_phdr(read_version, &version);
    if (version == map->version)
        return true;
    map->parts.count = 0;
    map->version = 0;
    if (dl_iterate_phdr(add_object, map))
        return false;
    qsort(map->parts.items, map->parts.count, sizeof *map->parts.items, by_start);
    map->version = version;
    return true;
}

bool rbi_read_only_overlaps(const struct rbi_read_only *map, uintptr_t start, size_t size)
{
    size_t low = 0;
    for (size_t high = map->parts.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->parts.items[middle].start + map->parts.items[middle].size <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->parts.count && map->parts.items[low].start < start + size;
}
