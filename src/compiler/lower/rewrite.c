/* rootball-rewrite LANGUAGE NAME FILE DEVICE_FILE DIALECT_FILE [OPTION...]: rewrites the
 * preprocessed FILE in place, for the host, and writes the device's text to DEVICE_FILE, which is
 * left empty if the unit has nothing for a device. DIALECT_FILE has clang's flags, one to a line.
 * The compile stage runs it, with the wrapper's options and GCC's. It is a program of its own so
 * that only files with directives pay for loading libclang, and a standby in process.h's sense. */
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/reading.h"
#include "compiler/analysis/tree.h"
#include "compiler/lower/device/loops.h"
#include "compiler/lower/embedded.h"
#include "compiler/lower/identity.h"
#include "compiler/lower/passes.h"
#include "compiler/shapes/generated.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_only_declarations(const struct program *program)
{
    EACH (directive, program->directives)
        if ((*directive)->kind != DIRECTIVE_SHAPE)
            return false;
    return true;
}

static void analyse(struct program *program, const string_list *flags)
{
    parse_program(program, flags);
    read_program(program);
    read_declarations(program);
    find_device_code(program);
    check_understanding(program);
    if (program->source->errors)
        return;
    find_trees(program);
    give_advice(program, flags);
    if (program->options.info)
        give_info(program);
}

static void translate(struct program *program)
{
    program->generated = allocate(sizeof *program->generated);
    program->generated->unit_key = digest(program->source->text, program->source->length);
    keep_statics(program);
    drop_registers(program);
    settle_lambdas(program);
    annotate_numbers(program);
    lower_routines(program);
    lower_directives(program);
    record_locals(program);
    mark_runtime_calls(program);
    write_unit(program);
    note_members(program);
}

static void drop_directives(const struct program *program, struct edits *edits)
{
    EACH (directive, program->directives)
        if (!is_replaced(edits, (*directive)->line.first))
            replace_span(edits, (*directive)->line, "");
}

/* A fault in the user's code may be what misled the analysis, and GCC explains that best. So the
 * stage compiles the file without its directives before it shows these errors. */
static void keep_only_the_code(struct program *program)
{
    program->edits = (struct edits){.source = program->source};
    drop_directives(program, &program->edits);
}

static enum rewrite_status rewrite(struct program *program, const string_list *flags)
{
    program->directives = parse_directives(program->source);
    if (program->source->errors)
        return REWRITE_FAILED;
    if (!has_only_declarations(program)) {
        analyse(program, flags);
        if (!program->source->errors)
            translate(program);
    }
    if (program->source->errors) {
        keep_only_the_code(program);
        return REWRITE_REFUSED;
    }
    remove_declarations(program);
    restore_fallthrough_comments(program);
    drop_directives(program, &program->edits);
    drop_directives(program, &program->device_edits);
    return REWRITE_DONE;
}

static struct text read_text(const char *path)
{
    struct text text = {0};
    if (!read_file(path, &text))
        die("cannot read %s: %s", path, strerror(errno));
    return text;
}

static void write_text(const char *path, struct text text)
{
    if (!write_file(path, text_string(&text), text.length))
        die("cannot write %s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc < 6)
        die("rootball-rewrite is for rootball-cc to run");
    const char *path = argv[3];
    struct program program = {.is_cxx = equal(argv[1], "c++")};
    string_list flags = {0};
    for (int at = 6; at < argc; at++)
        if (!take_option(&program.options, argv[at]))
            APPEND(flags, argv[at]);
    settle_options(&program.options);

    /* Parsing on a thread of its own would cost libclang a second heap. */
    setenv("LIBCLANG_NOTHREADS", "1", 1);
    stand_by();

    char *dialect = read_text(argv[5]).data;
    for (const char *flag; (flag = strsep(&dialect, "\n")) && *flag;)
        APPEND(flags, flag);
    program.lacks_rtti = contains(&flags, "-fno-rtti");
    struct text text = read_text(path);
    program.source = read_source(text.data, text.length, argv[2]);
    program.edits.source = program.device_edits.source = program.source;
    text_add(&program.device_edits.prologue, "%s", program.is_cxx ? cxx_device : c_device);
    enum rewrite_status status = rewrite(&program, &flags);
    fputs(text_string(&program.source->messages), status == REWRITE_REFUSED ? stdout : stderr);

    write_text(path, apply_edits(&program.edits));
    write_text(argv[4], has_device_code(&program) && !program.source->errors
                            ? apply_edits(&program.device_edits)
                            : (struct text){0});
    /* Taking libclang down would cost as much as a small file's parse. */
    _exit(answer_as_standby((int)status) ? REWRITE_DONE : REWRITE_FAILED);
}
