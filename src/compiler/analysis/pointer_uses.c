/* How a kernel uses a pointer, as far as the tokens around each use tell. */
#include "compiler/analysis/program.h"

/* Helpers that hand a pointer on rarely go deeper; recursion must end somewhere. */
enum { MAX_CALL_DEPTH = 6 };

static const char comparisons[] = "< <= > >= == !=";

bool assigns(const struct source *source, const struct directive *construct, const char *name)
{
    for (size_t at = construct->statement.first; at < construct->statement.end; at++)
        if (token_is(source, at, name) && !token_in(source, at - 1, ". -> *") &&
            (token_in(source, at + 1, "= += -= *= /= %= &= |= ^= ++ --") ||
             (token_in(source, at - 1, "++ --") && !token_in(source, at + 1, "[ -> . ("))))
            return true;
    return false;
}

bool is_loop_index(const struct source *source, const struct capture *capture)
{
    EACH (use, capture->uses)
        if (token_is(source, use->first - 2, "for") && token_is(source, use->end, "="))
            return true;
    return false;
}

bool is_set_first(const struct source *source, const struct capture *capture)
{
    struct span use = capture->uses.items[0];
    bool starts_loop = token_is(source, use.first - 2, "for");
    if (!token_is(source, use.end, "=") ||
        !(starts_loop || token_in(source, use.first - 1, "; { }")))
        return false;
    /* The other uses must come after the assignment, and before its block or loop ends. */
    size_t assigned = statement_end(source, use.first), end = assigned;
    if (starts_loop)
        end = statement_end(source, use.first - 2);
    else
        while (statement_end(source, end))
            end = statement_end(source, end);
    EACH (other, capture->uses)
        if (other != capture->uses.items && (other->first < assigned || other->first >= end))
            return false;
    return true;
}

static bool is_pointer_at(const struct program *program, size_t index)
{
    EACH (variable, program->variables)
        if ((*variable)->type.form == FORM_POINTER &&
            token_is(program->source, index, (*variable)->name))
            return !token_in(program->source, index + 1, "[ -> (");
    return false;
}

bool is_only_compared(const struct program *program, const struct capture *capture)
{
    const struct source *source = program->source;
    EACH (use, capture->uses) {
        size_t before = use->first - 1, after = use->end;
        bool is_right = (token_in(source, before, comparisons) || token_is(source, before, "-")) &&
                        !token_in(source, after, "[ -> + - ++ --");
        bool is_left = !token_in(source, before, "* & + ++ --") &&
                       (token_in(source, after, comparisons) ||
                        (token_is(source, after, "-") && is_pointer_at(program, after + 1)));
        if (!is_left && !is_right)
            return false;
    }
    return true;
}

static bool reaches_one_object(const struct program *program, struct span use, unsigned depth);

static bool parameter_reaches_one_object(const struct program *program,
                                         const struct function *callee, unsigned index,
                                         unsigned depth)
{
    const struct source *source = program->source;
    CXCursor parameter = clang_Cursor_getArgument(callee->cursor, index);
    if (!callee->is_defined || parameter.kind != CXCursor_ParmDecl)
        return false;
    const char *name = name_of(parameter);
    for (size_t at = span_of(source, parameter).end; at < callee->extent.end; at++)
        if (token_is(source, at, name) && !token_in(source, at - 1, ". ->") &&
            !reaches_one_object(program, (struct span){at, at + 1}, depth + 1))
            return false;
    return true;
}

/* `use` is a whole argument. Every function of the callee's name must agree. */
static bool argument_reaches_one_object(const struct program *program, struct span use,
                                        unsigned depth)
{
    const struct source *source = program->source;
    size_t open = use.first - 1, nesting = 0;
    unsigned index = 0;
    for (; open && (nesting || !token_in(source, open, "( [ {")); open--) {
        nesting += token_in(source, open, ") ] }");
        nesting -= token_in(source, open, "( [ {");
        index += !nesting && token_is(source, open, ",");
    }
    if (token_is(source, open - 1, "if"))
        return true;
    bool is_known = false;
    EACH (each, program->functions) {
        if (!token_is(source, open, "(") || !token_is(source, open - 1, (*each)->name))
            continue;
        if (!parameter_reaches_one_object(program, *each, index, depth))
            return false;
        is_known = true;
    }
    return is_known;
}

static bool reaches_one_object(const struct program *program, struct span use, unsigned depth)
{
    const struct source *source = program->source;
    size_t before = use.first - 1, after = use.end;
    if (token_is(source, after, "->"))
        return true;
    if (token_is(source, before, "*"))
        return !token_in(source, after, "[ ++ --") && !token_is(source, before - 1, "&") &&
               !(token_is(source, before - 1, "(") && token_is(source, before - 2, "&"));
    if (token_in(source, after, "== != && ?") && token_in(source, before, "( ! && || return"))
        return true;
    return depth < MAX_CALL_DEPTH && token_in(source, before, "( ,") &&
           token_in(source, after, ") ,") && argument_reaches_one_object(program, use, depth);
}

bool use_reaches_one_object(const struct program *program, struct span use)
{
    return reaches_one_object(program, use, 0);
}

/* Old code ends a struct with `data[1]` and allocates more. */
static bool may_overrun_its_type(struct type type)
{
    if (type.form != FORM_RECORD)
        return type.form == FORM_ARRAY || is_void(type);
    cursor_list fields = fields_of(definition_of(type));
    return fields.count && clang_getArraySize(type_of(fields.items[fields.count - 1]).self) == 1;
}

bool points_at_one_object(const struct program *program, const struct capture *capture)
{
    EACH (use, capture->uses)
        if (!reaches_one_object(program, *use, 0))
            return false;
    return !may_overrun_its_type(element_of(capture->type));
}
