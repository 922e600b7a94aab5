/* printf. compiler/codegen/library.c packs a call's values, each at its own alignment, and the
 * driver formats them on the host. It prints nonsense, though, for part of what C allows: the
 * lengths hh, j, t and z, a precision of *, and %F. A format that has one of these is respelled
 * first. */
#include "kernel/libc/gpu.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_FORMAT = 512, MOST_VALUES = 32 };

struct respelling {
    const char *in;
    const char *values;
    size_t length, used;
    bool differs;
    char format[LONGEST_FORMAT];
    uint64_t packed[MOST_VALUES];
};

static void put(struct respelling *to, char character)
{
    if (to->length < LONGEST_FORMAT)
        to->format[to->length] = character;
    to->length++;
}

static void put_number(struct respelling *to, long number)
{
    long unit = 1, size = number < 0 ? -number : number;
    if (number < 0)
        put(to, '-');
    while (unit * 10 <= size)
        unit *= 10;
    for (; unit; unit /= 10)
        put(to, (char)('0' + size / unit % 10));
}

static void copy_any(struct respelling *to, const char *set)
{
    while (*to->in && strchr(set, *to->in))
        put(to, *to->in++);
}

static uint64_t take(struct respelling *from, size_t size)
{
    uint64_t value = 0;
    from->values += -(uintptr_t)from->values % size;
    memcpy(&value, from->values, size);
    from->values += size;
    return value;
}

static void give(struct respelling *to, uint64_t value, size_t size)
{
    to->used += -to->used % size;
    if (to->used < sizeof to->packed)
        memcpy((char *)to->packed + to->used, &value, size);
    to->used += size;
}

static void respell_width_and_precision(struct respelling *to)
{
    copy_any(to, "-+ #0123456789");
    if (*to->in == '*') {
        to->in++;
        to->differs = true;
        int width = (int)take(to, sizeof(int));
        if (width)
            put_number(to, width);
    }
    if (to->in[0] == '.' && to->in[1] == '*') {
        to->in += 2;
        to->differs = true;
        int precision = (int)take(to, sizeof(int));
        if (precision >= 0) {
            put(to, '.');
            put_number(to, precision);
        }
    }
    copy_any(to, ".0123456789");
}

static void respell_conversion(struct respelling *to)
{
    respell_width_and_precision(to);
    const char *length = to->in;
    size_t letters = strspn(length, "hljtz");
    char kind = length[letters];
    bool is_integer = kind && strchr("diouxX", kind);
    if (!is_integer && !(kind && strchr(letters ? "aAeEfFgG" : "aAeEfFgGcsp", kind)))
        rootball_device_stop(
            "printf in a kernel has no %n, %m, numbered values or wide characters");
    to->in += letters + 1;

    bool is_short = *length == 'h', is_byte = is_short && letters > 1;
    size_t size =
        kind == 'c' || (is_integer && (!letters || is_short)) ? sizeof(int) : sizeof(long);
    uint64_t value = take(to, size);
    if (is_byte)
        value = strchr("di", kind) ? (uint64_t)(int8_t)value : (uint8_t)value;
    give(to, value, size);
    if (is_integer && letters)
        put(to, is_short ? 'h' : 'l');
    put(to, (char)(kind == 'F' ? 'f' : kind));
    to->differs |= is_byte || kind == 'F' || (letters && strchr("jtz", *length));
}

__attribute__((noinline)) int rootball_printf(const char *format, const void *values)
{
    struct respelling to;
    to.in = format, to.values = values, to.length = to.used = 0, to.differs = false;
    while (*to.in) {
        put(&to, *to.in);
        if (*to.in++ != '%')
            continue;
        if (*to.in == '%')
            put(&to, *to.in++);
        else
            respell_conversion(&to);
    }
    put(&to, 0);
    if (to.differs && to.length > LONGEST_FORMAT)
        rootball_device_stop(
            "a format with *, hh, j, t, z or F is too long for printf in a kernel");
    return to.differs ? gpu_print(to.format, to.packed) : gpu_print(format, values);
}
