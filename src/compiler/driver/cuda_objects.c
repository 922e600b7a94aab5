#include "compiler/driver/cuda_objects.h"
#include "compiler/driver/elf_file.h"
#include "compiler/driver/process.h"

#include <stdio.h>

cuda_object_list read_cuda_objects(const string_list *arguments)
{
    cuda_object_list objects = {0};
    EACH (path, *arguments) {
        struct cuda_object object = {.path = *path};
        if (ends_with(*path, ".o"))
            object.code = read_section(*path, "__nv_relfatbin");
        if (!object.code.length)
            continue;
        read_symbols(*path, &object.defined, &object.undefined);
        object.has_kernels = contains(&object.undefined, "__cudaRegisterFunction");
        object.has_variables = contains(&object.undefined, "__cudaRegisterVar") ||
                               contains(&object.undefined, "__cudaRegisterManagedVar");
        APPEND(objects, object);
    }
    return objects;
}

string_list with_cuda_registration(const cuda_object_list *objects, const string_list *link)
{
    struct text definitions = {0};
    EACH (object, *objects)
        EACH (name, object->undefined)
            if (!object->has_kernels && !object->has_variables &&
                starts_with(*name, "__cudaRegisterLinkedBinary"))
                text_add(&definitions, "__attribute__((weak)) void %s(void) {}\n", *name);
    if (!definitions.length)
        return *link;
    const char *source = temporary_file(".c"), *output = temporary_file(".o");
    must_write(source, &definitions);
    string_list command = {0}, whole = {0};
    APPEND(command, CLANG_PATH);
    add_words(&command, "-c -fPIC -o");
    APPEND(command, output);
    APPEND(command, source);
    if (run_command(&command, NULL, NULL) != 0)
        die("cannot register the objects of `nvcc -rdc`");
    EACH (argument, *link) {
        if (*argument == objects->items->path)
            APPEND(whole, output);
        APPEND(whole, *argument);
    }
    return whole;
}

void explain_cuda_objects(const cuda_object_list *objects)
{
    EACH (object, *objects) {
        if (object->has_kernels || object->has_variables)
            fprintf(stderr,
                    "rootball-cc: note: %s, from `nvcc -rdc`, has kernels or variables, so the "
                    "link also needs what `nvcc -dlink` makes of it\n",
                    object->path);
        if (object->has_variables)
            fprintf(stderr,
                    "rootball-cc: note: %s has __device__ variables, so OpenACC kernels cannot "
                    "call its functions\n  fix: move those functions to a file without any\n",
                    object->path);
    }
}
