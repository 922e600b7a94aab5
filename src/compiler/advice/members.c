/* The verdict on each pointer member, and the unit's notes of them for the link. */
#include "compiler/advice/members.h"

#include "compiler/analysis/declarations.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/lower/passes.h"
#include "compiler/member_notes.h"

#include <ctype.h>

struct type held_by(struct type type)
{
    if (type.form != FORM_RECORD ||
        !is_one_of(standard_name(type),
                   "vector array unique_ptr shared_ptr span valarray optional"))
        return (struct type){.form = FORM_UNKNOWN};
    return argument_of(type);
}

bool holds_pointers(struct type type)
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return type.form != FORM_SCALAR;
    CXCursor record = clang_getTypeDeclaration(type.self);
    if (is_in_std(record))
        return !equal(name_of(record), "complex") &&
               (!equal(name_of(record), "array") || holds_pointers(held_by(type)));
    return true;
}

static const char *declared_length(const struct source *source, const struct operand *bounds)
{
    struct text text = {0};
    EACH (range, bounds->ranges)
        text_add(&text, "[%s:%s]",
                 span_is_empty(range->first) ? "0" : span_text(source, range->first),
                 span_text(source, range->count));
    return text_string(&text);
}

static const char *length_of(const struct program *program, CXCursor field)
{
    const struct declaration *declaration = declaration_of(program, field);
    if (declaration && declaration->bounds.ranges.count)
        return format("%s as declared", declared_length(program->source, &declaration->bounds));
    if (type_of(field).form == FORM_UNKNOWN)
        return "if the template's instance has pointers there";
    return equal(standard_name(type_of(field)), "vector") ? "with its size()"
                                                          : "with the length of its allocation";
}

struct verdict verdict_on(const struct program *program, CXCursor field)
{
    const struct declaration *declaration = declaration_of(program, field);
    const enum treatment treatment = declaration ? declaration->treatment : TREAT_INFER;
    const struct type type = type_of(field), inner = innermost(type);
    if (!holds_pointers(type) && !is_flexible(type))
        return (struct verdict){0};
    if (treatment == TREAT_EXCLUDE)
        return (struct verdict){.text = "left behind: it is excluded"};
    if (treatment == TREAT_DEVICEPTR)
        return (struct verdict){.text = "a device pointer, as declared: it travels as bits"};
    if (treatment == TREAT_ALIAS)
        return (struct verdict){.text =
                                    "an alias, as declared: it points into data that others bring"};
    if (inner.form == FORM_RECORD && !is_flexible(type) &&
        !is_in_std(clang_getTypeDeclaration(inner.self)))
        return (struct verdict){.is_followed = true};
    if (treatment == TREAT_INFER && is_rebased_by_hand(program, member_key(field)))
        return (struct verdict){.text = "left behind: device code translates it by hand"};
    return (struct verdict){format("followed, %s%s", length_of(program, field),
                                   declaration && declaration->is_input ? "; input only" : ""),
                            true, treatment == TREAT_INFER};
}

/* ---- Notes for the link ---- */

/* A file's name may hold anything. */
static void add_field(struct text *assembly, const char *field)
{
    text_add(assembly, "\\011");
    for (; *field; field++) {
        const unsigned char byte = *field == '\t' || *field == '\n' ? ' ' : (unsigned char)*field;
        text_add(assembly, isalnum(byte) || byte == ' ' ? "%c" : "\\%03o", byte);
    }
}

static void add_note(struct program *program, enum member_note kind, const char *key,
                     const char *text, const char *cause)
{
    struct text assembly = {0};
    text_add(&assembly, ".pushsection %s,\"\",%%progbits\n.ascii \"%c", MEMBER_NOTES_SECTION, kind);
    add_field(&assembly, key);
    add_field(&assembly, text);
    add_field(&assembly, cause);
    text_add(&assembly, "\\012\"\n.popsection");
    text_add(&program->edits.epilogue, "__asm__(%s);\n", quoted(assembly.data));
}

static void find_places(const struct source *source, const struct code *code, struct map *places)
{
    EACH (member, code->members) {
        const struct source_line *line = line_at(source, token(source, member->span.first)->start);
        if (!map_get(places, member->key))
            map_put(places, member->key,
                    format("device code uses it at %s:%u", line->file->name, line->number));
    }
}

static void note_uses(struct program *program)
{
    const char *file = program->source->main_file->name;
    struct map on_device = {0};
    EACH (each, program->directives)
        if ((*each)->kernel)
            find_places(program->source, &(*each)->kernel->code, &on_device);
    EACH (each, program->functions)
        if ((*each)->on_device)
            find_places(program->source, &(*each)->code, &on_device);
    member_rows rows = member_table(program);
    EACH (row, rows) {
        const char *place = map_get(&on_device, row->key);
        if (row->cause)
            add_note(program, NOTE_USED_IF, row->key,
                     format("kernels call a function in %s that uses it", file), row->cause);
        else if (row->is_used)
            add_note(program, NOTE_USED, row->key,
                     place ? place : format("its value may reach device code in %s", file), "");
    }
}

static void note_member(struct program *program, CXCursor field, bool is_system)
{
    const char *key = member_key(field);
    if (is_system && !is_used(program, key) && !declaration_of(program, field))
        return;
    const struct verdict verdict = verdict_on(program, field);
    if (!verdict.text)
        return;
    add_note(program, verdict.needs_use ? NOTE_INFERRED : NOTE_SETTLED, key, verdict.text, "");
    string_list parameters =
        verdict.needs_use ? foreign_parameters_for(program, key) : (string_list){0};
    EACH (parameter, parameters)
        add_note(program, NOTE_USED_IF, key,
                 format("%s passes it to a function that hands it to device code",
                        program->source->main_file->name),
                 *parameter);
}

void note_members(struct program *program)
{
    if (!copies_deeply(&program->options))
        return;
    note_uses(program);
    EACH (record, program->records) {
        cursor_list fields = is_in_std(*record) ? (cursor_list){0} : fields_of(*record);
        EACH (field, fields)
            note_member(program, *field, is_system_offset(program, offset_of(*record)));
    }
}
