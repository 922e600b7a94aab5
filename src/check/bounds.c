/* Clauses and declared lengths that are larger than their allocations, or that lie on the device.
 * Each would go on to read or write memory that is not the data's, so the program stops. */
#include "check/paths.h"
#include "check/places.h"
#include "check/report.h"
#include "check/verbs.h"
#include "device/devices.h"

struct clause {
    const struct rbi_request *request;
    struct rbi_acc_object object;
    struct rbi_extent bytes;
};

static _Thread_local struct clause too_long; /* a carried block, until the verb has ended */

/* Two slips are named, where the numbers show them. */
static void say_room(struct rbi_message *message, const struct clause *clause,
                     const struct rbi_path *path, size_t element)
{
    const struct rbi_extent *room = &clause->object.extent;
    const uintptr_t start = path->found ? path->block.start : clause->bytes.start;
    const size_t count = (size_t)path->count, first = (size_t)path->first;
    const size_t fits = (room->start + room->size - RBI_MAX(start, room->start)) / element;
    if (element > 1 && count == fits * element)
        rbi_say(message, "\n  a section counts elements, not bytes");
    else if (element > 1 && path->first > 0 && first + fits - count <= 1)
        rbi_say(message, "\n  a section is [first:count], not [first:last]");
    if (start < room->start)
        rbi_say(message, "\n  fix: start the section at 0");
    else
        rbi_say(message, "\n  fix: %s at most %zu%s, or allocate more",
                path->where ? "declare its length as" : "ask for", fits,
                element == 1 ? " bytes" : " elements");
}

static void word_too_large(struct rbi_message *message, const void *context)
{
    const struct clause *clause = context;
    const struct rbi_request *request = clause->request;
    const struct rbi_extent *room = &clause->object.extent;
    struct rbi_path path = {.first = request->first, .count = request->count};
    struct rbi_extent bytes = clause->bytes;
    if (bytes.start != (uintptr_t)request->host)
        rbi_find_path(&(struct rbi_query){bytes.start, bytes.start, .size = SIZE_MAX}, &path);
    if (path.found)
        bytes = path.block;
    const char *text = path.found ? path.pointer : request->origin.text;
    size_t element = path.count ? RBI_MAX(bytes.size / (size_t)path.count, 1) : 1;
    rbi_say(message, "%s: ", rbi_place_of_origin(&request->origin).text);
    if (element > 1 && !(request->scalar && !path.found))
        rbi_say(message, "%s[%td:%td] is %zu bytes", text, path.first, path.count, bytes.size);
    else
        rbi_say(message, "%zu bytes of %s are asked for", bytes.size, text);
    if (bytes.start < room->start)
        rbi_say(message, ", from %zu before the start of its allocation",
                room->start - bytes.start);
    else
        rbi_say(message, ", %zu more than its allocation has",
                bytes.start + bytes.size - room->start - room->size);
    rbi_say_allocation(message, room->start, "the block");
    if (element == 1 && room->size >= sizeof(void *) &&
        rbi_acc_locate(NULL, *(const uintptr_t *)room->start, &(struct rbi_acc_object){0}))
        rbi_say(message,
                "\n  it holds pointers: their rows are not part of it\n"
                "  fix: copy a table with its rows, as in copyin(%s[0:rows][0:columns])",
                text);
    else
        say_room(message, clause, &path, element);
}

static bool is_too_large(struct clause *clause)
{
    const struct rbi_request *request = clause->request;
    const struct rbi_extent *room = &clause->object.extent, *bytes = &clause->bytes;
    uintptr_t base = bytes->start - (uintptr_t)request->first * request->size;
    if (request->first < 0 && rbi_acc_locate(request->scope, base, &clause->object) &&
        room->start == base && clause->object.storage == RBI_ACC_HEAP)
        return true;
    if (request->first > 0 && rbi_acc_locate(request->scope, base, &clause->object) &&
        room->start == base && clause->object.storage == RBI_ACC_HEAP &&
        bytes->start == base + room->size)
        return true;
    return rbi_acc_locate(request->scope, bytes->start, &clause->object) &&
           clause->object.storage != RBI_ACC_LITERAL && bytes->start - room->start < room->size &&
           bytes->size > room->start + room->size - bytes->start;
}

void rbi_bounds_placed(const struct rbi_bytes *bytes)
{
    struct rbi_acc_object object;
    if (!too_long.bytes.size && rbi_acc_locate(NULL, bytes->host, &object) &&
        object.storage == RBI_ACC_HEAP && bytes->host - object.extent.start < object.extent.size &&
        bytes->host + bytes->size > object.extent.start + object.extent.size)
        too_long = (struct clause){.object = object, .bytes = {bytes->host, bytes->size}};
}

void rbi_bounds_after_verb(const struct rbi_request *request)
{
    if (!too_long.bytes.size)
        return;
    too_long.request = request;
    rbi_report_worded(word_too_large, &too_long);
    rbi_stop_program();
}

static void word_device_address(struct rbi_message *message, const void *context)
{
    const struct rbi_origin *origin = &((const struct clause *)context)->request->origin;
    rbi_say(message,
            "%s: %s is a device address, where a host address is due\n"
            "  fix: give kernels a device address with deviceptr(%s), and copy its data with "
            "acc_memcpy_to_device",
            rbi_place_of_origin(origin).text, origin->text, origin->text);
}

void rbi_bounds_before_verb(const struct rbi_request *request, enum rbi_verb verb,
                            struct rbi_extent bytes)
{
    if (request->flags & RBI_UNNAMED) /* the runtime chose these bytes */
        return;
    struct clause clause = {.request = request, .bytes = bytes};
    bool enters = verb == RBI_VERB_ENTER && !(request->flags & (RBI_PRESENT | RBI_IF_PRESENT));
    if (enters && (request->flags & RBI_COPY) && rbi_sim_contains(bytes.start, 1))
        rbi_report_worded(word_device_address, &clause);
    else if ((enters || verb > RBI_VERB_EXIT) && is_too_large(&clause))
        rbi_report_worded(word_too_large, &clause);
    else
        return;
    rbi_stop_program();
}
