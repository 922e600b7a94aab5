/* One operand becomes one struct rootball_acc_item. Sizes and bounds stay expressions, for the
 * compiler to work out; libclang only says which levels are pointers. Where it cannot, in a
 * template, the functions of rootball_cxx answer for each instance. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/operands.h"
#include "compiler/analysis/tree.h"
#include "compiler/lower/host/lowering.h"

struct item {
    const char *clause, *flags, *text, *base, *slot;
    const char *object; /* an expression for one innermost element */
    struct type type;   /* of `object` */
    const char *size;   /* if it is not that of the type */
    size_t first_range;
};

static const char *clause_constant(enum clause_kind kind)
{
    static const char *const names[] = {[CLAUSE_COPY] = "COPY",
                                        [CLAUSE_COPYIN] = "COPYIN",
                                        [CLAUSE_COPYOUT] = "COPYOUT",
                                        [CLAUSE_CREATE] = "CREATE",
                                        [CLAUSE_PRESENT] = "PRESENT",
                                        [CLAUSE_NO_CREATE] = "NO_CREATE",
                                        [CLAUSE_DELETE] = "DELETE",
                                        [CLAUSE_ATTACH] = "ATTACH",
                                        [CLAUSE_DETACH] = "DETACH",
                                        [CLAUSE_UPDATE_SELF] = "SELF",
                                        [CLAUSE_UPDATE_DEVICE] = "DEVICE",
                                        [CLAUSE_DEVICEPTR] = "DEVICEPTR",
                                        [CLAUSE_DEVICE_RESIDENT] = "CREATE",
                                        [CLAUSE_LINK] = "CREATE"};
    return format("ROOTBALL_ACC_%s", names[kind]);
}

static struct item new_item(const struct lowering *lowering, const char *clause, const char *text,
                            struct type type)
{
    return (struct item){.clause = clause,
                         .flags = lowering->program->options.shallow ? "ROOTBALL_ACC_SHALLOW" : "0",
                         .text = text,
                         .slot = "0",
                         .object = format("(%s)", text),
                         .type = type,
                         .first_range = lowering->range_count};
}

static void add_flags(struct item *item, const char *flags)
{
    item->flags = format("(int)%s | (int)(%s)", item->flags, flags);
}

/* A pointer to a class that is only declared takes no subscript. */
static void step_down(struct item *item)
{
    item->object = format(item->type.form == FORM_POINTER ? "(*%s)" : "%s[0]", item->object);
    item->type = element_of(item->type);
}

static const char *size_of(const struct lowering *lowering, const struct item *item)
{
    return size_expression(lowering->program, item->type, item->object,
                           lowering->directive->line.first);
}

static size_t finish(struct lowering *lowering, const struct item *item)
{
    size_t rank = lowering->range_count - item->first_range;
    text_add(&lowering->filling,
             "rootball_item_(&%s[%zu], %s, %s, %s, (const void *)(%s), %s, %s, (const void *)(%s), "
             "%zu, %s + %zu);\n",
             local_name(lowering, "items"), lowering->item_count, item->clause, item->flags,
             quoted(item->text), item->base, item->size ? item->size : size_of(lowering, item),
             shape_expression(lowering->program, item->type, item->object), item->slot, rank,
             local_name(lowering, "ranges"), item->first_range);
    if (lowering->program->is_cxx && item->type.form >= FORM_RECORD &&
        !lowering->program->options.shallow)
        text_add(&lowering->filling, "::rootball_cxx::widen<__typeof__(%s)>(%s + %zu);\n",
                 item->object, local_name(lowering, "items"), lowering->item_count);
    const struct kernel *kernel = lowering->directive->kernel;
    const unsigned long members = kernel && innermost(item->type).form == FORM_RECORD
                                      ? members_through(kernel, item->text)
                                      : 0;
    if (members)
        text_add(&lowering->filling, "%s[%zu].members = %#lxUL;\n", local_name(lowering, "items"),
                 lowering->item_count, members);
    return lowering->item_count++;
}

static void add_range(struct lowering *lowering, struct item *item, const char *first,
                      const char *count)
{
    const char *indirect = item->type.form == FORM_POINTER ? "1" : "0";
    if (lowering->range_count == item->first_range)
        indirect = "0";
    else if (item->type.form >= FORM_RECORD)
        indirect =
            format("::rootball_cxx::is_indirect(%s)", format("(__typeof__(%s) *)0", item->object));
    step_down(item);
    text_add(&lowering->filling, "rootball_range_(&%s[%zu], (long)(%s), (long)(%s), %s, %s);\n",
             local_name(lowering, "ranges"), lowering->range_count++, first, count,
             size_of(lowering, item), indirect);
}

static const char *whole_length(const struct item *item)
{
    if (item->type.form == FORM_ARRAY)
        return format("(sizeof(%s[0]) ? sizeof(%s) / sizeof(%s[0]) : 0)", item->object,
                      item->object, item->object);
    return format("::rootball_cxx::length(%s)", item->object);
}

static void add_whole_dimensions(struct lowering *lowering, struct item *item)
{
    while (item->type.form == FORM_ARRAY)
        add_range(lowering, item, "0", whole_length(item));
}

static bool add_section(struct lowering *lowering, struct item *item, const struct range *range)
{
    struct source *source = lowering->program->source;
    enum form form = item->type.form;
    if (form == FORM_SCALAR || (form == FORM_RECORD && !lowering->program->is_cxx))
        return error_at(source, range->bracket,
                        format("'%s' is not a pointer or an array%s", item->text,
                               lowering->range_count > item->first_range ? " at this level" : ""));
    const char *first = span_is_empty(range->first) ? "0" : span_text(source, range->first);
    const char *count = range->is_section ? span_text(source, range->count) : "1";
    if (!*count && (form == FORM_POINTER || item->type.self.kind == CXType_IncompleteArray))
        return error_at(source, range->bracket,
                        format("the length of '%s' must be given, as in [0:n]", item->text));
    if (!*count)
        count = format("(long)%s - (long)(%s)", whole_length(item), first);
    add_range(lowering, item, first, count);
    return true;
}

const char *address_of(const struct lowering *lowering, const char *object)
{
    return format(lowering->program->is_cxx ? "__builtin_addressof(%s)" : "&(%s)", object);
}

/* Taking a local pointer's address would keep it out of registers, for nothing unless the variable
 * itself is on the device. */
static const char *slot_of(const struct lowering *lowering, const struct meaning *meaning,
                           const char *object)
{
    const struct variable *variable = meaning->variable;
    if (meaning->type.form == FORM_ARRAY)
        return "0";
    if (variable && (clang_Cursor_getStorageClass(variable->cursor) == CX_SC_Register ||
                     !(variable->is_static || variable->is_reference || variable->is_named_whole)))
        return "0";
    enum CXCursorKind kind = meaning->expression.kind;
    bool is_lvalue =
        variable || kind == CXCursor_MemberRefExpr || kind == CXCursor_ArraySubscriptExpr ||
        (kind == CXCursor_UnaryOperator &&
         clang_getCursorUnaryOperatorKind(meaning->expression) == CXUnaryOperator_Deref);
    if (is_lvalue && meaning->type.form == FORM_POINTER)
        return format("&%s", object);
    return lowering->program->is_cxx ? format("::rootball_cxx::slot(%s)", object) : "0";
}

static void aim_at_target(struct item *item)
{
    item->base = item->object;
    add_flags(item, "ROOTBALL_ACC_BARE");
    do
        step_down(item);
    while (item->type.form == FORM_ARRAY);
}

/* A pointer's target, or else the object: which, only the instance knows. */
static void aim_at_either(struct item *item)
{
    const char *choice = format("::rootball_cxx::either<__typeof__%s>", item->object);
    add_flags(item, format("(%s::is_pointer ? ROOTBALL_ACC_BARE : 0)", choice));
    item->base = format("%s::address%s", choice, item->object);
    item->object = format("*(typename %s::target *)0", choice);
}

static void aim_at_object(struct lowering *lowering, struct item *item)
{
    item->base = item->type.form == FORM_ARRAY ? item->object : address_of(lowering, item->object);
    if (item->type.self.kind == CXType_IncompleteArray)
        aim_at_target(item);
    else
        add_whole_dimensions(lowering, item);
}

/* Through a pointer to const, an update or an exit may well fetch what others have written. */
static bool is_read_only(const struct lowering *lowering, const struct meaning *meaning,
                         const struct item *item)
{
    bool is_const_object = meaning->variable && !meaning->variable->is_reference &&
                           meaning->type.form != FORM_POINTER && is_immutable(meaning->type);
    bool has_mutable = lowering->program->is_cxx && item->type.form >= FORM_RECORD;
    return item->type.is_const &&
           (is_const_object || (is_compute(lowering->directive) && !has_mutable));
}

static bool check_pointer_operand(struct lowering *lowering, const struct clause *clause,
                                  const struct operand *operand)
{
    struct source *source = lowering->program->source;
    enum form form = operand->meaning->type.form;
    if (form == FORM_POINTER || form == FORM_UNKNOWN ||
        (form == FORM_ARRAY && clause->kind == CLAUSE_DEVICEPTR))
        return true;
    return error_at(source, operand->base.first,
                    format("'%s' needs a pointer, and '%s' is not one",
                           token_text(source, clause->whole.first),
                           span_text(source, operand->base)));
}

/* A unique_ptr ends with its pointer, and a vector with its begin, end and end of storage. */
static void attach_container(struct lowering *lowering, const struct clause *clause,
                             const struct operand *operand)
{
    bool is_vector = equal(standard_name(operand->meaning->type), "vector");
    for (int back = is_vector ? 3 : 1; back > is_vector; back--) {
        struct item item =
            new_item(lowering, clause_constant(clause->kind),
                     span_text(lowering->program->source, operand->base), (struct type){0});
        item.slot = format("(void *const *)(__builtin_addressof%s + 1) - %d", item.object, back);
        item.base = format("*(%s)", item.slot);
        item.object = "(char)0";
        APPEND(lowering->operands, operand);
        finish(lowering, &item);
    }
}

static void finish_operand(struct lowering *lowering, const struct clause *clause,
                           const struct operand *operand, struct item *item)
{
    if (is_read_only(lowering, operand->meaning, item))
        add_flags(item, "ROOTBALL_ACC_READ_ONLY");
    if (clause->is_zeroed)
        add_flags(item, "ROOTBALL_ACC_ZERO");
    APPEND(lowering->operands, operand);
    finish(lowering, item);
}

/* s.q[k] is the section s.q[k:1], to which s.q is attached. Returns false for other operands. */
static bool add_element(struct lowering *lowering, const struct clause *clause,
                        const struct operand *operand)
{
    const struct source *source = lowering->program->source;
    const struct meaning *meaning = operand->meaning;
    CXCursor pointer = indexed_member(meaning->expression);
    if (clang_Cursor_isNull(pointer) || operand->ranges.count || clause->kind > CLAUSE_DELETE ||
        meaning->type.form == FORM_POINTER || meaning->type.form == FORM_UNKNOWN)
        return false;
    if (starts_region(lowering, clause))
        add_surroundings(lowering, operand, pointer);
    struct item item = new_item(lowering, clause_constant(clause->kind),
                                span_text(source, span_of(source, pointer)), type_of(pointer));
    item.base = item.object;
    item.slot = format("&%s", item.object);
    CXCursor index = children_of(meaning->expression).items[1];
    add_range(lowering, &item, span_text(source, span_of(source, index)), "1");
    add_whole_dimensions(lowering, &item);
    finish_operand(lowering, clause, operand, &item);
    return true;
}

/* For a[n][m], checks a[n] first. `rest` is the sections that may be meant after this one. */
static void check_elements(struct lowering *lowering, CXCursor element, const char *written,
                           const char *rest)
{
    const struct source *source = lowering->program->source;
    cursor_list parts = children_of(element);
    if (element.kind != CXCursor_ArraySubscriptExpr || parts.count != 2)
        return;
    CXCursor array = unwrapped(parts.items[0]);
    const char *base = span_text(source, span_of(source, parts.items[0]));
    const char *index = span_text(source, span_of(source, parts.items[1]));
    rest = format("[0:%s]%s", index, rest);
    check_elements(lowering, array, written, rest);
    struct type type = type_of(array);
    bool is_member = array.kind == CXCursor_MemberRefExpr; /* which may end a larger struct */
    if (type.form == FORM_POINTER || type.form == FORM_ARRAY)
        text_add(&lowering->filling,
                 "rootball_acc_check_element(&%s, %s, %s, (const void *)(%s), (long)(%s), "
                 "sizeof (%s)[0], %s);\n",
                 local_name(lowering, "directive"), quoted(written),
                 quoted(format("%s%s", base, rest)), base, index, base,
                 type.form == FORM_ARRAY && !is_flexible(type) && !is_member
                     ? format("sizeof(%s)", base)
                     : "0");
}

/* update self(p) is about the target, unless the pointer itself is on the device. */
static void add_pointer_or_target(struct lowering *lowering, struct item item, const char *slot)
{
    text_add(&lowering->filling, "if (rootball_acc_is_named((const void *)%s)) {\n",
             address_of(lowering, item.object));
    struct item variable = item;
    aim_at_object(lowering, &variable);
    finish(lowering, &variable);
    lowering->item_count--;
    text_add(&lowering->filling, "} else {\n");
    item.slot = slot;
    (item.type.form == FORM_POINTER ? aim_at_target : aim_at_either)(&item);
    finish(lowering, &item);
    text_add(&lowering->filling, "}\n");
}

void add_operand(struct lowering *lowering, const struct clause *clause,
                 const struct operand *operand)
{
    test_for_nulls(lowering, operand);
    if ((clause->kind == CLAUSE_ATTACH || clause->kind == CLAUSE_DETACH) &&
        is_one_of(standard_name(operand->meaning->type), "vector unique_ptr")) {
        attach_container(lowering, clause, operand);
        return;
    }
    if (!operand->ranges.count && clause->kind <= CLAUSE_UPDATE_DEVICE)
        check_elements(lowering, operand->meaning->expression,
                       span_text(lowering->program->source, operand->whole), "");
    if (add_element(lowering, clause, operand))
        return;
    const struct meaning *meaning = operand->meaning;
    /* A pointer finds its own section whenever it enters. */
    if (starts_region(lowering, clause) &&
        !(operand->ranges.count && meaning->type.form == FORM_POINTER))
        add_surroundings(lowering, operand, meaning->expression);
    if (starts_region(lowering, clause))
        add_rest_of_vector(lowering, operand);
    struct item item = new_item(lowering, clause_constant(clause->kind),
                                span_text(lowering->program->source, operand->base), meaning->type);
    const char *slot = slot_of(lowering, meaning, item.object);
    if (clause->kind == CLAUSE_ATTACH || clause->kind == CLAUSE_DETACH ||
        clause->kind == CLAUSE_DEVICEPTR) {
        check_pointer_operand(lowering, clause, operand);
        item.base = item.object;
        item.slot = slot;
        /* The size serves only the checker's paths, and no shape may read device memory. */
        const struct type target =
            meaning->type.form == FORM_POINTER ? element_of(meaning->type) : meaning->type;
        item.object =
            clause->kind == CLAUSE_DEVICEPTR && target.form == FORM_SCALAR && number_kind_of(target)
                ? format("%s[0]", item.object)
                : "(char)0";
        item.type = (struct type){.form = FORM_SCALAR};
    } else if (operand->ranges.count) {
        item.base = meaning->type.form >= FORM_RECORD
                        ? format("::rootball_cxx::data%s", item.object)
                        : item.object;
        item.slot = slot;
        EACH (range, operand->ranges)
            if (!add_section(lowering, &item, range))
                break;
        add_whole_dimensions(lowering, &item);
    } else if (is_this(operand)) {
        item.base = item.object;
        step_down(&item);
    } else if (means_target(lowering->program, lowering->directive, clause, operand)) {
        item.slot = slot;
        (meaning->type.form == FORM_POINTER ? aim_at_target : aim_at_either)(&item);
    } else if (lowering->directive->kind == DIRECTIVE_UPDATE &&
               (meaning->type.form == FORM_POINTER || meaning->type.form == FORM_UNKNOWN)) {
        APPEND(lowering->operands, operand);
        add_pointer_or_target(lowering, item, slot);
        return;
    } else {
        aim_at_object(lowering, &item);
    }
    finish_operand(lowering, clause, operand, &item);
}

/* The item is a copy of the pointer, whose shape, that of a table's row, tries each cast. */
void add_whole(struct lowering *lowering, struct type type, const char *object)
{
    struct program *program = lowering->program;
    bool is_pointer = type.form == FORM_POINTER;
    bool may_be_part = is_pointer
                           ? element_of(type).form >= FORM_RECORD || is_void(element_of(type))
                           : program->is_cxx && type.form >= FORM_RECORD;
    if (!may_be_part || !may_cast(program, lowering->directive->kernel))
        return;
    const char *held = local_name(lowering, format("held%zu_", lowering->item_count));
    text_add(&lowering->storage, "const void *%s;\n", held);
    const char *choice = format("::rootball_cxx::either<__typeof__(%s)>", object);
    const char *clause =
        program->is_cxx
            ? "ROOTBALL_ACC_IMPLICIT"
            : format("%s && rootball_acc_may_be_part(%s, %s) ? ROOTBALL_ACC_IMPLICIT "
                     ": ROOTBALL_ACC_DEVICEPTR",
                     usage_test(program, CASTS), held, quoted(target_name(element_of(type))));
    const char *item = format("&%s[%zu]", local_name(lowering, "items"), lowering->item_count++);
    text_add(&lowering->filling, "%s = (const void *)%s;\n", held,
             is_pointer || equal(object, "this") ? object
                                                 : format("%s::address(%s)", choice, object));
    text_add(&lowering->filling,
             "rootball_item_(%s, %s, 0, %s, &%s, sizeof(void *), %s, 0, 0, 0);\n", item, clause,
             quoted(object), held, program->is_cxx ? "0" : c_shape_of(program, type));
    if (program->is_cxx)
        text_add(&lowering->filling,
                 "::rootball_cxx::aim_at_whole<typename %s::target>(%s, &%s);\n", choice, item,
                 held);
}

void add_room(struct lowering *lowering, struct type type, const char *array,
              const char *is_present)
{
    const char *clause = format("(%s ? ROOTBALL_ACC_DEVICEPTR : ROOTBALL_ACC_CREATE)", is_present);
    struct item item = new_item(lowering, clause, array, type);
    aim_at_object(lowering, &item);
    finish(lowering, &item);
}

size_t add_private_copy(struct lowering *lowering, struct type type, const char *first,
                        const char *count, const char *bytes)
{
    struct item item = new_item(lowering, "ROOTBALL_ACC_COPY", first, type);
    bool is_one = equal(count, "1");
    if (lowering->program->is_cxx)
        item.clause = format("(!(%d && ::rootball_cxx::either<__typeof__%s>::is_pointer) && "
                             "__is_trivially_copyable(__typeof__%s) && %s ? ROOTBALL_ACC_COPY : "
                             "ROOTBALL_ACC_DEVICEPTR)",
                             type.form == FORM_UNKNOWN, item.object, item.object,
                             shape_expression(lowering->program, type, item.object));
    item.base = bytes;
    text_add(&lowering->storage,
             "char %s[sizeof %s * (%s)] __attribute__((aligned(__alignof__%s)));\n", bytes,
             item.object, count, item.object);
    text_add(&lowering->filling, "__builtin_memcpy(%s, (const void *)%s, sizeof %s);\n", bytes,
             address_of(lowering, item.object), bytes);
    if (!is_one)
        text_add(&lowering->filling, "rootball_range_(&%s[%zu], 0, (long)(%s), sizeof %s, 0);\n",
                 local_name(lowering, "ranges"), lowering->range_count++, count, item.object);
    return finish(lowering, &item);
}

/* The spare room after a struct that ends in data[1] is part of it, and no more such structs. */
static void add_spare_room(const struct lowering *lowering, struct item *item)
{
    const char *test = spare_room_test(lowering->program, item->type);
    if (equal(test, "0") || lowering->program->options.shallow || !has_pointers(item->type))
        return;
    add_flags(item, format("%s ? (int)ROOTBALL_ACC_ARROW : 0", test));
    item->size =
        format("rootball_with_spare_room_(%s, %s, %s)", test, item->base, size_of(lowering, item));
}

size_t add_implicit(struct lowering *lowering, struct type type, const char *object,
                    const char *flags, bool is_shared)
{
    struct item item = new_item(lowering, "ROOTBALL_ACC_IMPLICIT", object, type);
    add_flags(&item, flags);
    if (equal(object, "this")) {
        item.base = object;
        step_down(&item);
    } else if (type.form == FORM_POINTER) {
        aim_at_target(&item);
        add_spare_room(lowering, &item);
    } else if (type.form == FORM_UNKNOWN) {
        /* Any other scalar is the kernel's own copy, and the table has no part in it. */
        if (!is_shared)
            item.clause = format("(::rootball_cxx::either<__typeof__%s>::is_scalar ? "
                                 "ROOTBALL_ACC_DEVICEPTR : ROOTBALL_ACC_IMPLICIT)",
                                 item.object);
        aim_at_either(&item);
    } else {
        aim_at_object(lowering, &item);
    }
    if (item.type.is_const && !(lowering->program->is_cxx && item.type.form >= FORM_RECORD))
        add_flags(&item, "ROOTBALL_ACC_READ_ONLY");
    return finish(lowering, &item);
}

void add_reach(struct lowering *lowering, struct reach reach)
{
    if (!reach.first)
        return;
    text_add(&lowering->filling,
             "rootball_range_(&%s[%zu], (long)(%s), (long)((unsigned long)(%s) - (unsigned "
             "long)(%s)), 0, 0);\n"
             "%s[%zu].flags |= (unsigned)ROOTBALL_ACC_BOUNDED;\n",
             local_name(lowering, "ranges"), lowering->range_count++, reach.first, reach.end,
             reach.first, local_name(lowering, "items"), lowering->item_count - 1);
}
