/* What rootball-cc --check adds to a build.
 *
 * GCC's thread instrumentation is used, with this library in place of its runtime. Unlike the
 * address one it reports every load and every store: both halves of `a[i] += 1`, and locals and
 * globals at constant indices. The passes that are switched off would load members that the source
 * only copies or never reads, or move a load to another line. */
#ifndef ROOTBALL_CHECK_BUILD_H
#define ROOTBALL_CHECK_BUILD_H

/* clang-format off */

/* The C library's functions that touch the program's memory unseen. Not read and write: C
 * programs may have functions of their own by those names. */
#define RBI_CHECK_LIBC(X)                                                                          \
    X(memcpy) X(memmove) X(mempcpy) X(memset) X(memcmp) X(memchr) X(bzero) X(strlen) X(strnlen)    \
    X(strcpy) X(stpcpy) X(strncpy) X(strcat) X(strncat) X(strcmp) X(strncmp) X(strchr) X(strrchr)  \
    X(strstr) X(strdup) X(puts) X(fputs) X(fwrite) X(fread) X(qsort)
#define RBI_CHECK_OTHERS(X)                                                                        \
    X(acc_memcpy_to_device) X(acc_memcpy_from_device) X(acc_memcpy_device)                         \
    X(acc_memcpy_device_async) X(abort) X(__assert_fail) X(_exit) X(_Exit)                        \
    X(MPI_Send) X(MPI_Ssend) X(MPI_Isend) X(MPI_Issend) X(MPI_Sendrecv)

/* clang-format on */

#define RBI_CHECK_NO_BUILTIN(name) " -fno-builtin-" #name
#define RBI_CHECK_WRAP(name) " --wrap=" #name

/* For the compiler proper, after the user's own options. */
#define RBI_CHECK_COMPILE_FLAGS                                                                    \
    "-g -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -Wno-tsan -fno-plt -fno-lto "  \
    "-fno-tree-sra -fno-ipa-sra -fno-hoist-adjacent-loads -fno-code-hoisting "                     \
    "-fno-tree-tail-merge -fno-crossjumping -fno-ipa-icf -fno-optimize-sibling-calls "             \
    "-U__SANITIZE_THREAD__ -U_FORTIFY_SOURCE" RBI_CHECK_LIBC(RBI_CHECK_NO_BUILTIN)

/* For the linker. */
#define RBI_CHECK_LINK_FLAGS                                                                       \
    "-lrootball-access -lrootball-check" RBI_CHECK_LIBC(RBI_CHECK_WRAP)                            \
        RBI_CHECK_OTHERS(RBI_CHECK_WRAP)

#endif
