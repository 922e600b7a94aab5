/* A key is a hash of the unit's text and the construct's place in it. */
#include "compiler/lower/identity.h"

#include <inttypes.h>

static const char *unit_key(struct program *program)
{
    const char *key = map_get(&program->done, "unit's key");
    if (key)
        return key;
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (size_t at = 0; at < program->source->length; at++)
        hash = (hash ^ (unsigned char)program->source->text[at]) * UINT64_C(0x100000001b3);
    char *made = format("%016" PRIx64, hash);
    map_put(&program->done, "unit's key", made);
    return made;
}

struct kernel_identity identify_kernel(struct program *program, const struct directive *construct)
{
    static const char *const kinds[] = {[DIRECTIVE_PARALLEL] = "ROOTBALL_KERNEL_PARALLEL",
                                        [DIRECTIVE_KERNELS] = "ROOTBALL_KERNEL_KERNELS",
                                        [DIRECTIVE_SERIAL] = "ROOTBALL_KERNEL_SERIAL"};
    size_t number = construct->line.first;
    const char *key = format("\"%s_%zu\"", unit_key(program), number);
    return (struct kernel_identity){
        .host_declarations = format(
            "static struct rootball_acc_kernel rootball_kernel%zu_ = {%s, 0, 0};\n", number, key),
        .device_declarations = "",
        .host_kernel = format("&rootball_kernel%zu_", number),
        .device_marker = format("rootball_kernel(%s, %s, 0);\n", kinds[construct->kind], key)};
}
