/* `declare` variables, with memory of their own on each device.
 *
 * GCC lists them in a section of each object, for offload images. There is no image for this
 * device, so the plugin registers the list with libgomp as one, and answers with sim memory.
 *
 * A kernel is host code, and reaches such a variable by name at its host address. So the device's
 * contents stand there while it runs, and its arguments that point to the device's copy point there
 * too. Afterwards only the bytes that changed go to the device's copy, which keeps what the kernel
 * wrote to that through a pointer in device memory. */
#include "plugin/declared.h"

#include "base/loaded.h"
#include "device/devices.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* An entry of GCC's list. */
struct listed {
    uintptr_t host, size;
};
static const uintptr_t link_bit = ~(UINTPTR_MAX >> 1); /* in the size */

struct declared {
    uintptr_t host;
    size_t size;
    bool link; /* it has a device copy only while a clause maps it */
};

struct variable {
    struct declared declared;
    bool writable;
    unsigned char *initial; /* NULL for zeros */
    uintptr_t *copies;      /* for each device; with `link`, where libgomp stores the address */

    /* While a kernel runs. */
    unsigned char *on_device, *host_contents, *device_contents;
    size_t swapped;
};

struct image {
    const struct listed *table[4]; /* libgomp's: start and end of functions, then of variables */
    struct image *next;
    size_t count;
    struct variable variables[];
};

static struct image *_Atomic images;
static pthread_mutex_t swap_lock = PTHREAD_MUTEX_INITIALIZER;

static struct variable *variable_at(uintptr_t host, size_t size)
{
    for (struct image *image = images; image; image = image->next)
        for (struct variable *v = image->variables; v < image->variables + image->count; v++)
            if (host < v->declared.host + v->declared.size && v->declared.host < host + size)
                return v;
    return NULL;
}

static void describe(struct variable *variable, struct listed listed)
{
    const unsigned char *host = (const unsigned char *)listed.host;
    size_t size = listed.size & ~link_bit;
    const struct rbi_segment segment = rbi_segment_at(listed.host);
    variable->declared = (struct declared){listed.host, size, (listed.size & link_bit) != 0};
    variable->writable = segment.extent.size && !segment.read_only;
    variable->copies = rbi_sim_calloc((size_t)rbi_sim_count() * sizeof *variable->copies);
    if (!variable->declared.link && size && (host[0] || memcmp(host, host + 1, size - 1) != 0))
        variable->initial = memcpy(rbi_sim_calloc(size), host, size);
}

/* Several objects can list one variable, and libgomp must hear of it once. */
static bool is_new(struct listed listed, const struct listed *accepted, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (accepted[i].host == listed.host)
            return false;
    return listed.host && (listed.size & ~link_bit) && !variable_at(listed.host, 1);
}

static bool scan_object(const struct dl_phdr_info *object, void *context)
{
    uintptr_t start;
    size_t size;
    if (!rbi_find_section(object, ".gnu.offload_vars", &start, &size))
        return false;
    const struct listed *list = (const struct listed *)start;
    struct listed *accepted = rbi_sim_calloc(size);
    size_t count = 0;
    for (size_t i = 0; i < size / sizeof *list; i++)
        if (is_new(list[i], accepted, count))
            accepted[count++] = list[i];
    if (count == 0) {
        free(accepted);
        return false;
    }
    struct image *image = rbi_sim_calloc(sizeof *image + count * sizeof *image->variables);
    image->table[2] = accepted;
    image->table[3] = accepted + count;
    image->count = count;
    *(struct image **)context = image;
    return true;
}

void rbi_plugin_rescan(void)
{
    enum { IMAGE_VERSION = 1 << 16 }; /* GCC 12's format, which later libgomps still read */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    /* By the name that a real image would call, since a wrapped program's runtime listens there. */
    static const char name[] = "GOMP_offload_register_ver";
    void (*register_image)(unsigned, const void *, int, const void *);
    if (!(*(void **)&register_image = dlsym(RTLD_DEFAULT, name)))
        *(void **)&register_image = rbi_openacc_symbol(name);

    pthread_mutex_lock(&lock);
    for (struct image *image; register_image && rbi_each_object(scan_object, &image);) {
        for (size_t i = 0; i < image->count; i++)
            describe(&image->variables[i], image->table[2][i]);
        image->next = images;
        images = image;
        register_image(IMAGE_VERSION, image->table, RBI_GOMP_SIM, image);
    }
    pthread_mutex_unlock(&lock);
}

static struct image *own_image(const void *image)
{
    struct image *own = images;
    while (own && own != image)
        own = own->next;
    if (!own)
        rbi_sim_stop("this program has code for an AMD GPU, whose place the sim device takes\n"
                     "  fix: build it with -foffload=disable");
    return own;
}

int rbi_declared_load(int device, const void *image, struct rbi_address_pair **table)
{
    struct image *own = own_image(image);
    *table = rbi_sim_calloc(own->count * sizeof **table);
    for (size_t i = 0; i < own->count; i++) {
        struct variable *variable = &own->variables[i];
        size_t size = variable->declared.link ? sizeof(uintptr_t) : variable->declared.size;
        uintptr_t copy;
        if (rbi_sim_allocate(device, size, &copy) != ROOTBALL_OK)
            rbi_sim_stop("for a variable in a declare directive: %s", rbi_cause());
        if (variable->initial)
            memcpy((void *)copy, variable->initial, size);
        else
            memset((void *)copy, 0, size);
        (*table)[i] = (struct rbi_address_pair){copy, copy + size};
        pthread_mutex_lock(&swap_lock);
        variable->copies[device] = copy;
        pthread_mutex_unlock(&swap_lock);
    }
    return (int)own->count;
}

void rbi_declared_unload(int device, const void *image)
{
    struct image *own = own_image(image);
    pthread_mutex_lock(&swap_lock);
    for (size_t i = 0; i < own->count; i++) {
        rbi_sim_release(own->variables[i].copies[device]);
        own->variables[i].copies[device] = 0;
    }
    pthread_mutex_unlock(&swap_lock);
}

void rbi_declared_unlink(const struct rbi_sim_block *block)
{
    if (!images)
        return;
    pthread_mutex_lock(&swap_lock);
    for (struct image *image = images; image; image = image->next)
        for (struct variable *v = image->variables; v < image->variables + image->count; v++) {
            uintptr_t *link = v->declared.link ? (uintptr_t *)v->copies[block->number] : NULL;
            if (link && *link - block->start < block->size)
                *link = 0;
        }
    pthread_mutex_unlock(&swap_lock);
}

/* Sets where the device's contents are, and returns how many bytes of them there are. */
static size_t locate(struct variable *variable, int device)
{
    uintptr_t copy = variable->copies[device];
    if (copy && variable->declared.link)
        copy = *(const uintptr_t *)copy;
    struct rbi_sim_block block;
    if (!variable->writable || !rbi_sim_find(copy, &block))
        return 0;
    variable->on_device = (unsigned char *)copy;
    size_t room = block.start + block.size - copy;
    return room < variable->declared.size ? room : variable->declared.size;
}

static void swap_in(struct variable *variable, int device, void **arguments, size_t count)
{
    void *host = (void *)variable->declared.host;
    size_t size = variable->swapped = locate(variable, device);
    if (size == 0)
        return;
    if (!variable->host_contents) {
        variable->host_contents = rbi_sim_calloc(variable->declared.size);
        variable->device_contents = rbi_sim_calloc(variable->declared.size);
    }
    memcpy(variable->host_contents, host, size);
    memcpy(variable->device_contents, variable->on_device, size);
    memcpy(host, variable->on_device, size);
    /* libgomp leaves a link's address behind when it unmaps, so that memory may be another's. */
    for (size_t i = 0; i < count && !variable->declared.link; i++) {
        uintptr_t offset = (uintptr_t)arguments[i] - (uintptr_t)variable->on_device;
        if (offset < size)
            arguments[i] = (char *)host + offset;
    }
}

static void swap_out(struct variable *variable)
{
    unsigned char *host = (unsigned char *)variable->declared.host;
    size_t size = variable->swapped;
    if (size == 0)
        return;
    if (memcmp(host, variable->device_contents, size) != 0)
        for (size_t i = 0; i < size; i++)
            if (host[i] != variable->device_contents[i])
                variable->on_device[i] = host[i];
    memcpy(host, variable->host_contents, size);
    variable->swapped = 0;
}

bool rbi_declared_swap_in(int device, void **arguments, size_t count)
{
    if (!images)
        return false;
    pthread_mutex_lock(&swap_lock);
    for (struct image *image = images; image; image = image->next)
        for (size_t i = 0; i < image->count; i++)
            swap_in(&image->variables[i], device, arguments, count);
    return true;
}

void rbi_declared_swap_out(void)
{
    for (struct image *image = images; image; image = image->next)
        for (size_t i = 0; i < image->count; i++)
            swap_out(&image->variables[i]);
    pthread_mutex_unlock(&swap_lock);
}

void rbi_declared_copy(const struct rbi_work *work)
{
    const struct rbi_piece piece = work->piece;
    bool shared = variable_at(piece.to, piece.size) || variable_at(piece.from, piece.size);
    if (shared)
        pthread_mutex_lock(&swap_lock);
    memmove((void *)piece.to, (const void *)piece.from, piece.size);
    if (shared)
        pthread_mutex_unlock(&swap_lock);
}
