/* The functions that build.h has the linker wrap, in the program's own objects only. */
#include "check/pairs.h"
#include "check/queues.h"
#include "check/report.h"
#include "check/verbs.h"
#include "device/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READS(start, size) rbi_check_range(RBI_CALLER, start, size, RBI_LOAD | RBI_BULK)
#define WRITES(start, size) rbi_check_range(RBI_CALLER, start, size, RBI_STORE | RBI_BULK)
#define READS_STRING(string, most) read_string(RBI_CALLER, string, most)

/* Returns the length. The first byte comes first, since a wild pointer must not be measured. */
static size_t read_string(const void *caller, const char *string, size_t most)
{
    if (most)
        rbi_check_range(caller, string, 1, RBI_LOAD | RBI_BULK);
    size_t length = most == SIZE_MAX ? strlen(string) : strnlen(string, most);
    if (length)
        rbi_check_range(caller, string + 1, length - (length == most), RBI_LOAD | RBI_BULK);
    return length;
}

/* ---- Bytes ---- */

RBI_SHARED void *__wrap_memmove(void *to, const void *from, size_t size)
{
    READS(from, size);
    WRITES(to, size);
    return memmove(to, from, size);
}

RBI_SHARED void *__wrap_memcpy(void *to, const void *from, size_t size)
    __attribute__((alias("__wrap_memmove")));

RBI_SHARED void *__wrap_mempcpy(void *to, const void *from, size_t size)
{
    READS(from, size);
    WRITES(to, size);
    return mempcpy(to, from, size);
}

RBI_SHARED void *__wrap_memset(void *to, int byte, size_t size)
{
    WRITES(to, size);
    return memset(to, byte, size);
}

RBI_SHARED void __wrap_bzero(void *to, size_t size)
{
    WRITES(to, size);
    memset(to, 0, size);
}

RBI_SHARED int __wrap_memcmp(const void *left, const void *right, size_t size)
{
    READS(left, size);
    READS(right, size);
    return memcmp(left, right, size);
}

RBI_SHARED void *__wrap_memchr(const void *start, int byte, size_t size)
{
    char *found = memchr(start, byte, size);
    READS(start, found ? (size_t)(found + 1 - (const char *)start) : size);
    return found;
}

RBI_SHARED void __wrap_qsort(void *items, size_t count, size_t size,
                             int (*compare)(const void *, const void *))
{
    READS(items, count * size);
    WRITES(items, count * size);
    qsort(items, count, size, compare);
}

/* ---- Strings ---- */

RBI_SHARED size_t __wrap_strlen(const char *string)
{
    return READS_STRING(string, SIZE_MAX);
}

RBI_SHARED size_t __wrap_strnlen(const char *string, size_t most)
{
    return READS_STRING(string, most);
}

/* Returns the end of the copy. */
static char *copy_string(const void *caller, char *to, const char *from, size_t most)
{
    size_t length = read_string(caller, from, most);
    rbi_check_range(caller, to, length + 1, RBI_STORE | RBI_BULK);
    memmove(to, from, length);
    to[length] = '\0';
    return to + length;
}

RBI_SHARED char *__wrap_stpcpy(char *to, const char *from)
{
    return copy_string(RBI_CALLER, to, from, SIZE_MAX);
}

RBI_SHARED char *__wrap_strcpy(char *to, const char *from)
{
    copy_string(RBI_CALLER, to, from, SIZE_MAX);
    return to;
}

RBI_SHARED char *__wrap_strcat(char *to, const char *from)
{
    copy_string(RBI_CALLER, to + READS_STRING(to, SIZE_MAX), from, SIZE_MAX);
    return to;
}

RBI_SHARED char *__wrap_strncat(char *to, const char *from, size_t most)
{
    copy_string(RBI_CALLER, to + READS_STRING(to, SIZE_MAX), from, most);
    return to;
}

RBI_SHARED char *__wrap_strncpy(char *to, const char *from, size_t size)
{
    READS_STRING(from, size);
    WRITES(to, size);
    return strncpy(to, from, size);
}

/* Only as far as the first difference is read. */
static int compare_strings(const void *caller, const char *left, const char *right, size_t most)
{
    for (size_t i = 0; i < most; i++) {
        rbi_check_range(caller, left + i, 1, RBI_LOAD | RBI_BULK);
        rbi_check_range(caller, right + i, 1, RBI_LOAD | RBI_BULK);
        if (left[i] != right[i] || !left[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    }
    return 0;
}

RBI_SHARED int __wrap_strcmp(const char *left, const char *right)
{
    return compare_strings(RBI_CALLER, left, right, SIZE_MAX);
}

RBI_SHARED int __wrap_strncmp(const char *left, const char *right, size_t most)
{
    return compare_strings(RBI_CALLER, left, right, most);
}

RBI_SHARED char *__wrap_strchr(const char *string, int character)
{
    READS_STRING(string, (size_t)(strchrnul(string, character) - string) + 1);
    return strchr(string, character);
}

RBI_SHARED char *__wrap_strrchr(const char *string, int character)
{
    READS_STRING(string, SIZE_MAX);
    return strrchr(string, character);
}

RBI_SHARED char *__wrap_strstr(const char *string, const char *wanted)
{
    size_t length = READS_STRING(wanted, SIZE_MAX);
    char *found = strstr(string, wanted);
    READS_STRING(string, found ? (size_t)(found - string) + length : SIZE_MAX);
    return found;
}

RBI_SHARED char *__wrap_strdup(const char *string)
{
    READS_STRING(string, SIZE_MAX);
    return strdup(string);
}

/* ---- Files ---- */

RBI_SHARED int __wrap_puts(const char *string)
{
    READS_STRING(string, SIZE_MAX);
    return puts(string);
}

RBI_SHARED int __wrap_fputs(const char *string, FILE *file)
{
    READS_STRING(string, SIZE_MAX);
    return fputs(string, file);
}

RBI_SHARED size_t __wrap_fwrite(const void *items, size_t size, size_t count, FILE *file)
{
    READS(items, size * count);
    return fwrite(items, size, count, file);
}

/* The shadow wants the old values, so all that may be written counts. What a short read leaves
 * unchanged is then not found stale, since its value is the same. */
RBI_SHARED size_t __wrap_fread(void *items, size_t size, size_t count, FILE *file)
{
    WRITES(items, size * count);
    return fread(items, size, count, file);
}

/* ---- OpenACC's copies, which go past the engine's table ---- */

void acc_memcpy_to_device(void *to, void *from, size_t size);
void acc_memcpy_from_device(void *to, void *from, size_t size);
void acc_memcpy_device_async(void *to, void *from, size_t size, int queue);

/* An address that is not the device's at all is the runtime's to refuse. */
static void check_device_side(const void *caller, const void *start, size_t size, unsigned flags)
{
    uintptr_t address = (uintptr_t)start;
    size_t good = rbi_first_unlike(address, size, RBI_LIVE, RBI_LIVE);
    if (good == size || !rbi_sim_contains(address, size))
        return;
    bool released = !good && (rbi_state_of(address) & RBI_GONE);
    rbi_report(&(struct rbi_fault){
        .kind = released ? RBI_FAULT_RELEASED : RBI_FAULT_OUTSIDE,
        .access = {caller, address + good, size - good, flags | RBI_BULK, NULL}});
}

RBI_SHARED void __wrap_acc_memcpy_to_device(void *to, void *from, size_t size)
{
    READS(from, size);
    check_device_side(RBI_CALLER, to, size, RBI_STORE);
    acc_memcpy_to_device(to, from, size);
    rbi_pairs_filled((uintptr_t)to, size);
}

const char rbi_memcpy_reader[] = "acc_memcpy";

/* The wait belongs before host_data, if that gave the address. */
static void note_memcpy(const void *caller, uintptr_t address, size_t size)
{
    struct rbi_origin origin = {0};
    if (!rbi_has_queued_work() || !rbi_sim_contains(address, size))
        return;
    if (!rbi_find_translation(address, &origin) || !origin.file)
        rbi_place_call(caller, &origin);
    origin.text = rbi_memcpy_reader;
    rbi_note_fetch(address, size, &origin);
}

RBI_SHARED void __wrap_acc_memcpy_from_device(void *to, void *from, size_t size)
{
    note_memcpy(RBI_CALLER, (uintptr_t)from, size);
    check_device_side(RBI_CALLER, from, size, RBI_LOAD);
    WRITES(to, size);
    acc_memcpy_from_device(to, from, size);
    uint32_t record = rbi_paired_record((uintptr_t)from);
    if (record && (uintptr_t)to + rbi_record(record)->delta == (uintptr_t)from)
        rbi_pairs_received((uintptr_t)to, (uintptr_t)from, size, (struct rbi_origin){0});
}

/* The runtime waits for the queue and copies at once, so no sim queue reports this. */
static void copy_within_device(const void *caller, void *to, void *from, size_t size, int queue)
{
    check_device_side(caller, from, size, RBI_LOAD);
    check_device_side(caller, to, size, RBI_STORE);
    acc_memcpy_device_async(to, from, size, queue);
    rbi_pairs_filled((uintptr_t)to, size);
}

RBI_SHARED void __wrap_acc_memcpy_device(void *to, void *from, size_t size)
{
    copy_within_device(RBI_CALLER, to, from, size, RBI_NO_QUEUE);
}

RBI_SHARED void __wrap_acc_memcpy_device_async(void *to, void *from, size_t size, int queue)
{
    copy_within_device(RBI_CALLER, to, from, size, queue);
}

/* ---- Ends that run no exit handlers. A wrong result often leads to one. ---- */

RBI_SHARED _Noreturn void __wrap_abort(void)
{
    rbi_settle_queues();
    rbi_conclude_check();
    abort();
}

_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);

RBI_SHARED _Noreturn void __wrap___assert_fail(const char *condition, const char *file,
                                               unsigned line, const char *function)
{
    rbi_settle_queues();
    rbi_conclude_check();
    __assert_fail(condition, file, line, function);
}

RBI_SHARED _Noreturn void __wrap__exit(int status)
{
    _exit(rbi_conclude_check() && !status ? EXIT_FAILURE : status);
}

RBI_SHARED _Noreturn void __wrap__Exit(int status) __attribute__((alias("__wrap__exit")));
