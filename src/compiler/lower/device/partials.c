/* The scheduler reduces only numbers in local variables, so a loop gets a local for whatever it
 * reduces. A large array has a partial result for each subteam instead, which atomics fold into
 * it. prelude/reductions.inc has the steps for one number, and here they are applied to each. */
#include "compiler/lower/device/partials.h"
#include "compiler/lower/device/atomics.h"

const char *device_text(const struct nest *nest, struct span span)
{
    return edited_text(&nest->program->device_edits, span);
}

const char *plain_type(const struct nest *nest, struct type type, const char *expression)
{
    /* A template takes no array whose length varies. */
    return format(!nest->program->is_cxx       ? "__typeof_unqual__(%s)"
                  : is_variably_modified(type) ? "__typeof__(%s)"
                                               : "rootball_plain_<__typeof__(%s)>",
                  expression);
}

static const char *own_name(const char *what, const struct loop *loop, const struct node *object)
{
    return format("rootball_%s%zu_%zu_", what, loop->number, object->span.first);
}

const char *name_for_copy(const struct nest *nest, const struct loop *loop,
                          const struct node *object)
{
    return object->variable && object->span.end == object->span.first + 1
               ? token_text(nest->program->source, object->span.first)
               : own_name("copy", loop, object);
}

void respell(const struct nest *nest, const struct loop *loop, const struct node *object,
             const char *text)
{
    /* The loop of a combined construct is inside the gangs, and so are its clauses. */
    bool has_loop = loop->flags & ROOTBALL_LOOP_GANGS && nest->construct->with_loop;
    EACH_NODE (node, has_loop ? nest->root : loop->statement)
        if (is_same_code(nest->program->source, node, object) && !is_only_measured(node))
            replace_span(&nest->program->device_edits, node->span, text);
}

const char *first_of(const struct nest *nest, const struct range *range)
{
    return span_is_empty(range->first) ? "0L"
                                       : format("(long)(%s)", device_text(nest, range->first));
}

const char *count_of(const struct nest *nest, const struct range *range, const char *array)
{
    if (!range->is_section)
        return "1L";
    return span_is_empty(range->count) ? format("((long)(sizeof(%s) / sizeof(%s)[0]) - %s)", array,
                                                array, first_of(nest, range))
                                       : format("(long)(%s)", device_text(nest, range->count));
}

/* ---- Steps ---- */

struct writer {
    const struct nest *nest;
    const struct loop *loop;
    const struct reduction *reduction;
    struct loop_text *text;
    const char *original;      /* as the code around the loop spells it */
    const char *type;          /* a name for the object's, or for that of a section's elements */
    const char *first, *count; /* a section's; else NULL */
};

struct step {
    const struct writer *writer;
    const char *name;
    struct text *out;
    size_t depth;
};

static void step_through(struct step step, struct type type, const char *to, const char *from);

/* The scheduler must see a local's numbers one by one. */
static void step_through_array(struct step step, struct type element, long length,
                               const char *count, const char *to, const char *from)
{
    if (step.writer->reduction->method == METHOD_LOCAL) {
        for (long at = 0; at < length; at++)
            step_through(step, element, format("%s[%ld]", to, at), format("%s[%ld]", from, at));
        return;
    }
    const char *at = format("rootball_at%zu_", step.depth++);
    text_add(step.out, "for (long %s = 0; %s < %s; %s++) { ", at, at, count, at);
    step_through(step, element, format("%s[%s]", to, at), format("%s[%s]", from, at));
    text_add(step.out, "}\n");
}

static void step_through(struct step step, struct type type, const char *to, const char *from)
{
    const struct writer *writer = step.writer;
    cursor_list members = reduced_members(type);
    EACH (member, members)
        step_through(step, type_of(*member), format("%s.%s", to, name_of(*member)),
                     format("%s.%s", from, name_of(*member)));
    if (members.count)
        return;
    if (type.form == FORM_ARRAY) {
        step_through_array(step, element_of(type), (long)clang_getArraySize(type.self),
                           format("(long)(sizeof(%s) / sizeof(%s)[0])", from, from), to, from);
        return;
    }
    const char *number = plain_type(writer->nest, type, from);
    if (type.self.kind == CXType_Enum && !writer->nest->program->is_cxx)
        number = take_string(clang_getTypeSpelling(
            clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type.self))));
    text_add(step.out, "rootball_reduce_(ROOTBALL_%s_, %d, %s, (%s *)&%s, (%s *)&%s);\n", step.name,
             (int)writer->reduction->operation, equal(step.name, "MARK") ? "rootball_loop_" : "0",
             number, to, number, from);
}

/* `to` and `from` are objects, or for a section, arrays of `count` elements. */
static void add_step(const struct writer *writer, struct text *out, const char *name,
                     const char *count, const char *to, const char *from)
{
    struct step step = {writer, name, out, 0};
    struct type type = element_type(writer->reduction->object);
    if (count)
        step_through_array(step, type, writer->reduction->length, count, to, from);
    else
        step_through(step, type, to, from);
}

/* ---- The methods ---- */

static const char *name_in(const struct writer *writer, const char *what)
{
    return own_name(what, writer->loop, writer->reduction->object.base);
}

static void add_marks(const struct writer *writer, const char *local)
{
    struct type type = element_type(writer->reduction->object);
    if (is_sequential(writer->nest, writer->loop))
        return;
    if (writer->reduction->is_implicit && !number_kind_of(type))
        text_add(&writer->text->marks, "rootball_guess_(%d, rootball_loop_, &%s);\n",
                 (int)writer->reduction->operation, local);
    else
        add_step(writer, &writer->text->marks, "MARK", writer->count, local, local);
}

/* The loop runs as written, on a copy. */
static void write_copy(const struct writer *writer)
{
    const struct node *object = writer->reduction->object.base;
    const char *value = name_in(writer, "value"),
               *name = name_for_copy(writer->nest, writer->loop, object);
    struct loop_text *text = writer->text;
    text_add(&text->before, "%s %s = %s;\n", writer->type, value, writer->original);
    text_add(&text->names, "%s %s = %s;\n", writer->type, name, value);
    add_marks(writer, name);
    text_add(&text->after_leave, "%s = %s;\n", value, name);
    text_add(&text->after, "%s = %s;\n", writer->original, value);
    respell(writer->nest, writer->loop, object, name);
}

/* The loop adds up from nothing. Where no clause says that the object exists, it is then touched
 * only if the loop would have touched it. */
static void write_difference(const struct writer *writer)
{
    const char *total = name_in(writer, "total"), *none = name_in(writer, "none");
    struct loop_text *text = writer->text;
    text_add(&text->before, "%s %s;\n", writer->type, total);
    add_step(writer, &text->before, "START", NULL, total, total);
    add_marks(writer, total);
    if (writer->reduction->is_implicit) {
        text_add(&text->after, "%s %s; ", writer->type, none);
        add_step(writer, &text->after, "START", NULL, none, none);
        text_add(&text->after, "if (%s != %s) ", total, none);
    }
    add_step(writer, &text->after, writer->reduction->is_contended ? "FOLD" : "COMBINE", NULL,
             writer->original, total);
    respell(writer->nest, writer->loop, writer->reduction->object.base, total);
}

/* Subscripts that vary would keep the total itself out of registers. */
static void write_afresh(const struct writer *writer)
{
    const struct node *object = writer->reduction->object.base;
    const char *total = name_in(writer, "total"),
               *name = name_for_copy(writer->nest, writer->loop, object);
    const char *share = writer->count ? name_in(writer, "share") : name;
    const char *length = writer->count ? format("[%ld]", writer->reduction->length) : "";
    struct loop_text *text = writer->text;
    text_add(&text->before, "%s %s%s;\n", writer->type, total, length);
    add_step(writer, &text->before, "START", writer->count, total, total);
    add_marks(writer, total);
    text_add(&text->first, "%s %s%s;\n", writer->type, share, length);
    add_step(writer, &text->first, "START", writer->count, share, share);
    add_step(writer, &text->last, "COMBINE", writer->count, total, share);
    add_step(
        writer, &text->after, writer->reduction->is_contended ? "FOLD" : "COMBINE", writer->count,
        writer->count ? format("(&%s[%s])", writer->original, writer->first) : writer->original,
        total);
    respell(writer->nest, writer->loop, object,
            writer->count ? format("(%s - %s)", share, writer->first) : name);
}

static void write_partial(const struct writer *writer)
{
    const struct node *object = writer->reduction->object.base;
    const char *original = name_in(writer, "original"), *partial = name_in(writer, "partial");
    const char *kept = name_in(writer, "kept"), *type = writer->type;
    struct loop_text *text = writer->text;
    text_add(&text->before, "%s *%s = (%s *)&%s%s; long %s = %s;\n", type, original, type,
             writer->original, writer->count ? format("[%s]", writer->first) : "", kept,
             writer->count ? writer->count : "1");
    if (writer->reduction->method == METHOD_UPDATES) {
        text_add(&text->after_enter,
                 "char *%s = (char *)rootball_tally(rootball_loop_, %s, %s * sizeof(%s));\n",
                 name_in(writer, "tally"), original, kept, type);
        return;
    }
    text_add(&text->after_enter, "%s *%s = (%s *)rootball_private(%s * sizeof(%s));\n", type,
             partial, type, kept, type);
    respell(writer->nest, writer->loop, object,
            writer->count ? format("(%s - %s)", partial, writer->first) : format("(*%s)", partial));
    add_step(writer, &text->after_enter, "START", kept, partial, partial);
    add_step(writer, &text->before_leave, "FOLD", kept, original, partial);
}

static bool has_rows(const struct reduction *reduction)
{
    return innermost(element_type(reduction->object)).form == FORM_POINTER;
}

static bool runs_as_written(const struct nest *nest, const struct loop *loop,
                            const struct reduction *reduction)
{
    if (loop->flags & ROOTBALL_LOOP_GANGS)
        return false;
    return is_sequential(nest, loop) || reduction->is_unproved ||
           (reduction->is_implicit && !(loop->flags & ROOTBALL_LOOP_INDEPENDENT));
}

/* The outermost loop around the node that sends its updates to a tally, or NULL. */
static const struct loop *keeper_of(const struct nest *nest, const struct loop *loop,
                                    const struct node *node)
{
    const struct loop *keeper = NULL;
    for (const struct reduction *reduction;
         loop && (reduction = reduction_holding(nest, loop, node)) &&
         reduction->method == METHOD_UPDATES;
         loop = loop->outer)
        if (!runs_as_written(nest, loop, reduction) && !has_rows(reduction) &&
            !(loop->flags & (ROOTBALL_LOOP_GANGS | ROOTBALL_LOOP_COLLAPSED)))
            keeper = loop;
    return keeper;
}

static bool needs_difference(const struct reduction *reduction)
{
    if (reduction->is_implicit && !number_kind_of(element_type(reduction->object)))
        return false;
    return reduction->is_contended || (reduction->is_implicit && !reduction->is_inherited &&
                                       !reduction->object.base->variable);
}

static void write_reduction(struct writer writer)
{
    const struct reduction *reduction = writer.reduction;
    const struct operand *operand = reduction->object.operand;
    bool is_section = operand && operand->ranges.count;
    writer.type = name_in(&writer, "type");
    text_add(&writer.text->before, "typedef %s %s;\n",
             plain_type(writer.nest, element_type(reduction->object),
                        format("%s%s", writer.original, is_section ? "[0]" : "")),
             writer.type);
    if (is_section) {
        writer.first = name_in(&writer, "first");
        writer.count = count_of(writer.nest, &operand->ranges.items[0], writer.original);
        text_add(&writer.text->before, "long %s = %s;\n", writer.first,
                 first_of(writer.nest, &operand->ranges.items[0]));
    }
    if (reduction->method != METHOD_LOCAL)
        write_partial(&writer);
    else if (reduction->starts_afresh)
        write_afresh(&writer);
    else if (needs_difference(reduction))
        write_difference(&writer);
    else
        write_copy(&writer);
}

/* The clause may belong to another loop, but a mention in this one is spelled as the loop needs. */
static const char *spelling_in(const struct nest *nest, const struct loop *loop,
                               const struct node *object)
{
    EACH_NODE (node, loop->statement)
        if (!node->is_in_clause && is_same_code(nest->program->source, node, object) &&
            !is_private(nest, loop, node) && !is_only_measured(node))
            return format("(%s)", device_text(nest, node->span));
    return NULL;
}

void write_reductions(const struct nest *nest, const struct loop *loop, struct loop_text *text)
{
    EACH (reduction, loop->reductions) {
        const struct node *object = reduction->object.base;
        const char *original = spelling_in(nest, loop, object);
        if (original && !runs_as_written(nest, loop, reduction) &&
            (reduction->method != METHOD_UPDATES || keeper_of(nest, loop, object) == loop))
            write_reduction((struct writer){nest, loop, reduction, text, .original = original});
    }
}

/* An update that no atomic spells works on the identity, and what it makes of that is folded in. */
static void fold_update(const struct nest *nest, const struct loop *loop, struct node *target)
{
    const struct update *update = target->update;
    struct node *statement = update->branch ? update->branch : update->assignment;
    struct reduction reduction = {{target, NULL}, update->operation, .method = METHOD_LOCAL};
    const struct writer writer = {nest, loop, .reduction = &reduction};
    const char *original = format("(%s)", device_text(nest, target->span)),
               *share = name_in(&writer, "share");
    struct text before = {0}, after = {0};
    text_add(&before, "({ %s %s; ", plain_type(nest, type_of(target->cursor), original), share);
    add_step(&writer, &before, "START", NULL, share, share);
    text_add(&after, "; ");
    add_step(&writer, &after, "FOLD", NULL, original, share);
    text_add(&after, "})%s\n", update->branch ? ";" : "");
    struct edits *edits = &nest->program->device_edits;
    EACH_NODE (node, statement)
        if (node->update == update)
            replace_span(edits, node->span, share);
    insert_before(edits, statement->span.first, before.data);
    insert_after(edits,
                 (update->branch ? statement_end(nest->program->source, statement->span.first)
                                 : statement->span.end) -
                     1,
                 after.data);
}

static void redirect_update(const struct nest *nest, struct node *target)
{
    const struct loop *loop = loop_around(nest, target), *keeper = keeper_of(nest, loop, target);
    const struct reduction *reduction =
        loop ? reduction_holding(nest, keeper ? keeper : loop, target) : NULL;
    if (!reduction ? !target->update->is_atomic
                   : reduction->method != METHOD_UPDATES || is_private(nest, keeper, target) ||
                         (nest->construct && nest->construct->kind != DIRECTIVE_PARALLEL &&
                          is_sequential(nest, loop) && !keeper && !has_rows(reduction)))
        return;
    if (loop && !target->update->can_be_atomic) {
        fold_update(nest, loop, target);
        return;
    }
    const struct writer writer = {nest, keeper, .reduction = reduction};
    const struct node *assignment = target->parent;
    replace_span(&nest->program->device_edits, assignment->span,
                 keeper && reduction
                     ? redirected_update(nest->program, assignment, name_in(&writer, "original"),
                                         name_in(&writer, "tally"),
                                         format("%s * sizeof(%s)", name_in(&writer, "kept"),
                                                name_in(&writer, "type")))
                     : redirected_update(nest->program, assignment, NULL, NULL, NULL));
}

void redirect_updates(const struct nest *nest)
{
    EACH_NODE (node, nest->root)
        if (node->update && node == child_of(node->update->assignment, 0) && !atomic_around(node))
            redirect_update(nest, node);
}
