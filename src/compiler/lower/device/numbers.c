/* Annotates the numbers that share a word with a pointer, for codegen/numbers.c. */
#include "compiler/analysis/numbers.h"
#include "compiler/analysis/casts.h"
#include "compiler/analysis/members.h"
#include "compiler/codegen/record.h"
#include "compiler/lower/embedded.h"
#include "compiler/lower/passes.h"

static bool holds_pointers(CXCursor field)
{
    struct type type = innermost(type_of(field));
    return type.form == FORM_POINTER || has_pointers(type);
}

/* A double that equals an address is below 1e-308, and stays there if it is translated. */
static bool is_number(CXCursor field)
{
    struct type type = innermost(type_of(field));
    return type.form != FORM_UNKNOWN && type.self.kind != CXType_Double &&
           !clang_Cursor_isBitField(field) && !holds_pointers(field) && !*standard_name(type);
}

static bool shares_word_with_pointer(CXCursor field)
{
    CXCursor around = union_around(field);
    cursor_list others = clang_Cursor_isNull(around) ? (cursor_list){0} : fields_of(around);
    EACH (other, others)
        if (holds_pointers(*other) &&
            (!clang_equalCursors(clang_getCursorSemanticParent(*other),
                                 clang_getCursorSemanticParent(field)) ||
             clang_equalCursors(clang_getCursorSemanticParent(field), around)))
            return true;
    return false;
}

static bool may_be_translated(const struct program *program, CXCursor field)
{
    bool is_word = clang_Type_getSizeOf(innermost(type_of(field)).self) == sizeof(void *);
    return shares_word_with_pointer(field) || is_cast_to_pointer(program, field) ||
           (is_word && may_be_read_as_pointer(program, field));
}

static const char *annotation_for(const struct program *program, CXCursor field)
{
    if (!is_number(field))
        return NULL;
    if (may_be_translated(program, field))
        return NUMBER_ANNOTATION;
    return is_meant_for_pointers(field) ? format(CAST_ANNOTATION "%s", member_key(field)) : NULL;
}

static bool annotate(struct program *program, CXCursor field, const char *annotation)
{
    size_t end = token_at(program->source, offset_of(field)) + 1;
    while (token_is(program->source, end, "[") && closing_bracket(program->source, end))
        end = closing_bracket(program->source, end) + 1;
    if (token_is(program->source, end, ")")) /* a pointer to a function */
        return false;
    insert_after(&program->device_edits, end - 1,
                 format(" __attribute__((annotate(%s)))", quoted(annotation)));
    return true;
}

void annotate_numbers(struct program *program)
{
    if (program->options.shallow || program->options.target == TARGET_MULTICORE)
        return;
    string_list holding = {0}; /* the annotations that this unit makes true */
    bool needs_functions = makes_pointers_of_numbers(program);
    if (needs_functions)
        APPEND(holding, NUMBER_ANNOTATION);
    EACH (record, program->records) {
        cursor_list fields = is_system_offset(program, offset_of(*record)) ||
                                     clang_Cursor_isAnonymousRecordDecl(*record)
                                 ? (cursor_list){0}
                                 : fields_of(*record);
        EACH (field, fields) {
            const char *annotation = annotation_for(program, *field);
            if (!annotation || !annotate(program, *field, annotation))
                continue;
            needs_functions = true;
            if (equal(annotation, NUMBER_ANNOTATION))
                add_once(&holding, NUMBER_ANNOTATION);
            if (is_cast_to_pointer(program, *field))
                add_once(&holding, format(CAST_ANNOTATION "%s", member_key(*field)));
        }
    }
    if (casts_any_integer(program) && contains(&holding, NUMBER_ANNOTATION))
        APPEND(holding, CAST_ANNOTATION);
    if (needs_functions)
        text_add(&program->device_edits.prologue, "%s", c_numbers);
    EACH (name, holding)
        text_add(&program->device_edits.prologue,
                 "char rootball_annotation%td_ __asm__(%s) __attribute__((weak, nodebug)) = 0;\n",
                 name - holding.items, quoted(*name));
}
