/* Sanitizers, Valgrind and mappings. */
#include "base/host.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every sanitizer that tracks memory has this. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __sanitizer_get_ownership(const volatile void *pointer) __attribute__((weak));

/* ThreadSanitizer's. */
extern void AnnotateIgnoreReadsBegin(const char *file, int line) __attribute__((weak));
extern void AnnotateIgnoreReadsEnd(const char *file, int line) __attribute__((weak));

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

void rbi_host_excuse_reads(bool begins)
{
    if (AnnotateIgnoreReadsBegin)
        (begins ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd)(__FILE__, __LINE__);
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
