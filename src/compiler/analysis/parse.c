/* Has libclang parse GCC's preprocessed output, with each directive turned into a probe.
 *
 * GCC's system headers have things that clang refuses. Errors count only where they touch a
 * directive or device code. */
#include "compiler/analysis/reading.h"
#include "compiler/syntax/for_clang.h"
#include "compiler/syntax/probe.h"

#include <string.h>

#define PROBE_FILE "rootball-probe"

static string_list clang_arguments(const struct program *program, const string_list *flags)
{
    /* Any meaning will do for these, since no code is made from this reading. */
    static const char *const for_reading[] = {"-undef", "-nostdinc", "-fno-access-control",
                                              "-D__builtin_va_arg_pack()=0",
                                              "-D__builtin_va_arg_pack_len()=0"};
    string_list arguments = flags_for_clang(program->source, program->is_cxx);
    for (size_t at = 0; at < COUNT_OF(for_reading); at++)
        APPEND(arguments, for_reading[at]);
    EACH (flag, *flags)
        if (!is_warning_flag(*flag))
            APPEND(arguments, *flag);
    return arguments;
}

void parse_program(struct program *program, const string_list *flags)
{
    const struct source *source = program->source;
    char *text = text_for_clang(source);
    EACH (directive, program->directives)
        write_probe(source, text, *directive);

    string_list arguments = clang_arguments(program, flags);
    struct CXUnsavedFile file = {PROBE_FILE, text, source->length};
    if (clang_parseTranslationUnit2(clang_createIndex(0, 0), PROBE_FILE, arguments.items,
                                    (int)arguments.count, &file, 1, CXTranslationUnit_KeepGoing,
                                    &program->unit) != CXError_Success)
        die("libclang cannot parse %s", source->main_file->name);
}

/* ---- What libclang did not understand ---- */

static bool matters(const struct program *program, size_t offset)
{
    EACH (each, program->directives)
        if (is_compute(*each) && span_holds(program->source, (*each)->statement, offset))
            return true;
    EACH (each, program->functions)
        if ((*each)->on_device && span_holds(program->source, (*each)->extent, offset))
            return true;
    return false;
}

static void check_diagnostic(struct program *program, CXDiagnostic diagnostic)
{
    unsigned offset = 0;
    clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), NULL, NULL, NULL, &offset);
    if (clang_getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error ||
        is_system_offset(program, offset))
        return;
    const char *message = take_string(clang_getDiagnosticSpelling(diagnostic));
    struct directive *directive = directive_at(program, token_at(program->source, offset));
    if (directive) {
        report(program->source, SEVERITY_ERROR, offset, message);
        directive->is_broken = true;
    } else if (matters(program, offset)) {
        report(program->source, SEVERITY_ERROR, offset,
               format("cannot tell what this device code uses: %s\n"
                      "  fix: write it in standard C or C++, without GCC's extensions",
                      message));
    }
}

static void check_directive(struct program *program, const struct directive *directive)
{
    struct source *source = program->source;
    if (!directive->function) {
        error_at(source, directive->line.first + 2,
                 "this directive is not where a statement can be, or is in a nested function");
        return;
    }
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            bool is_known = operand->meaning &&
                            (program->is_cxx || operand->meaning->type.form != FORM_UNKNOWN);
            if (is_data_clause(clause) && !is_known)
                error_at(source, operand->base.first,
                         format("cannot tell the type of '%s'", span_text(source, operand->base)));
        }
    }
    for (size_t at = directive->statement.first; at < directive->statement.end; at++)
        EACH (name, directive->function->unreadable)
            if (is_compute(directive) && token_is(source, at, *name)) {
                error_at(source, at, format("cannot tell the type of '%s'", *name));
                return;
            }
}

void check_understanding(struct program *program)
{
    for (unsigned at = 0; at < clang_getNumDiagnostics(program->unit); at++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(program->unit, at);
        check_diagnostic(program, diagnostic);
        clang_disposeDiagnostic(diagnostic);
    }
    EACH (directive, program->directives)
        if (is_probed(*directive) && (*directive)->kind != DIRECTIVE_LOOP &&
            (*directive)->kind != DIRECTIVE_ATOMIC && !(*directive)->is_broken)
            check_directive(program, *directive);
}
