/* A kernel's result is stored through the variable's address, which C refuses for `register`. The
 * word means nothing else, unless the variable names its register with `asm`. */
#include "compiler/lower/passes.h"

static void drop_register(struct program *program, const struct variable *variable)
{
    const struct source *source = program->source;
    size_t name = token_at(source, variable->offset);
    if (clang_Cursor_getStorageClass(variable->cursor) != CX_SC_Register ||
        token_in(source, name + 1, "asm __asm __asm__"))
        return;
    size_t at = name;
    while (at && !token_is(source, at, "register"))
        at--;
    replace_span(&program->edits, (struct span){at, at + 1}, "        ");
}

void drop_registers(struct program *program)
{
    EACH (each, program->directives)
        for (size_t at = 0; (*each)->kernel && at < (*each)->kernel->captures.count; at++)
            drop_register(program, (*each)->kernel->captures.items[at].variable);
}
