/* Each executable and shared library adds its image as it loads. A launch site looks its kernel up
 * once, by name, and again only if that image has gone. */
#include "runtime/launch/images.h"
#include "runtime/launch/dependences.h"

#include "runtime/launch/gpu_modules.h"
#include "runtime/openacc/accelerator.h"
#include "runtime/units.h"

#include <dlfcn.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_loaded_image *images;

void rootball_acc_add_image(const struct rbi_image *image)
{
    rbi_acc_check_abi(image->abi);
    struct rbi_loaded_image *loaded =
        rbi_acc_resize(NULL, 1, sizeof *loaded + image->kernel_count * sizeof *loaded->kernels);
    loaded->image = image;
    loaded->modules = NULL;
    for (size_t i = 0; i < image->kernel_count; i++)
        loaded->kernels[i] = (struct rbi_loaded_kernel){loaded, i, false};
    pthread_mutex_lock(&lock);
    loaded->next = images;
    images = loaded;
    pthread_mutex_unlock(&lock);
    if (image->kernel_count)
        rbi_acc_note_link(image->kernels->code[RBI_MACHINE_SIM].schedule);
}

/* Queued kernels still need the code. */
void rootball_acc_remove_image(const struct rbi_image *image)
{
    rbi_accelerators_settle();
    rbi_forget_verdicts();
    pthread_mutex_lock(&lock);
    for (struct rbi_loaded_image *each = images; each; each = each->next) {
        if (each->image == image) {
            each->image = NULL;
            rbi_unload_gpu_modules(each);
        }
    }
    pthread_mutex_unlock(&lock);
}

static bool is_named(const struct rbi_kernel *kernel, const struct rootball_acc_kernel *site)
{
    return strcmp(kernel->key, site->key) == 0 && strcmp(kernel->instance ? kernel->instance : "",
                                                         site->instance ? site->instance : "") == 0;
}

static bool is_in_same_object(const void *one, const void *other)
{
    Dl_info a, b;
    return dladdr(one, &a) && dladdr(other, &b) && a.dli_fbase == b.dli_fbase;
}

/* Two libraries that link one object have its kernel twice, each with its own static variables. */
static struct rbi_loaded_kernel *search(const struct rootball_acc_kernel *site)
{
    struct rbi_loaded_kernel *found = NULL;
    pthread_mutex_lock(&lock);
    struct rbi_loaded_image *first = images;
    pthread_mutex_unlock(&lock);
    for (struct rbi_loaded_image *each = first; each; each = each->next) {
        const struct rbi_image *image = each->image;
        for (size_t i = 0; image && i < image->kernel_count; i++)
            if (is_named(&image->kernels[i], site) && (!found || is_in_same_object(image, site)))
                found = &each->kernels[i];
    }
    return found;
}

struct rbi_loaded_kernel *rbi_find_kernel(struct rootball_acc_kernel *site,
                                          enum rbi_machine machine, const struct rbi_origin *origin)
{
    static const char *const machines[] = {"a GPU", "sim", "the host"};
    struct rbi_loaded_kernel *found =
        (void *)(uintptr_t)__atomic_load_n(&site->found, __ATOMIC_ACQUIRE);
    if (!found || !found->owner->image) {
        found = search(site);
        __atomic_store_n(&site->found, found, __ATOMIC_RELEASE);
    }
    if (!found)
        rbi_acc_stop(
            rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                     "the program has no kernel for this construct\n"
                     "  fix: link with rootball-cc or rootball-c++, which make the kernels"),
            origin);
    if (!found->owner->image->kernels[found->index].code[machine].schedule)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "this construct is to run on %s, for which it was not linked\n"
                              "  fix: link the program and its libraries with the same --acc",
                              machines[machine]),
                     origin);
    return found;
}
