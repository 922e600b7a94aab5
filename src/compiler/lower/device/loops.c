/* The user's `for` stays as it is written. Text goes in three places: for the directive's line, at
 * the start of the loop's body, and after its end. */
#include "compiler/lower/device/loops.h"
#include "compiler/lower/device/atomics.h"
#include "compiler/lower/device/partials.h"
#include "compiler/lower/device/routines.h"
#include "compiler/lower/device/statics.h"

#include <string.h>

#define FIXED_LENGTH_REMEDY "declare an array, or name a section of a pointer"

/* ---- Private variables ---- */

/* One block for each level of pointers in p[a:n][b:m]; those of a level lead into the next. */
static void write_private_section(const struct nest *nest, const struct loop *loop,
                                  struct object private, struct loop_text *text)
{
    const char *array = format("(%s)", device_text(nest, private.base->span));
    const char *name = name_for_copy(nest, loop, private.base), *above = NULL, *rows = "1";
    struct type type = type_of(private.base->cursor);
    EACH (range, private.operand->ranges) {
        if (above && type.form == FORM_ARRAY)
            break;
        if (range->is_section && span_is_empty(range->count))
            error_at(nest->program->source, range->bracket,
                     "a private section of a pointer needs a length");
        const char *level = format("rootball_private%zu_", range->bracket);
        text_add(&text->before, "typedef %s %stype; long %sfirst = %s, %scount = %s;\n",
                 plain_type(nest, element_of(type), format("%s[0]", array)), level, level,
                 first_of(nest, range), level, count_of(nest, range, array));
        text_add(
            &text->after_enter,
            "%stype *%s = (%stype *)rootball_private(%s * %scount * sizeof(%stype)) - %sfirst;\n",
            level, level, level, rows, level, level, level);
        if (above)
            text_add(&text->after_enter,
                     "for (long rootball_at_ = 0; rootball_at_ < %s; rootball_at_++) "
                     "%s[%sfirst + rootball_at_] = %s + rootball_at_ * %scount;\n",
                     rows, above, above, level, level);
        else
            text_add(&text->after_enter, "%stype *%s = %s;\n", level, name, level);
        above = level;
        rows = format("%s * %scount", rows, level);
        array = format("%s[0]", array);
        type = element_of(type);
    }
    respell(nest, loop, private.base, name);
}

static void write_private(const struct nest *nest, const struct loop *loop, struct object private,
                          struct loop_text *text)
{
    struct type type = type_of(private.base->cursor);
    bool is_section = private.operand && private.operand->ranges.count;
    if (is_section &&
        (type.form != FORM_ARRAY || is_flexible(type) ||
         (private.operand->ranges.count > 1 && element_of(type).form == FORM_POINTER))) {
        write_private_section(nest, loop, private, text);
        return;
    }
    if (equal(standard_name(type), "vector"))
        error_at(nest->program->source, private.base->span.first,
                 "a std::vector cannot be private on a device\n  fix: " FIXED_LENGTH_REMEDY);
    const char *name = name_for_copy(nest, loop, private.base);
    const char *type_name = format("rootball_private%zu_", private.base->span.first);
    text_add(&text->before, "typedef %s %s;\n",
             plain_type(nest, type, device_text(nest, private.base->span)), type_name);
    text_add(&text->after_enter, "%s %s;\n", type_name, name);
    respell(nest, loop, private.base, name);
}

/* ---- Markers ---- */

static const char *size_of(const struct nest *nest, const struct loop *loop, enum clause_kind level)
{
    const struct clause *clause = has_clauses(loop) && !(loop->flags & ROOTBALL_LOOP_GANGS)
                                      ? find_clause(loop->clauses->directive, level)
                                      : NULL;
    return clause && clause->values.count
               ? format("(long)(%s)", device_text(nest, clause->values.items[0]))
               : "0";
}

/* The text for the three places. */
struct wrapping {
    const char *open, *open_body, *close_body, *close;
    const char *open_inner, *close_inner; /* the part of the body that has the fresh copies */
};

static bool has_markers(const struct nest *nest, const struct loop *loop)
{
    return !nest->construct ||
           (loop->flags & ROOTBALL_LOOP_GANGS ? nest->construct->kind == DIRECTIVE_PARALLEL
                                              : nest->construct->kind != DIRECTIVE_SERIAL);
}

static struct wrapping wrap(const struct nest *nest, const struct loop *loop,
                            const struct loop_text *text, const char *enter)
{
    bool is_marked = has_markers(nest, loop);
    return (struct wrapping){
        .open = format("{ %s{ %s%s{ %s\n", text_string(&text->before), text_string(&text->names),
                       is_marked ? enter : "", text_string(&text->after_enter)),
        .open_body = format("{ %s%s\n", is_marked ? "rootball_iteration(rootball_loop_); " : "",
                            text_string(&text->marks)),
        .open_inner = format("{ %s\n", text_string(&text->first)),
        .close_inner = format("%s}\n", text_string(&text->last)),
        .close_body = "}\n",
        .close = format("%s} %s%s} %s}\n", text_string(&text->before_leave),
                        is_marked ? "rootball_loop_leave(rootball_loop_); " : "",
                        text_string(&text->after_leave), text_string(&text->after))};
}

static const char *enter_marker(const struct nest *nest, const struct loop *loop)
{
    return format("const int rootball_loop_ = rootball_loop_enter(%u, %s, %s, %s); ", loop->flags,
                  size_of(nest, loop, CLAUSE_GANG), size_of(nest, loop, CLAUSE_WORKER),
                  size_of(nest, loop, CLAUSE_VECTOR));
}

/* Private variables are each gang's, so they go inside the loop over the gangs. */
static struct kernel_body wrap_gangs(const struct nest *nest, const struct loop *gangs)
{
    struct loop_text text = {0}, own = {0};
    EACH (private, gangs->privates)
        write_private(nest, gangs, *private, &own);
    mark_static_copies(nest, gangs, &own);
    write_reductions(nest, gangs, &text);
    struct wrapping around = wrap(nest, gangs, &text, enter_marker(nest, gangs));
    const char *head = has_markers(nest, gangs) ? "for (long rootball_gang_ = 0; rootball_gang_ < "
                                                  "rootball_gang_count(); rootball_gang_++) "
                                                : "";
    return (struct kernel_body){
        format("%s%s%s", around.open, head, around.open_body),
        format("{ %s%s%s", text_string(&own.before), text_string(&own.after_enter),
               around.open_inner),
        format("%s%s}\n", around.close_inner, text_string(&own.before_leave)),
        format("%s%s", around.close_body, around.close)};
}

/* `text` is the loop's own, or for a collapsed one, what it takes over from the loop around. */
static struct wrapping wrap_loop(const struct nest *nest, size_t index, struct loop_text *text)
{
    const struct loop *loop = nest->loops.items[index];
    const char *enter = enter_marker(nest, loop);
    if (loop->flags & ROOTBALL_LOOP_COLLAPSED) {
        *text = (struct loop_text){.marks = text->marks, .first = text->first, .last = text->last};
    } else {
        *text = (struct loop_text){0};
        write_reductions(nest, loop, text);
    }
    EACH (private, loop->privates)
        write_private(nest, loop, *private, text);
    mark_static_copies(nest, loop, text);
    struct wrapping wrapping = wrap(nest, loop, text, enter);
    bool is_innermost = index + 1 == nest->loops.count ||
                        !(nest->loops.items[index + 1]->flags & ROOTBALL_LOOP_COLLAPSED);
    if (is_innermost && text->first.length) {
        /* So that `continue` does not skip the end. */
        wrapping.open_body = format("%s%sdo\n", wrapping.open_body, wrapping.open_inner);
        wrapping.close_body = format("while (0); %s%s", wrapping.close_inner, wrapping.close_body);
    }
    return wrapping;
}

/* ---- Nests ---- */

/* A loop's own copy of a number is never shared, and must stay fit for a register. */
static bool is_reduced_locally(const struct nest *nest, const struct node *target)
{
    const struct loop *loop = loop_around(nest, target);
    const struct reduction *reduction = loop ? reduction_holding(nest, loop, target) : NULL;
    return reduction && reduction->method == METHOD_LOCAL &&
           (reduction->is_inherited || !is_sequential(nest, loop));
}

static void lower_atomics(const struct nest *nest)
{
    struct program *program = nest->program;
    EACH_NODE (node, nest->root) {
        const struct node *target =
            node->form == NODE_DIRECTIVE && node->directive->kind == DIRECTIVE_ATOMIC
                ? atomic_target(program, node)
                : NULL;
        if (target && !is_reduced_locally(nest, target))
            lower_atomic(program, &program->device_edits, node);
        if (target && !nest->construct)
            lower_atomic(program, &program->edits, node);
    }
}

static size_t end_of_head(const struct source *source, const struct loop *loop)
{
    return closing_bracket(source, loop->statement->span.first + 1);
}

/* Such as `unroll`, which must stay with its loop. */
static size_t before_pragmas(const struct source *source, size_t at)
{
    while (token(source, at - 1)->kind == TOKEN_PRAGMA_END)
        while (token(source, --at)->kind != TOKEN_PRAGMA)
            continue;
    return at;
}

static struct kernel_body lower_nest(const struct nest *nest)
{
    const struct source *source = nest->program->source;
    struct edits *edits = &nest->program->device_edits;
    struct kernel_body body =
        nest->construct ? wrap_gangs(nest, nest->loops.items[0]) : (struct kernel_body){0};
    struct wrapping *wrappings = allocate(nest->loops.count * sizeof *wrappings);
    struct loop_text text = {0};
    size_t first = nest->construct ? 1 : 0;
    for (size_t at = first; at < nest->loops.count; at++)
        wrappings[at] = wrap_loop(nest, at, &text);
    redirect_updates(nest);
    lower_atomics(nest);
    /* Of loops that end together, the inner one closes first. */
    for (size_t at = nest->loops.count; at-- > first;) {
        const struct loop *loop = nest->loops.items[at];
        size_t start = loop->statement->span.first;
        if (!has_clauses(loop))
            insert_before(edits, before_pragmas(source, start), wrappings[at].open);
        else if (loop->clauses->directive == nest->construct)
            body.open_body = format("%s%s", body.open_body, wrappings[at].open);
        else
            replace_span(edits, loop->clauses->directive->line, wrappings[at].open);
        insert_after(edits, end_of_head(source, loop), wrappings[at].open_body);
        insert_after(edits, statement_end(source, start) - 1,
                     format("%s%s", wrappings[at].close_body, wrappings[at].close));
    }
    return body;
}

struct kernel_body lower_kernel_body(struct program *program, const struct directive *construct)
{
    const struct nest *nest = nest_of(program, construct);
    return nest ? lower_nest(nest) : (struct kernel_body){"", "", "", ""};
}

void lower_routines(struct program *program)
{
    bind_routines(program);
    EACH (each, program->directives) {
        bool is_ours = (*each)->kind == DIRECTIVE_LOOP || (*each)->kind == DIRECTIVE_ATOMIC;
        const struct nest *nest = is_ours ? nest_of(program, *each) : NULL;
        if (nest)
            lower_nest(nest);
    }
}
