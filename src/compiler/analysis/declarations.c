/* What the user says of members: shape pragmas, in a struct or after it, and counted_by. */
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/tree.h"

static const char *field_place(CXCursor field)
{
    return format("%zu", offset_of(field));
}

const struct declaration *declaration_of(const struct program *program, CXCursor field)
{
    return map_get(&program->declarations, field_place(field));
}

static struct declaration *declare(struct program *program, CXCursor field)
{
    struct declaration *declaration = map_get(&program->declarations, field_place(field));
    if (!declaration) {
        declaration = allocate(sizeof *declaration);
        map_put(&program->declarations, field_place(field), declaration);
    }
    return declaration;
}

/* The innermost record around the token; else the last that ends before it, if `or_before`. */
static CXCursor record_near(const struct program *program, size_t index, bool or_before)
{
    CXCursor around = clang_getNullCursor(), before = around;
    size_t latest_end = 0;
    EACH (record, program->records) {
        struct span span = span_of(program->source, *record);
        if (span.first < index && index < span.end && !clang_Cursor_isAnonymousRecordDecl(*record))
            around = *record;
        if (or_before && latest_end < span.end && span.end <= index) {
            before = *record;
            latest_end = span.end;
        }
    }
    return clang_Cursor_isNull(around) ? before : around;
}

static CXCursor record_named(const struct program *program, struct span type)
{
    const struct source *source = program->source;
    size_t name = type.first;
    while (name + 1 < type.end && !token_is(source, name + 1, "<"))
        name++;
    size_t place = token(source, name)->start;
    CXCursor found = clang_getNullCursor();
    EACH (alias, program->typedefs)
        if (offset_of(*alias) < place && token_is(source, name, name_of(*alias)))
            found = clang_getCursorDefinition(clang_getTypeDeclaration(
                clang_getCanonicalType(clang_getTypedefDeclUnderlyingType(*alias))));
    if (is_record(found) && !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(found)))
        found = clang_getSpecializedCursorTemplate(found);
    EACH (record, program->records)
        if (token_is(source, name, name_of(*record)) &&
            (offset_of(*record) < place || !is_record(found)))
            found = *record;
    return found;
}

static CXCursor field_named(struct program *program, CXCursor record, struct span name)
{
    cursor_list fields = fields_of(record);
    struct text names = {0};
    EACH (field, fields) {
        if (equal(span_text(program->source, name), name_of(*field)))
            return *field;
        text_add(&names, " %s", name_of(*field));
    }
    error_at(program->source, name.first,
             format("'%s' has no member named '%s'\n  it has:%s", name_of(record),
                    span_text(program->source, name), text_string(&names)));
    return clang_getNullCursor();
}

/* A bound is compiled later, as a cast. One member that is no integer makes it none, unless it is
 * in a call, a subscript or a difference, or something is taken from it. */
static bool check_integer(struct program *program, CXCursor owner, struct span bound)
{
    struct source *source = program->source;
    cursor_list fields = fields_of(owner);
    size_t culprit = 0;
    for (size_t at = bound.first; at < bound.end; at++) {
        if (token_in(source, at, "( [ . -> ? ! sizeof") ||
            (token_is(source, at, "*") && at == bound.first))
            return true;
        EACH (field, fields) {
            struct type type = type_of(*field);
            bool is_pointer = type.form == FORM_POINTER || type.form == FORM_ARRAY;
            if (token_is(source, at, name_of(*field)) &&
                (is_pointer || number_kind_of(type) >= NUMBER_REAL))
                culprit = is_pointer && culprit ? 0 : at;
        }
    }
    return !culprit ||
           error_at(source, culprit,
                    format("the bound '%s' is not an integer", span_text(source, bound)));
}

static bool check_bounds(struct program *program, CXCursor field, const struct operand *bounds)
{
    struct type type = type_of(field);
    EACH (range, bounds->ranges) {
        if (type.form == FORM_SCALAR || type.form == FORM_RECORD)
            return error_at(
                program->source, range->bracket,
                format("too many sections: this level of '%s' is not a pointer or array",
                       name_of(field)));
        if (span_is_empty(range->count))
            return error_at(program->source, range->bracket,
                            "a shape needs each length, as in [0:n]");
        if (!check_integer(program, owner_of(field), range->first) ||
            !check_integer(program, owner_of(field), range->count))
            return false;
        type = element_of(type);
    }
    return true;
}

static void apply_clause(struct program *program, CXCursor field, const struct clause *clause,
                         const struct operand *operand)
{
    if (clause->kind == CLAUSE_INIT_NEEDED || !check_bounds(program, field, operand))
        return;
    enum treatment treatment = clause->kind == CLAUSE_EXCLUDE     ? TREAT_EXCLUDE
                               : clause->kind == CLAUSE_DEVICEPTR ? TREAT_DEVICEPTR
                               : clause->kind == CLAUSE_ALIAS     ? TREAT_ALIAS
                                                                  : TREAT_FOLLOW;
    enum form form = type_of(field).form;
    struct declaration *declaration = declare(program, field);
    if (treatment >= TREAT_DEVICEPTR && form != FORM_POINTER && form != FORM_UNKNOWN)
        error_at(program->source, operand->base.first,
                 format("'%s' is not a pointer", name_of(field)));
    if (declaration->treatment != TREAT_INFER && declaration->treatment != treatment)
        error_at(program->source, operand->base.first,
                 format("this contradicts an earlier declaration of '%s'", name_of(field)));
    declaration->treatment = treatment;
    declaration->is_input |= clause->kind == CLAUSE_INPUT;
    if (operand->ranges.count)
        declaration->bounds = *operand;
}

static void read_pragma(struct program *program, const struct directive *directive)
{
    const struct clause *shape = find_clause(directive, CLAUSE_SHAPE);
    bool has_type = shape && !span_is_empty(shape->modifier);
    CXCursor record = has_type ? record_named(program, shape->modifier)
                               : record_near(program, directive->line.first, true);
    if (!is_record(record) || (!has_type && is_system_offset(program, offset_of(record)))) {
        error_at(program->source, has_type ? shape->modifier.first : directive->line.first + 2,
                 has_type ? format("'%s' is not a struct or class that this file defines",
                                   span_text(program->source, shape->modifier))
                          : "this declaration is neither in a struct nor after one\n"
                            "  fix: name the type, as in shape(struct cell: flux[0:n])");
        return;
    }
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            CXCursor field = field_named(program, record, operand->base);
            if (!clang_Cursor_isNull(field))
                apply_clause(program, field, clause, operand);
        }
    }
}

/* The whole of `counted_by(n)` if the attribute is at this token; else an empty span. */
static struct span counted_by_at(const struct source *source, size_t index)
{
    if (!token_in(source, index, "counted_by __counted_by__") ||
        !closing_bracket(source, index + 1))
        return (struct span){0};
    size_t opening = index - 1;
    while (opening && !token_in(source, opening, "__attribute__ __attribute [ ; { }"))
        opening--;
    bool is_gnu =
        token_is(source, opening + 1, "(") && closing_bracket(source, opening + 1) > index;
    if (!is_gnu && !(token_is(source, opening, "[") && token_is(source, opening - 1, "[")))
        return (struct span){0};
    size_t first = token_is(source, index - 1, "::") ? index - 2 : index;
    return (struct span){first, closing_bracket(source, index + 1) + 1};
}

static bool is_one_declarator(const struct source *source, size_t first, size_t last)
{
    for (size_t at = first; at < last; at++) {
        if (token_in(source, at, "; ,"))
            return false;
        at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
    }
    return true;
}

/* The attribute belongs to the declarator that it follows, or else to the next. */
static void read_counted_by(struct program *program, size_t index, struct span attribute)
{
    const struct source *source = program->source;
    CXCursor record = record_near(program, index, false), chosen = clang_getNullCursor();
    cursor_list fields = is_record(record) ? fields_of(record) : (cursor_list){0};
    EACH (field, fields) {
        size_t name = token_at(source, offset_of(*field));
        if (clang_Cursor_isNull(chosen) && (name > index || is_one_declarator(source, name, index)))
            chosen = *field;
    }
    if (clang_Cursor_isNull(chosen))
        return;
    struct operand bounds = {0};
    APPEND(bounds.ranges, (struct range){{0, 0}, {index + 2, attribute.end - 1}, true, index});
    struct declaration *declaration = declare(program, chosen);
    if (declaration->treatment <= TREAT_FOLLOW && !declaration->bounds.ranges.count &&
        check_bounds(program, chosen, &bounds)) {
        declaration->treatment = TREAT_FOLLOW;
        declaration->bounds = bounds;
    }
}

void read_declarations(struct program *program)
{
    EACH (directive, program->directives)
        if ((*directive)->kind == DIRECTIVE_SHAPE)
            read_pragma(program, *directive);
    for (size_t at = 1; at < program->source->tokens.count; at++) {
        struct span attribute = counted_by_at(program->source, at);
        if (!span_is_empty(attribute))
            read_counted_by(program, at, attribute);
    }
}

void remove_declarations(struct program *program)
{
    EACH (directive, program->directives)
        if ((*directive)->kind == DIRECTIVE_SHAPE)
            replace_span(&program->edits, (*directive)->line, "");
    for (size_t at = 1; at < program->source->tokens.count; at++) {
        struct span attribute = counted_by_at(program->source, at);
        if (!span_is_empty(attribute))
            replace_span(&program->edits, attribute, "");
    }
}
