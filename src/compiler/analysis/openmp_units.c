/* GCC cannot offload a unit that also has OpenMP directives. */
#include "compiler/analysis/program.h"

/* A routine's prototype sends nothing, and an inline routine is in the kernel's unit as well. */
static bool sends_anything(const struct program *program)
{
    EACH (each, program->directives)
        if (is_compute(*each))
            return true;
    EACH (each, program->variables)
        if ((*each)->declared && clang_Cursor_hasVarDeclExternalStorage((*each)->cursor) != 1)
            return true;
    EACH (each, program->functions)
        if ((*each)->routine && (*each)->is_defined &&
            !clang_Cursor_isFunctionInlined((*each)->cursor) &&
            clang_getCursorLinkage((*each)->cursor) == CXLinkage_External)
            return true;
    return false;
}

void check_openmp(struct program *program)
{
    size_t openmp = first_openmp_directive(program->source);
    if (!openmp || !offloads(&program->options))
        return;
    if (sends_anything(program)) {
        error_at(
            program->source, openmp,
            "GCC cannot offload a file that has both OpenMP directives and OpenACC device code\n"
            "  fix: keep the two in separate files, or compile this one without -fopenmp");
        return;
    }
    /* What headers say of the device would be enough for GCC to offload this unit. */
    EACH (each, program->functions)
        (*each)->on_device = false;
    EACH (each, program->directives)
        if ((*each)->kind == DIRECTIVE_ROUTINE || (*each)->kind == DIRECTIVE_LOOP ||
            ((*each)->kind == DIRECTIVE_DECLARE && (*each)->is_global))
            replace_span(&program->edits, (*each)->line, "");
}
