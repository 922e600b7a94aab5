/* Shapes for C's types. They stand at the end of the unit, where every type is complete, and reach
 * members by libclang's offsets; an assertion compares each struct's size with GCC's. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/numbers.h"
#include "compiler/shapes/shapes.h"

#include <string.h>

/* A shape is a row of calls, which leaves -O2 little to improve and much to compile. */
#define LIGHTLY_OPTIMISED "__optimize__(\"Og\")"

enum { POINTER_ALIGNMENT = sizeof(void *) };

static bool needs_shape(struct program *program, struct type type)
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return type.form == FORM_POINTER;
    if (equal(name_of(definition_of(type)), "_IO_FILE"))
        return false;
    cursor_list fields = fields_of(definition_of(type));
    EACH (field, fields)
        if (is_flexible(type_of(*field)) || !equal(pointer_in_integer_test(program, *field), "0") ||
            needs_shape(program, type_of(*field)))
            return true;
    return false;
}

static bool has_tail(struct type type)
{
    cursor_list fields =
        type.form == FORM_RECORD ? fields_of(definition_of(type)) : (cursor_list){0};
    return fields.count && is_flexible(type_of(fields.items[fields.count - 1]));
}

static const char *size_text(struct type type)
{
    long long size = is_variably_modified(type) && type.form == FORM_ARRAY
                         ? -1
                         : clang_Type_getSizeOf(type.self);
    return format("%lld", size > 0 && !is_void(type) ? size : 1);
}

/* How the end of the unit can spell a record; NULL for a local or unnamed one. */
static const char *global_name(CXCursor record)
{
    for (CXCursor scope = record; clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (is_function(scope))
            return NULL;
    const char *name = take_string(clang_getTypeSpelling(clang_getCursorType(record)));
    return strchr(name, '(') ? NULL : name;
}

static long long byte_offset(CXCursor record, CXCursor field)
{
    return clang_Type_getOffsetOf(clang_getCursorType(record), name_of(field)) / 8;
}

static const char *member_value(CXCursor record, CXCursor field)
{
    if (global_name(record))
        return format("((const %s *)rootball_o_)->%s", global_name(record), name_of(field));
    return format("(*(const __typeof__(%s) *)(rootball_o_ + %lld))",
                  take_string(clang_getTypeSpelling(type_of(field).self)),
                  byte_offset(record, field));
}

/* A declared bound, in which the names of members stand for the object's own. */
static const char *bound_text(const struct program *program, CXCursor record, struct span bound)
{
    const struct source *source = program->source;
    cursor_list fields = fields_of(record);
    struct text text = {0};
    for (size_t at = bound.first; at < bound.end; at++) {
        const char *word = token_text(source, at);
        EACH (field, fields)
            if (token_is(source, at, name_of(*field)) && !token_in(source, at - 1, ". ->"))
                word = member_value(record, *field);
        text_add(&text, "%s%s", token(source, at - 1)->end == token(source, at)->start ? "" : " ",
                 word);
    }
    return text.length ? text.data : "0";
}

static const char *visit_declared(struct program *program, CXCursor record, CXCursor field,
                                  const char *where)
{
    const struct operand *bounds = &declaration_of(program, field)->bounds;
    LIST(struct level) levels = {0};
    struct type type = type_of(field);
    EACH (range, bounds->ranges) {
        struct type element = element_of(type);
        APPEND(levels, (struct level){.first = bound_text(program, record, range->first),
                                      .count = bound_text(program, record, range->count),
                                      .size = size_text(element),
                                      .shape = c_shape_of(program, element),
                                      .is_const = element.is_const ? "1" : "0",
                                      .is_pointer = type.form == FORM_POINTER ? "1" : "0"});
        type = element;
    }
    /* A mistake in a bound is GCC's to find, and it must name the declaration's line. */
    const struct source_line *line =
        line_at(program->source, token(program->source, bounds->ranges.items[0].bracket)->start);
    char *visits = declared_visits(program, field, where, levels.items, levels.count);
    for (char *at = visits; (at = strchr(at, '\n'));)
        *at = ' ';
    return format("# %u %s 3\n%s\n# 1 \"<rootball>\" 3\n", line->number, line->file->literal,
                  visits);
}

static const char *visit_target(struct program *program, struct type target, struct visit visit)
{
    visit.size = size_text(target);
    visit.shape = c_shape_of(program, target);
    return visit_statement(program, visit);
}

/* `target` is as rootball_acc_cast's `from`. */
static const char *visit_inferred(struct program *program, const char *target, struct visit visit)
{
    const struct source_line *line = line_at(program->source, visit.offset);
    return format("{ static struct rootball_pointer_ rootball_p_ = {{%s, %s, %u, %s, %s}, %s}; "
                  "if (!rootball_follow_(rootball_w_, &rootball_p_, %s, %s, %s, %s)) return; }\n",
                  quoted(visit.text), quoted(line->file->name), line->number, visit.kind,
                  visit.size, quoted(target), visit.where, visit.shape,
                  visit.hints ? visit.hints : "0", usage_test(program, CASTS));
}

/* What it points at is bytes, until a cast says more. */
static const char *visit_integer(struct program *program, CXCursor field, struct visit visit)
{
    visit.hints = hints_of(program, field, 0);
    visit.kind = "ROOTBALL_ACC_KIND_INFERRED";
    visit.size = "1";
    visit.shape = "0";
    return visit_inferred(program, INTEGER_TARGET, visit);
}

static const char *visit_pointer(struct program *program, struct type pointer, struct visit visit)
{
    struct type target = innermost(element_of(pointer));
    if (!starts_with(visit.kind, "ROOTBALL_ACC_KIND_INFERRED"))
        return visit_target(program, target, visit);
    visit.kind = format("%s%s%s%s", visit.kind, target.is_const ? " | ROOTBALL_ACC_FLAG_CONST" : "",
                        is_void(target) ? " | ROOTBALL_ACC_FLAG_VOID" : "",
                        has_tail(target) ? " | ROOTBALL_ACC_FLAG_SINGLE" : "");
    bool is_opaque = target.form == FORM_RECORD && clang_Cursor_isNull(definition_of(target));
    visit.size = size_text(target);
    visit.shape = is_opaque ? "rootball_opaque_shape_(&rootball_p_)" : c_shape_of(program, target);
    return visit_inferred(program, target_name(target), visit);
}

/* The elements of an embedded array or struct. */
static const char *visit_embedded(struct program *program, struct type type, struct visit visit)
{
    struct type element = innermost(type);
    long long size = clang_Type_getSizeOf(element.self);
    visit.kind = "ROOTBALL_ACC_KIND_MEMBER";
    visit.size = size_text(element);
    visit.count = format("%lld", size > 0 ? clang_Type_getSizeOf(type.self) / size : 0);
    visit.shape = c_shape_of(program, element);
    return visit_statement(program, visit);
}

static const char *visit_tail(struct program *program, struct type type, struct visit visit)
{
    struct type element = innermost(type);
    visit.kind = "ROOTBALL_ACC_KIND_FLEXIBLE";
    visit.size = size_text(element);
    /* The room is asked from inside the struct: an empty tail lies at the block's very end. */
    visit.count = format("rootball_tail_(rootball_o_, %s) / %s", visit.where, visit.size);
    visit.shape = c_shape_of(program, element);
    return visit_statement(program, visit);
}

/* Keeps every pointer that lies in an embedded array or struct. */
static const char *keep_all(struct program *program, struct type type, struct visit visit)
{
    if (is_flexible(type) || !needs_shape(program, type))
        return "";
    visit.kind = "ROOTBALL_ACC_KIND_KEEP";
    if (type.form == FORM_POINTER)
        return visit_pointer(program, type, visit);
    struct text out = {0};
    if (type.form == FORM_ARRAY) {
        const char *index = format("rootball_i%zu_", strlen(visit.text));
        text_add(&out, "{ long %s; for (%s = 0; %s < %lld; %s++) {\n", index, index, index,
                 clang_getArraySize(type.self), index);
        visit.where = format("(%s + %s * %s)", visit.where, index, size_text(element_of(type)));
        visit.text = format("%s[]", visit.text);
        return format("%s%s} }\n", out.data, keep_all(program, element_of(type), visit));
    }
    cursor_list fields = fields_of(definition_of(type));
    EACH (field, fields) {
        struct visit inner = visit;
        inner.where = format("(%s + %lld)", visit.where, byte_offset(definition_of(type), *field));
        inner.text = format("%s.%s", visit.text, name_of(*field));
        text_add(&out, "%s", keep_all(program, type_of(*field), inner));
    }
    return text_string(&out);
}

static const char *follow(struct program *program, struct type type, struct visit visit)
{
    if (is_flexible(type))
        return visit_tail(program, type, visit);
    visit.kind = "ROOTBALL_ACC_KIND_INFERRED";
    return type.form == FORM_POINTER ? visit_pointer(program, type, visit)
                                     : visit_embedded(program, type, visit);
}

static const char *visit_field(struct program *program, CXCursor record, CXCursor field)
{
    const struct declaration *declaration = declaration_of(program, field);
    enum treatment treatment = declaration ? declaration->treatment : TREAT_INFER;
    struct type type = type_of(field);
    const char *holds_pointer = pointer_in_integer_test(program, field);
    if (!needs_shape(program, type) && !is_flexible(type) && equal(holds_pointer, "0"))
        return "";
    long long offset = byte_offset(record, field);
    struct visit visit = {.text = format("o->%s", name_of(field)),
                          .where = format("(rootball_o_ + %lld)", offset),
                          .offset = offset_of(field),
                          .member = member_key(field)};
    /* A slot that may hold something else, or that is packed, is only visited when it must be. */
    bool can_keep = clang_getCursorSemanticParent(field).kind != CXCursor_UnionDecl &&
                    offset % POINTER_ALIGNMENT == 0 &&
                    clang_Type_getAlignOf(clang_getCursorType(record)) >= POINTER_ALIGNMENT;
    if (!equal(holds_pointer, "0"))
        return treatment == TREAT_INFER && offset % POINTER_ALIGNMENT == 0
                   ? format("if (%s) %s", holds_pointer, visit_integer(program, field, visit))
                   : "";
    const char *kept = can_keep ? keep_all(program, type, visit) : "";
    if (treatment == TREAT_EXCLUDE || treatment == TREAT_DEVICEPTR ||
        (treatment == TREAT_INFER && is_rebased_by_hand(program, member_key(field))))
        return kept;
    if (treatment == TREAT_ALIAS) {
        visit.kind = "ROOTBALL_ACC_KIND_ALIAS";
        return visit_pointer(program, type, visit);
    }
    if (treatment == TREAT_FOLLOW)
        return as_input(declaration, declaration->bounds.ranges.count
                                         ? visit_declared(program, record, field, visit.where)
                                         : follow(program, type, visit));
    /* The members of an embedded struct answer for themselves. */
    bool is_embedded = innermost(type).form == FORM_RECORD && !is_flexible(type) && can_keep;
    const char *used = is_embedded ? "1" : usage_test(program, member_key(field));
    const char *hints = hints_of(program, field, embedding_hint(program, field));
    visit.hints = type.form == FORM_POINTER ? hints : NULL;
    const char *followed = follow(program, type, visit), *is_one = one_object_test(program, field);
    if (!equal(is_one, "0")) {
        visit.kind = "ROOTBALL_ACC_KIND_INFERRED | ROOTBALL_ACC_FLAG_SINGLE";
        followed = format("if (%s) {\n%s} else {\n%s}\n", is_one,
                          visit_pointer(program, type, visit), followed);
    }
    followed = with_hints(visit.hints ? NULL : hints, followed);
    if (type.form == FORM_ARRAY && !is_flexible(type)) {
        visit.size = size_text(element_of(type));
        visit.shape = c_shape_of(program, element_of(type));
        followed = format("%s%s", followed, visit_spare_room(program, field, "rootball_o_", visit));
    }
    return equal(used, "1") ? followed : format("if %s {\n%s} else {\n%s}\n", used, followed, kept);
}

static const char *record_body(struct program *program, struct type type)
{
    CXCursor record = definition_of(type);
    long long size = clang_Type_getSizeOf(type.self);
    struct text body = {0};
    if (size < 0 || clang_isInvalidDeclaration(record)) {
        report(program->source, SEVERITY_ERROR, offset_of(record),
               format("cannot tell the layout of '%s'\n  fix: define it in standard C, without "
                      "GCC's extensions",
                      name_of(record)));
        return "";
    }
    if (global_name(record))
        text_add(&body,
                 "_Static_assert(sizeof(%s) == %lld, \"GCC and libclang disagree about the "
                 "layout of this type\");\n",
                 global_name(record), size);
    cursor_list fields = fields_of(record);
    EACH (field, fields)
        text_add(&body, "%s", visit_field(program, record, *field));
    return text_string(&body);
}

const char *c_shape_of(struct program *program, struct type type)
{
    if (!needs_shape(program, type))
        return "0";
    const char *key = format("%p", clang_getUnqualifiedType(type.self).data[0]);
    char *name = map_get(&program->generated->shape_names, key);
    if (name)
        return name;
    name = format("rootball_shape%zu_", program->generated->shape_count++);
    map_put(&program->generated->shape_names, key, name);
    APPEND(program->generated->declarations, format("static rootball_acc_shape %s;\n", name));

    struct visit itself = {.text = "*o",
                           .kind = "ROOTBALL_ACC_KIND_INFERRED | ROOTBALL_ACC_FLAG_ROW",
                           .where = "rootball_o_"};
    const char *body = type.form == FORM_RECORD    ? record_body(program, type)
                       : type.form == FORM_POINTER ? visit_pointer(program, type, itself)
                                                   : visit_embedded(program, type, itself);
    text_add(&program->generated->shape_bodies,
             "__attribute__((" LIGHTLY_OPTIMISED
             ", no_sanitize_address, no_sanitize_thread)) static "
             "void %s(struct rootball_walk *rootball_w_, const void *rootball_object_) {\n"
             "const char *rootball_o_ = (const char *)rootball_object_;\n%s}\n\n",
             name, body);
    return name;
}

static bool has_used_member(const struct program *program, CXCursor record)
{
    cursor_list fields = fields_of(record);
    EACH (field, fields)
        if (is_used(program, member_key(*field)))
            return true;
    return false;
}

string_list c_exported_types(struct program *program)
{
    string_list rows = {0};
    EACH (record, program->records) {
        size_t offset = offset_of(*record);
        if (is_system_offset(program, offset) || !global_name(*record) ||
            !has_used_member(program, *record))
            continue;
        APPEND(rows, format("{%s, sizeof(%s), %s}", quoted(record_key(*record)),
                            global_name(*record), c_shape_of(program, type_of(*record))));
    }
    return rows;
}

/* ---- Casts ---- */

static const char *shape_for_cast(struct program *program, const struct cast *cast)
{
    const char *shape = c_shape_of(program, cast->to);
    if (!cast->shift || equal(shape, "0"))
        return shape;
    const char *name = format("rootball_shape%zu_", program->generated->shape_count++);
    text_add(&program->generated->shape_bodies,
             "static void %s(struct rootball_walk *walk, const void *pointer) "
             "{ rootball_shifted_(walk, pointer, %ld, %s, %s); }\n",
             name, cast->shift, size_text(cast->to), shape);
    return name;
}

const char *c_cast_registrations(struct program *program)
{
    struct text out = {0};
    EACH (cast, program->casts) {
        if (cast->kind == CAST_BYTES)
            continue;
        const char *shape = shape_for_cast(program, cast);
        const char *test = cast->cause ? usage_test(program, cast->cause) : "1";
        string_list sources = cast_sources(cast);
        EACH (source, sources)
            text_add(&out,
                     "{ static const struct rootball_acc_cast cast = {%s, %s, %ld, %ld + %s, %d, "
                     "%s, %s}; "
                     "rootball_acc_add_cast(&rootball_unit_, &cast); }\n",
                     quoted(*source), cast->member ? quoted(cast->member) : "0", cast->shift,
                     cast->shift, size_text(cast->to), reaches_array(cast) && !has_tail(cast->to),
                     shape, equal(test, "1") ? "0" : format("&%s", test));
    }
    return text_string(&out);
}
