/* Compiles PTX to machine code at the link, so that a first run need not wait for the driver to do
 * it. That takes NVIDIA's ptxas, or else a GPU with its driver. Whatever fails here is left to the
 * first run, in silence. */
#include "compiler/codegen/codegen.h"
#include "compiler/driver/process.h"

#include <dlfcn.h>
#include <string.h>

typedef LIST(unsigned) gpu_list; /* 90 for sm_90 */

/* ---- The GPUs of this machine ---- */

/* From cuda.h. */
enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76, INPUT_PTX = 1, OPTION_LINE_INFO = 13 };

struct driver {
    int (*init)(unsigned flags);
    int (*get_device)(int *device, int ordinal);
    int (*get_attribute)(int *value, int attribute, int device);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*start_link)(unsigned count, int *options, void **values, void **link);
    int (*add_to_link)(void *link, int type, void *data, size_t size, const char *name,
                       unsigned count, int *options, void **values);
    int (*end_link)(void *link, void **cubin, size_t *size);
};

static bool open_driver(struct driver *driver)
{
    static const char *const names[] = {
        "cuInit",          "cuDeviceGet",     "cuDeviceGetAttribute", "cuDevicePrimaryCtxRetain",
        "cuCtxSetCurrent", "cuLinkCreate_v2", "cuLinkAddData_v2",     "cuLinkComplete"};
    void *library = dlopen("libcuda.so.1", RTLD_LAZY), *calls[COUNT_OF(names)];
    for (size_t at = 0; at < COUNT_OF(names); at++)
        if (!library || !(calls[at] = dlsym(library, names[at])))
            return false;
    memcpy(driver, (const void *)calls, sizeof calls);
    return driver->init(0) == 0;
}

static void add_gpu(gpu_list *gpus, unsigned gpu)
{
    EACH (each, *gpus)
        if (*each == gpu)
            return;
    APPEND(*gpus, gpu);
}

static void add_own_gpus(const struct driver *driver, gpu_list *gpus)
{
    int device, major, minor;
    for (int ordinal = 0; driver->get_device(&device, ordinal) == 0; ordinal++)
        if (driver->get_attribute(&major, ATTRIBUTE_MAJOR, device) == 0 &&
            driver->get_attribute(&minor, ATTRIBUTE_MINOR, device) == 0)
            add_gpu(gpus, (unsigned)(10 * major + minor));
}

/* For the first GPU. */
static void ask_driver(const struct driver *driver, struct gpu_code *code)
{
    int device, option = OPTION_LINE_INFO;
    void *context, *link, *cubin, *is_on = (void *)1;
    size_t size;
    if (driver->get_device(&device, 0) == 0 && driver->retain_context(&context, device) == 0 &&
        driver->set_context(context) == 0 && driver->start_link(1, &option, &is_on, &link) == 0 &&
        driver->add_to_link(link, INPUT_PTX, code->ptx.data, code->ptx.length + 1, "kernels", 0,
                            NULL, NULL) == 0 &&
        driver->end_link(link, &cubin, &size) == 0)
        APPEND(code->cubins, (struct text){cubin, size, size});
}

/* ---- ptxas ---- */

struct assembly {
    struct gpu_code *code;
    const char *output;
    pid_t process;
};

static struct assembly start_ptxas(const char *ptxas, struct gpu_code *code, unsigned gpu)
{
    const char *input = temporary_file(".ptx"), *output = temporary_file(".cubin");
    must_write(input, &code->ptx);
    string_list command = {0};
    APPEND(command, ptxas);
    APPEND(command, format("-arch=sm_%u", gpu));
    if (strstr(code->ptx.data, "\t.loc\t"))
        APPEND(command, "-lineinfo");
    APPEND(command, input);
    APPEND(command, "-o");
    APPEND(command, output);
    return (struct assembly){code, output, start_command(&command, NULL, "/dev/null")};
}

/* Each ptxas knows only some GPUs. */
static void ask_ptxas(const char *ptxas, struct gpu_code *codes, size_t count, const gpu_list *gpus)
{
    LIST(struct assembly) assemblies = {0};
    for (struct gpu_code *code = codes; code < codes + count; code++)
        EACH (gpu, *gpus)
            APPEND(assemblies, start_ptxas(ptxas, code, *gpu));
    EACH (each, assemblies)
        if (wait_for(each->process, "ptxas") == 0)
            APPEND(each->code->cubins, must_read(each->output));
}

void make_cubins(const struct options *options, struct gpu_code *codes, size_t count)
{
    const char *ptxas = find_program("ptxas");
    struct driver driver = {0};
    const bool has_driver = !(ptxas && options->gpu) && open_driver(&driver);
    gpu_list gpus = {0};
    if (options->gpu)
        add_gpu(&gpus, options->gpu);
    else if (has_driver)
        add_own_gpus(&driver, &gpus);
    /* As on a cluster's login node: the A100 with its family, and the H100. */
    if (!gpus.count) {
        add_gpu(&gpus, 90);
        add_gpu(&gpus, 80);
    }
    if (ptxas)
        ask_ptxas(ptxas, codes, count, &gpus);
    for (struct gpu_code *code = codes; has_driver && code < codes + count; code++)
        if (!code->cubins.count)
            ask_driver(&driver, code);
}
