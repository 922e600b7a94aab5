/* A named shape for each record that is wanted, and for each that those reach. */
#include "compiler/shapes/generator/visitor.h"

#include <string.h>

/* "struct cell" has cell_shape, and mesh::Grid<double> has mesh_Grid_double_shape. */
static const char *shape_name(const char *type)
{
    static const char separators[] = " :<>,*&()[]-.'";
    struct text name = {0};
    for (const char *at = type; *(at += strspn(at, separators));) {
        const char *word = copy_text(at, strcspn(at, separators));
        if (!is_one_of(word, "struct union class"))
            text_add(&name, "%s_", word);
        at += strlen(word);
    }
    return format("%sshape", text_string(&name));
}

const char *shape_for(struct generator *generator, CXCursor record)
{
    for (size_t at = 0; at < generator->records.count; at++)
        if (equal(identity_of(generator->records.items[at]), identity_of(record)))
            return generator->names.items[at];
    const char *name = shape_name(type_name(generator->program, record));
    while (contains(&generator->names, name))
        name = format("%s_", name);
    APPEND(generator->records, record);
    APPEND(generator->names, name);
    return name;
}

static void write_shape(struct generator *generator, size_t index)
{
    const struct program *program = generator->program;
    CXCursor record = generator->records.items[index];
    const char *name = generator->names.items[index], *type = type_name(program, record);
    /* A comma would split the macro's argument. */
    if (strchr(type, ',')) {
        text_add(&generator->declarations, "typedef %s %s_type;\n", type, name);
        type = format("%s_type", name);
    }
    /* A friend must not be static, and C's plain inline would need another definition. */
    const char *head = format("%s ROOTBALL_SHAPE(%s, %s, o)",
                              program->is_cxx ? "inline" : "static inline", name, type);
    struct text body = {0};
    visit_fields((struct visitor){.generator = generator, .owner = "o->", .out = &body}, record);
    text_add(&generator->declarations, "%s;\n", head);
    text_add(&generator->definitions, "\n%s\n{\n%s}\n", head, text_string(&body));
}

const char *generate_shapes(struct program *program, const cursor_list *wanted)
{
    struct generator generator = {.program = program};
    /* A template has no shape of its own, but each instance that a typedef names has. */
    EACH (record, *wanted) {
        if (record->kind != CXCursor_ClassTemplate &&
            record->kind != CXCursor_ClassTemplatePartialSpecialization)
            shape_for(&generator, *record);
        EACH (alias, program->typedefs) {
            CXCursor named = definition_of(type_of(*alias));
            if (type_of(*alias).form == FORM_RECORD && is_record(named) &&
                clang_equalCursors(clang_getSpecializedCursorTemplate(named), *record))
                shape_for(&generator, named);
        }
    }
    for (size_t at = 0; at < generator.records.count; at++)
        write_shape(&generator, at);
    return generator.records.count
               ? format("\n%s%s", generator.declarations.data, generator.definitions.data)
               : "";
}
