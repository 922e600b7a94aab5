/* Offload images, which list the declared variables of objects built without the wrapper too.
 *
 * Each C++ file that uses an inline variable or a template's lists it, and libgomp stops at the
 * second. Its list must keep the image's length, so there a repeat gets the address of a decoy. */
#include "runtime/declared.h"
#include "runtime/gomp/gomp.h"

#include <pthread.h>
#include <stdlib.h>

struct image_variable {
    const void *address;
    uintptr_t size; /* the top bit marks a link */
};

#define SIZE_MASK (UINTPTR_MAX >> 1)

struct host_table {
    const void *functions, *functions_end;
    const struct image_variable *variables, *variables_end;
};

struct image {
    struct image *next;
    int type;
    const struct host_table *given;
    struct host_table table; /* as libgomp has it */
    struct image_variable variables[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct image *images;

static bool is_listed(int type, const void *address)
{
    for (const struct image *image = images; image; image = image->next)
        for (const struct image_variable *each = image->table.variables;
             image->type == type && each < image->table.variables_end; each++)
            if (each->address == address)
                return true;
    return false;
}

static struct image *add_image(const struct host_table *given, int type)
{
    const size_t count = (size_t)(given->variables_end - given->variables);
    struct image *image = rbi_acc_resize(NULL, 1, sizeof *image + count * sizeof *image->variables);
    pthread_mutex_lock(&lock);
    *image = (struct image){images, type, given, *given};
    image->table.variables = image->table.variables_end = image->variables;
    images = image;
    for (size_t i = 0; i < count; i++, image->table.variables_end++) {
        image->variables[i] = given->variables[i];
        if (is_listed(type, given->variables[i].address))
            image->variables[i].address =
                rbi_acc_resize(NULL, (given->variables[i].size & SIZE_MASK) + 1, 1);
    }
    pthread_mutex_unlock(&lock);
    return image;
}

static struct image *take_image(const struct host_table *given, int type)
{
    pthread_mutex_lock(&lock);
    struct image **link = &images;
    while (*link && ((*link)->given != given || (*link)->type != type))
        link = &(*link)->next;
    struct image *image = *link;
    if (image)
        *link = image->next;
    pthread_mutex_unlock(&lock);
    return image;
}

RBI_EXPORT void GOMP_offload_register_ver(unsigned version, const void *table, int type,
                                          const void *code)
{
    const struct image *image = add_image(table, type);
    const struct host_table *given = table;
    rbi_gomp()->GOMP_offload_register_ver(version, &image->table, type, code);
    for (const struct image_variable *each = given->variables; each < given->variables_end; each++)
        rbi_acc_declare_for_libgomp(&(struct rootball_acc_global){
            .address = each->address,
            .size = each->size & SIZE_MASK,
            .flags = each->size > SIZE_MASK ? ROOTBALL_ACC_LINKED : ROOTBALL_ACC_DECLARED});
}

RBI_EXPORT void GOMP_offload_unregister_ver(unsigned version, const void *table, int type,
                                            const void *code)
{
    struct image *image = take_image(table, type);
    const struct host_table *given = table;
    rbi_gomp()->GOMP_offload_unregister_ver(version, image ? &image->table : table, type, code);
    for (size_t i = 0; given->variables + i < given->variables_end; i++) {
        if (image && image->variables[i].address != given->variables[i].address)
            free((void *)(uintptr_t)image->variables[i].address);
        rbi_acc_undeclare(given->variables[i].address);
    }
    free(image);
}
