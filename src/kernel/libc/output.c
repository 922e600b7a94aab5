/* Printing, and the ways in which a kernel stops. printf itself is in format.c. */
#include "kernel/libc/gpu.h"

#include <limits.h>
#include <string.h>

int puts(const char *text)
{
    gpu_print("%s\n", &text);
    size_t length = strlen(text);
    return length < INT_MAX ? (int)length + 1 : INT_MAX;
}

int putchar(int character)
{
    gpu_print("%c", &character);
    return (unsigned char)character;
}

_Noreturn void __assert_fail(const char *claim, const char *file, unsigned line,
                             const char *function)
{
    gpu_fail(claim, file, line, function, 1);
    __builtin_trap();
}

/* The driver prints a failed assertion to stderr, but loses what printf holds at a trap. */
void rootball_device_stop(const char *message)
{
    __assert_fail(message, "rootball", 0, "kernel");
}

_Noreturn void abort(void)
{
    rootball_device_stop("abort was called");
}

_Noreturn void exit(int status)
{
    (void)status;
    rootball_device_stop("exit was called");
}
