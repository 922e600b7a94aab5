/* The statements that C's and C++'s shapes have in common. They run with `rootball_w_`, the walk,
 * in scope, in a function that returns when the walk is to stop; in C++, with 0. */
#include "compiler/shapes/shapes.h"
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/pointer_uses.h"
#include "rootball_acc.h"

static bool is_incomplete_at(const struct program *program, struct type type, size_t place)
{
    CXCursor definition = definition_of(type);
    return type.form == FORM_RECORD &&
           (clang_Cursor_isNull(definition) ||
            offset_of(definition) > token(program->source, place)->start);
}

static bool is_opaque(struct type type)
{
    return type.form == FORM_RECORD && clang_Type_getSizeOf(type.self) < 0;
}

static const char *opaque_key(struct type type)
{
    return quoted(record_key(clang_getTypeDeclaration(type.self)));
}

const char *shape_expression(struct program *program, struct type type, const char *object)
{
    if (innermost(type).form == FORM_SCALAR)
        return "0";
    if (program->is_cxx)
        return is_variably_modified(type)
                   ? "0"
                   : format("::rootball_cxx::shape_of<__typeof__(%s)>()", object);
    if (is_opaque(type))
        return format("rootball_opaque_(%s)->shape", opaque_key(type));
    return c_shape_of(program, type);
}

const char *size_expression(struct program *program, struct type type, const char *object,
                            size_t place)
{
    if (is_void(type))
        return "1";
    if (program->is_cxx && type.form >= FORM_RECORD)
        return format("::rootball_cxx::size_of<__typeof__(%s)>()", object);
    if (is_opaque(type))
        return format("rootball_opaque_(%s)->size", opaque_key(type));
    if (is_incomplete_at(program, type, place))
        return format("%lld", clang_Type_getSizeOf(type.self));
    return format("sizeof(%s)", object);
}

const char *visit_statement(const struct program *program, struct visit visit)
{
    const struct source_line *line = line_at(program->source, visit.offset);
    return format("{ static const struct rootball_acc_site rootball_s_ = {%s, %s, %u, %s, %s}; "
                  "if (!rootball_visit_(rootball_w_, &rootball_s_, %s, %s, %s, %s)) return%s; }\n",
                  quoted(visit.text), quoted(line->file->name), line->number, visit.kind,
                  visit.size, visit.where, visit.first ? visit.first : "0",
                  visit.count ? visit.count : "0", visit.shape ? visit.shape : "0",
                  program->is_cxx ? " 0" : "");
}

static void visit_level(const struct program *program, CXCursor field, struct visit visit,
                        const struct level *level, struct text *out)
{
    bool is_tail = is_flexible(type_of(field)) && !ends_with(visit.text, "[]");
    visit.kind = format("%s ? (unsigned)ROOTBALL_ACC_KIND_BLOCK | (%s ? 16U : 0U) : %s",
                        level->is_pointer, level->is_const,
                        is_tail ? "(unsigned)ROOTBALL_ACC_KIND_FLEXIBLE"
                                : "(unsigned)ROOTBALL_ACC_KIND_MEMBER");
    visit.size = level->size;
    text_add(out, "%s", visit_statement(program, visit));
}

char *declared_visits(const struct program *program, CXCursor field, const char *where,
                      const struct level *levels, size_t count)
{
    struct text out = {0};
    const char *text = format("o->%s", name_of(field));
    for (size_t at = 0; at < count; at++) {
        const struct level *level = &levels[at];
        const char *data = format("rootball_data%zu_", at),
                   *first = format("rootball_first%zu_", at);
        const char *length = format("rootball_count%zu_", at);
        /* A null pointer is a member that is not allocated yet, whatever its length says. */
        text_add(&out, "{ const char *%s = %s ? *(const char *const *)(%s) : %s; ", data,
                 level->is_pointer, where, where);
        text_add(&out, "long %s = (long)(%s), %s = %s ? (long)(%s) : 0;\n", first, level->first,
                 length, data, level->count);
        const char *start = format("%s ? %s : %s + %s * (long)%s", level->is_pointer, where, where,
                                   first, level->size);
        struct visit visit = {.text = text,
                              .where = start,
                              .first = format("%s ? %s : 0", level->is_pointer, first),
                              .count = length,
                              .shape = at + 1 == count ? level->shape : "0",
                              .offset = offset_of(field)};
        visit_level(program, field, visit, level, &out);
        if (at + 1 == count)
            break;
        text_add(&out, "for (; %s > 0; %s--, %s++)\n", length, length, first);
        where = format("(%s + %s * (long)%s)", data, first, level->size);
        text = format("%s[]", text);
    }
    for (size_t at = 0; at < count; at++)
        text_add(&out, "}");
    return format("%s\n", out.data);
}

static void note_embedded(struct program *program, CXCursor part)
{
    struct type type = innermost(type_of(part));
    if (type.form != FORM_RECORD)
        return;
    const char *identity = identity_of(clang_getTypeDeclaration(type.self));
    map_put(&program->generated->embedded_types, identity, program);
    if (type_of(part).form == FORM_ARRAY)
        map_put(&program->generated->embedded_types, format("%s[]", identity), program);
}

/* As a member or as a base; or with "[]" for `how`, as the elements of a member. */
static bool is_embedded_anywhere(struct program *program, struct type type, const char *how)
{
    if (!program->generated->embedded_types.entries) {
        map_put(&program->generated->embedded_types, "", program);
        EACH (record, program->records) {
            if (is_system_offset(program, offset_of(*record)))
                continue;
            cursor_list parts = children_of(*record);
            EACH (part, parts)
                if (part->kind == CXCursor_FieldDecl || part->kind == CXCursor_CXXBaseSpecifier)
                    note_embedded(program, *part);
        }
    }
    return map_get(&program->generated->embedded_types,
                   format("%s%s", identity_of(clang_getTypeDeclaration(type.self)), how)) != NULL;
}

unsigned embedding_hint(struct program *program, CXCursor field)
{
    struct type type = innermost(type_of(field));
    return type.form == FORM_POINTER && element_of(type).form == FORM_RECORD &&
                   is_embedded_anywhere(program, element_of(type), "[]")
               ? ROOTBALL_ACC_HINT_EMBEDDED
               : 0;
}

static bool is_linked(struct type record)
{
    cursor_list fields = fields_of(definition_of(record));
    EACH (field, fields) {
        struct type type = innermost(type_of(*field));
        if (type.form == FORM_POINTER && element_of(type).form == FORM_RECORD &&
            clang_equalCursors(definition_of(element_of(type)), definition_of(record)))
            return true;
    }
    return false;
}

const char *spare_room_test(struct program *program, struct type type)
{
    const char *is_indexed = ends_in_one_element(type)
                                 ? indexed_test(program, clang_getTypeDeclaration(type.self))
                                 : "1";
    return equal(is_indexed, "1") ? "0" : format("!%s", is_indexed);
}

const char *visit_spare_room(struct program *program, CXCursor field, const char *object,
                             struct visit visit)
{
    struct type owner = type_of(owner_of(field));
    cursor_list fields = fields_of(owner_of(field));
    const char *test = spare_room_test(program, owner);
    if (equal(test, "0") || !clang_equalCursors(field, fields.items[fields.count - 1]) ||
        clang_Type_getSizeOf(owner.self) <= 0)
        return "";
    visit.kind = "ROOTBALL_ACC_KIND_FLEXIBLE";
    visit.count = format("(long)((%s + rootball_with_spare_room_(%s, %s, %lld) - %s) / %s)", object,
                         test, object, clang_Type_getSizeOf(owner.self), visit.where, visit.size);
    return format("if (%s && %s > 1) %s", usage_test(program, member_key(field)), visit.count,
                  visit_statement(program, visit));
}

const char *one_object_test(struct program *program, CXCursor field)
{
    struct type type = type_of(field), target = element_of(type);
    if (type.form != FORM_POINTER || target.form != FORM_RECORD ||
        is_reference(clang_getCursorType(field)) || declaration_of(program, field))
        return "0";
    /* C++ may index inside a library's template, which is not read. */
    const char *is_indexed = (!program->is_cxx && is_linked(target)) || ends_in_one_element(target)
                                 ? indexed_test(program, clang_getTypeDeclaration(target.self))
                                 : "1";
    const char *is_array =
        is_embedded_anywhere(program, target, "") ? array_test(program, member_key(field)) : "1";
    return equal(is_array, "1") && equal(is_indexed, "1")
               ? "0"
               : format("!(%s && %s)", is_array, is_indexed);
}

const char *with_hints(const char *hints, const char *statements)
{
    if (!hints)
        return statements;
    return format(
        "{ const unsigned rootball_h_ = %s;\n"
        "if (rootball_h_) ((struct rootball_acc_walk *)rootball_w_)->hints = rootball_h_;\n%s"
        "if (rootball_h_) ((struct rootball_acc_walk *)rootball_w_)->hints = 0; }\n",
        hints, statements);
}

const char *as_input(const struct declaration *declaration, const char *statements)
{
    if (!declaration || !declaration->is_input)
        return statements;
    return format("((struct rootball_acc_walk *)rootball_w_)->input++;\n%s"
                  "((struct rootball_acc_walk *)rootball_w_)->input--;\n",
                  statements);
}
