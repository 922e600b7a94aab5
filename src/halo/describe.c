/* Adding arrays and lists to a plan. The first failure is kept for the commit, which under MPI is
 * where the other ranks learn of it. */
#include "halo/plan.h"

#include <stdlib.h>
#include <string.h>

rootball_status rbi_halo_check_side(rootball_halo_side side)
{
    if (side == ROOTBALL_HALO_SEND || side == ROOTBALL_HALO_RECEIVE)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                    "%d is neither ROOTBALL_HALO_SEND nor ROOTBALL_HALO_RECEIVE", (int)side);
}

size_t rbi_halo_number_size(rootball_halo_type type)
{
    if (type == ROOTBALL_HALO_INT32 || type == ROOTBALL_HALO_FLOAT)
        return sizeof(uint32_t);
    return type == ROOTBALL_HALO_BYTES ? 0 : sizeof(uint64_t);
}

static rootball_status no_memory(void)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory for the halo plan");
}

/* Room for one more item. The capacity is implied: the count, rounded up to a power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? count * 2 : 1, size);
}

static rootball_status check_open(const rootball_halo *halo)
{
    if (!halo)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo plan is null");
    if (halo->committed)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "the halo plan is committed, and cannot change\n  fix: make another plan");
    return ROOTBALL_OK;
}

static rootball_status conclude(rootball_halo *halo, rootball_status status,
                                const struct rbi_origin *origin)
{
    rbi_conclude(status, origin);
    if (status != ROOTBALL_OK && halo && !halo->committed && halo->refusal == ROOTBALL_OK) {
        halo->refusal = status;
        halo->refusal_text = strdup(rbi_cause());
    }
    return status;
}

/* ---- Arrays ---- */

static rootball_status check_array(const struct rbi_halo_array *array)
{
    const char *name = array->origin.text;
    if ((unsigned)array->type > ROOTBALL_HALO_DOUBLE)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "%s: %d is no rootball_halo_type", name,
                        (int)array->type);
    if (array->size == 0 || array->size > UINT32_MAX)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "%s has elements of %zu bytes; a halo takes from 1 byte to under 4 GB",
                        name, array->size);
    size_t number = rbi_halo_number_size(array->type);
    if (number && array->size % number != 0)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "%s has elements of %zu bytes, which are not whole numbers of %zu\n"
                        "  fix: correct the size or the type, or use ROOTBALL_HALO_BYTES",
                        name, array->size, number);
    if (array->count > (size_t)1 << RBI_HALO_INDEX_BITS || array->count > PTRDIFF_MAX / array->size)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "%s has %td elements; a halo takes from 0 to 2^%d",
                        name, (ptrdiff_t)array->count, RBI_HALO_INDEX_BITS);
    if (!array->address && (array->count > 0 || array->naming == ROOTBALL_HALO_BY_POINTER_))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "%s is null", name);
    return ROOTBALL_OK;
}

static rootball_status append_array(rootball_halo *halo, const struct rbi_halo_array *array)
{
    if (halo->array_count == RBI_HALO_MOST_ARRAYS)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "a halo plan takes at most %d arrays",
                        RBI_HALO_MOST_ARRAYS);
    struct rbi_halo_array *arrays = with_room(halo->arrays, halo->array_count, sizeof *arrays);
    if (!arrays)
        return no_memory();
    halo->arrays = arrays;
    arrays[halo->array_count++] = *array;
    return ROOTBALL_OK;
}

rootball_status rootball_halo_add_array_(rootball_halo *halo, int group, int naming,
                                         const void *address, ptrdiff_t count, size_t size,
                                         rootball_halo_type type, rootball_halo_type declared,
                                         const char *text, const char *file, int line)
{
    bool is_address_of = naming == ROOTBALL_HALO_BY_POINTER_ && text[0] == '&';
    struct rbi_halo_array array = {.group = group,
                                   .naming = naming,
                                   .address = address,
                                   .count = (size_t)count,
                                   .size = size,
                                   .type = type,
                                   .origin = {text + is_address_of, file, line}};
    rootball_status status = check_open(halo);
    if (status == ROOTBALL_OK)
        status = check_array(&array);
    if (status == ROOTBALL_OK && type != ROOTBALL_HALO_BYTES && declared != ROOTBALL_HALO_BYTES &&
        type != declared)
        status = rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                          "%s is declared with another type of number than the one given\n  fix: "
                          "pass its own type, or cast it to void * if that is meant",
                          array.origin.text);
    if (status == ROOTBALL_OK)
        status = append_array(halo, &array);
    return conclude(halo, status, &array.origin);
}

/* ---- Lists ---- */

static rootball_status check_list(const rootball_halo *halo, const struct rbi_halo_list *list)
{
    rootball_status status = check_open(halo);
    if (status != ROOTBALL_OK)
        return status;
    if (list->neighbour < 0)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "the neighbour is %d\n  fix: add no list where there is no neighbour",
                        list->neighbour);
    if (list->count > UINT32_MAX)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "%s has %td indices; a halo takes from 0 to 2^32 - 1", list->origin.text,
                        (ptrdiff_t)list->count);
    return rbi_halo_check_side(list->side);
}

static rootball_status copy_indices(struct rbi_halo_list *list, const void *indices, size_t size)
{
    if (size != sizeof(int32_t) && size != sizeof(int64_t))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "%s holds integers of %zu bytes; indices have 4 or 8", list->origin.text,
                        size);
    if (list->count == 0)
        return ROOTBALL_OK;
    if (!indices)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "%s is null", list->origin.text);
    list->indices = calloc(list->count, sizeof *list->indices);
    if (!list->indices)
        return no_memory();
    if (size == sizeof(int64_t))
        memcpy(list->indices, indices, list->count * size);
    else
        for (size_t i = 0; i < list->count; i++)
            list->indices[i] = ((const int32_t *)indices)[i];
    return ROOTBALL_OK;
}

static rootball_status append_list(rootball_halo *halo, struct rbi_halo_list *list)
{
    struct rbi_halo_list *lists = with_room(halo->lists, halo->list_count, sizeof *lists);
    if (!lists) {
        free(list->indices);
        return no_memory();
    }
    halo->lists = lists;
    list->order = halo->list_count;
    lists[halo->list_count++] = *list;
    return ROOTBALL_OK;
}

rootball_status rootball_halo_add_indices_(rootball_halo *halo, int group, rootball_halo_side side,
                                           int neighbour, const void *indices, ptrdiff_t count,
                                           size_t size, const char *text, const char *file,
                                           int line)
{
    struct rbi_halo_list list = {.group = group,
                                 .neighbour = neighbour,
                                 .side = side,
                                 .count = (size_t)count,
                                 .origin = {text, file, line}};
    rootball_status status = check_list(halo, &list);
    if (status == ROOTBALL_OK)
        status = copy_indices(&list, indices, size);
    if (status == ROOTBALL_OK)
        status = append_list(halo, &list);
    return conclude(halo, status, &list.origin);
}

rootball_status rootball_halo_add_range_(rootball_halo *halo, int group, rootball_halo_side side,
                                         int neighbour, ptrdiff_t first, ptrdiff_t count,
                                         const char *file, int line)
{
    struct rbi_halo_list list = {.group = group,
                                 .neighbour = neighbour,
                                 .side = side,
                                 .first = first,
                                 .count = (size_t)count,
                                 .origin = {"the range", file, line}};
    rootball_status status = check_list(halo, &list);
    if (status == ROOTBALL_OK)
        status = append_list(halo, &list);
    return conclude(halo, status, &list.origin);
}

void rbi_halo_free_lists(rootball_halo *halo)
{
    for (size_t i = 0; i < halo->list_count; i++)
        free(halo->lists[i].indices);
    free(halo->lists);
    halo->lists = NULL;
    halo->list_count = 0;
}
