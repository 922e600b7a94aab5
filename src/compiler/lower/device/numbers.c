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

void annotate_numbers(struct program *program)
{
    if (program->options.shallow || program->options.target == TARGET_MULTICORE)
        return;
    bool is_needed = makes_pointers_of_numbers(program);
    EACH (record, program->records) {
        cursor_list fields = is_system_offset(program, offset_of(*record)) ||
                                     clang_Cursor_isAnonymousRecordDecl(*record)
                                 ? (cursor_list){0}
                                 : fields_of(*record);
        EACH (field, fields) {
            if (!is_number(*field) || !may_be_translated(program, *field))
                continue;
            size_t end = token_at(program->source, offset_of(*field)) + 1;
            while (token_is(program->source, end, "[") && closing_bracket(program->source, end))
                end = closing_bracket(program->source, end) + 1;
            if (token_is(program->source, end, ")")) /* a pointer to a function */
                continue;
            insert_after(&program->device_edits, end - 1,
                         " __attribute__((annotate(\"" NUMBER_ANNOTATION "\")))");
            is_needed = true;
        }
    }
    if (is_needed)
        text_add(&program->device_edits.prologue, "%s", c_numbers);
}
