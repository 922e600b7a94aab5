/* A key is a hash of the unit's text, and the construct's place in it. In C++ the instance is a
 * static string, which compiler/instances.h explains. */
#include "compiler/lower/identity.h"
#include "compiler/instances.h"
#include "compiler/shapes/generated.h"

struct kernel_identity identify_kernel(struct program *program, const struct directive *construct)
{
    static const char *const kinds[] = {[DIRECTIVE_PARALLEL] = "ROOTBALL_KERNEL_PARALLEL",
                                        [DIRECTIVE_KERNELS] = "ROOTBALL_KERNEL_KERNELS",
                                        [DIRECTIVE_SERIAL] = "ROOTBALL_KERNEL_SERIAL"};
    size_t number = construct->line.first;
    const char *key = format("\"%s_%zu\"", program->generated->unit_key, number);
    const char *instance = program->is_cxx ? format(INSTANCE_NAME "%zu_", number) : "0";
    const char *array =
        program->is_cxx ? format("char %s[] = \"" INSTANCE_BLANK "\";\n", instance) : NULL;
    return (struct kernel_identity){
        /* The host's is not const, or the compiler might merge all that look alike. */
        .host_declarations =
            format("%sstatic struct rootball_acc_kernel rootball_kernel%zu_ = {%s, %s, 0};\n",
                   array ? format("static %s", array) : "", number, key, instance),
        .device_declarations = array ? format("static const %s", array) : "",
        .host_kernel = format("&rootball_kernel%zu_", number),
        .device_marker =
            format("rootball_kernel(%s, %s, %s);\n", kinds[construct->kind], key, instance)};
}
