/* Operands that name only a part of what a kernel indexes: s.q[1], s.q->a[0:4], a part of a vector,
 * two parts of one array. The kernel gets there from one device pointer, which must lead to the
 * named bytes, and not to a gap beside them. */
#include "compiler/lower/host/lowering.h"

static CXCursor first_child(CXCursor cursor)
{
    cursor_list children = children_of(cursor);
    return children.count && clang_isExpression(children.items[0].kind)
               ? unwrapped(children.items[0])
               : clang_getNullCursor();
}

static bool is_operator(CXCursor cursor, const char *names)
{
    return cursor.kind == CXCursor_CallExpr && is_one_of(name_of(cursor), names);
}

static bool is_step(CXCursor cursor)
{
    return cursor.kind == CXCursor_MemberRefExpr || cursor.kind == CXCursor_ArraySubscriptExpr ||
           (cursor.kind == CXCursor_UnaryOperator &&
            clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_Deref);
}

static const char *text_of(const struct lowering *lowering, CXCursor expression)
{
    const struct source *source = lowering->program->source;
    return span_text(source, span_of(source, expression));
}

bool starts_region(const struct lowering *lowering, const struct clause *clause)
{
    const struct directive *directive = lowering->directive;
    return clause->kind <= CLAUSE_CREATE &&
           (has_statement(directive) || directive->kind == DIRECTIVE_DECLARE);
}

CXCursor indexed_member(CXCursor element)
{
    CXCursor pointer = first_child(element);
    bool is_one = element.kind == CXCursor_ArraySubscriptExpr && is_step(pointer) &&
                  type_of(pointer).form == FORM_POINTER;
    return is_one ? pointer : clang_getNullCursor();
}

struct stored_pointer {
    const char *value; /* NULL if there is none */
    const char *text;
    struct type type;
    const char *typed; /* an expression of that type */
};

static struct stored_pointer plain_pointer(const struct lowering *lowering, CXCursor pointer)
{
    const char *text = text_of(lowering, pointer);
    struct type type = type_of(pointer);
    if (type.form == FORM_POINTER)
        return (struct stored_pointer){text, text, type, text};
    /* Only an instance of the template knows whether it is one. */
    const char *choice = format("::rootball_cxx::either<__typeof__(%s)>", text);
    return (struct stored_pointer){
        format("(%s::is_pointer ? (const void *)%s::address(%s) : 0)", choice, choice, text), text,
        type, text};
}

static bool may_be_pointer(const struct source *source, CXCursor base)
{
    enum form form = type_of(base).form;
    return form == FORM_POINTER ||
           (form == FORM_UNKNOWN && token_in(source, span_of(source, base).end, "[ ->"));
}

static struct stored_pointer pointer_in(const struct lowering *lowering, CXCursor owner)
{
    const char *text = text_of(lowering, owner);
    bool is_vector = equal(standard_name(type_of(owner)), "vector");
    const char *value = format("(%s).%s()", text, is_vector ? "data" : "get");
    return (struct stored_pointer){value, text, {.form = FORM_UNKNOWN}, value};
}

/* The last pointer on the way to an object, unless that is a plain variable. */
static struct stored_pointer pointer_before(const struct lowering *lowering, CXCursor object)
{
    for (; is_step(object) || is_operator(object, "operator[] operator-> operator*");
         object = first_child(object)) {
        CXCursor base = first_child(object);
        if (clang_Cursor_isNull(base))
            break;
        const char *class = standard_name(type_of(base));
        if (is_step(object) && is_step(base) && may_be_pointer(lowering->program->source, base))
            return plain_pointer(lowering, base);
        if (!is_step(object) && is_one_of(class, "vector unique_ptr shared_ptr"))
            return pointer_in(lowering, base);
        if (!is_step(object) && !equal(class, "array"))
            break;
    }
    return (struct stored_pointer){0};
}

/* The item is a copy of the pointer. What it carries is tracked, and can be named in place. With a
 * slot, it enters before the sections of the items that precede it. */
static void carry_target(struct lowering *lowering, const struct operand *operand,
                         struct stored_pointer pointer, const char *is_needless, bool has_slot)
{
    if (lowering->program->options.shallow)
        return;
    const char *held = local_name(lowering, format("held%zu_", lowering->item_count));
    text_add(&lowering->storage, "const void *%s;\n", held);
    text_add(&lowering->filling,
             "%s = (const void *)(%s);\n"
             "rootball_item_(&%s[%zu], !%s || %s ? ROOTBALL_ACC_DEVICEPTR : ROOTBALL_ACC_COPYIN, "
             "0, %s, &%s, sizeof(void *), %s, %s, 0, 0);\n",
             held, pointer.value, local_name(lowering, "items"), lowering->item_count++, held,
             is_needless, quoted(pointer.text), held,
             shape_expression(lowering->program, pointer.type, pointer.typed),
             has_slot ? format("&%s", held) : "0");
    APPEND(lowering->operands, operand);
}

void add_surroundings(struct lowering *lowering, const struct operand *operand, CXCursor object)
{
    struct stored_pointer pointer = pointer_before(lowering, object);
    if (pointer.value)
        carry_target(lowering, operand, pointer,
                     format("rootball_acc_has_copy((const void *)%s)",
                            address_of(lowering, text_of(lowering, object))),
                     false);
}

void add_rest_of_vector(struct lowering *lowering, const struct operand *operand)
{
    CXCursor vector = operand->meaning->expression;
    if (vector.kind == CXCursor_CallExpr && equal(name_of(vector), "data"))
        vector = first_child(first_child(vector));
    if (operand->ranges.count != 1 || clang_Cursor_isNull(vector) ||
        !equal(standard_name(type_of(vector)), "vector"))
        return;
    const struct range *range = operand->ranges.items;
    const struct source *source = lowering->program->source;
    struct stored_pointer elements = pointer_in(lowering, vector);
    const char *first = span_is_empty(range->first) ? "0" : span_text(source, range->first);
    const char *is_whole = span_is_empty(range->count)
                               ? format("!(%s)", first)
                               : format("(long)(%s) >= (long)(%s).size()",
                                        span_text(source, range->count), elements.text);
    carry_target(lowering, operand, elements,
                 format("%s || rootball_acc_has_copy((const void *)(%s + (%s)))", is_whole,
                        elements.value, first),
                 false);
}

/* ---- Two parts of one array ---- */

/* The pointer or array of which the operand names a section or an element, or a null cursor. */
static CXCursor divided_by(const struct lowering *lowering, const struct clause *clause,
                           const struct operand *operand)
{
    if (!starts_region(lowering, clause))
        return clang_getNullCursor();
    CXCursor named = operand->meaning->expression;
    if (operand->ranges.count)
        return named;
    return named.kind == CXCursor_ArraySubscriptExpr ? first_child(named) : clang_getNullCursor();
}

static bool has_other_part(const struct lowering *lowering, const struct operand *operand,
                           const char *array)
{
    const struct source *source = lowering->program->source;
    EACH (clause, lowering->directive->clauses) {
        EACH (other, clause->operands) {
            CXCursor divided = divided_by(lowering, clause, other);
            if (!clang_Cursor_isNull(divided) && equal(text_of(lowering, divided), array) &&
                !equal(span_text(source, other->whole), span_text(source, operand->whole)))
                return true;
        }
    }
    return false;
}

static void join_parts(struct lowering *lowering, const struct operand *operand, CXCursor array,
                       struct map *joined)
{
    const char *text = text_of(lowering, array);
    struct type type = type_of(array);
    if (!has_other_part(lowering, operand, text) || !set_add(joined, text))
        return;
    const struct source *source = lowering->program->source;
    const char *part = span_text(source, operand->base);
    if (operand->ranges.count && !span_is_empty(operand->ranges.items[0].first))
        part = format("(%s)[%s]", part, span_text(source, operand->ranges.items[0].first));
    else if (operand->ranges.count)
        part = format("(%s)[0]", part);
    const char *is_present =
        format("rootball_acc_has_copy((const void *)%s)", address_of(lowering, part));
    if (type.form == FORM_POINTER && !is_void(element_of(type))) {
        carry_target(lowering, operand, plain_pointer(lowering, array), is_present, true);
    } else if (type.self.kind == CXType_ConstantArray && is_compute(lowering->directive)) {
        add_room(lowering, type, text, is_present);
        APPEND(lowering->operands, operand);
    }
}

void add_gaps_between_parts(struct lowering *lowering)
{
    struct map joined = {0};
    EACH (clause, lowering->directive->clauses) {
        EACH (operand, clause->operands) {
            CXCursor array = divided_by(lowering, clause, operand);
            if (!clang_Cursor_isNull(array))
                join_parts(lowering, operand, array, &joined);
        }
    }
}
