/* The host's side of a region: begin it, launch its kernel, end it. The user's statement stays
 * behind under `if (0)`, so that their compiler still checks it and sees what it uses. */
#include "compiler/analysis/flow.h"
#include "compiler/analysis/indirect_uses.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/stores.h"
#include "compiler/lower/host/lowering.h"
#include "rootball_acc.h"

struct launch {
    struct lowering *lowering;
    const struct region *region;
    struct text arguments; /* statements that describe them, once the region has begun */
};

static const char *argument_at(const struct launch *launch, size_t index)
{
    return format("%s + %zu", local_name(launch->lowering, "arguments"), index);
}

static const char *directive_address(const struct launch *launch)
{
    return format("&%s", local_name(launch->lowering, "directive"));
}

/* ---- Arguments ---- */

static const char *bytes_argument(const struct launch *launch, size_t index, const char *kind,
                                  const char *object)
{
    return format("rootball_pass_(%s, %s, %s, (const void *)%s, sizeof(%s))",
                  argument_at(launch, index), kind, quoted(object),
                  address_of(launch->lowering, object), object);
}

/* A copy keeps the variable itself in a register. */
static void pass_value(struct launch *launch, size_t index, const char *name, const char *value)
{
    const char *copy = local_name(launch->lowering, format("value%zu_", index));
    text_add(&launch->arguments,
             "__typeof__(%s) %s = %s; "
             "rootball_pass_(%s, ROOTBALL_ACC_VALUE, %s, (const void *)&%s, sizeof %s);\n",
             value, copy, value, argument_at(launch, index), quoted(name), copy, copy);
}

static void pass_address(struct launch *launch, size_t index, const char *name, size_t item,
                         const char *host)
{
    text_add(&launch->arguments, "rootball_pass_address_(%s, %s, %s, %zu, (const void *)%s);\n",
             argument_at(launch, index), quoted(name), directive_address(launch), item, host);
}

static void pass_lengths(struct launch *launch, const struct carried_type *type, const char *name)
{
    EACH (step, type->steps)
        if (step->length)
            pass_value(launch, step->argument, name, step->length);
}

/* ---- Items ---- */

static size_t item_of(const struct lowering *lowering, const struct operand *operand)
{
    size_t index = 0;
    while (lowering->operands.items[index] != operand)
        index++;
    return index;
}

static const char *implicit_flags(const struct launch *launch, const struct input *input)
{
    struct program *program = launch->region->program;
    const struct variable *variable = input->capture->variable;
    const char *flags = input->is_expected ? "(int)ROOTBALL_ACC_VISIBLE" : "0";
    if (input->translation_test)
        flags = format("%s | (%s ? 0 : (int)ROOTBALL_ACC_AS_BITS)", flags, input->translation_test);
    if (!input->is_named &&
        (input->passing == PASS_POINTER ? is_block_of_its_own(program, flow_key(variable->cursor))
                                        : input->is_expected))
        flags = format("%s | (int)ROOTBALL_ACC_ALONE", flags);
    if (input->passing != PASS_REFERENCE && is_derived_from_member(program, variable))
        flags =
            format("%s | (int)ROOTBALL_ACC_DERIVED%s", flags,
                   is_offset_from_member(program, variable) ? " | (int)ROOTBALL_ACC_INSIDE" : "");
    const bool may_be_pointer = input->passing == PASS_POINTER || input->passing == PASS_DEPENDENT;
    if (may_be_pointer && is_only_compared(program, input->uses))
        return format("%s | (int)ROOTBALL_ACC_COMPARED", flags);
    if (input->passing == PASS_POINTER &&
        points_at_one_object(program, input->capture->type, input->uses))
        return format("%s | (int)ROOTBALL_ACC_ARROW", flags);
    if (may_be_pointer) {
        const bool counts_back = may_count_back(program, input->uses),
                   is_sum = arithmetic_hints(program, flow_key(variable->cursor)) &
                            ROOTBALL_ACC_HINT_SUM;
        if (counts_back || is_sum)
            return format("%s | (int)ROOTBALL_ACC_BACKWARD%s", flags,
                          counts_back && is_sum ? " | (int)ROOTBALL_ACC_END_POINTER" : "");
    }
    if (is_immutable(variable->type) && variable->is_static && !variable->is_reference &&
        variable->type.form != FORM_POINTER && variable->type.form != FORM_UNKNOWN)
        return format("%s | (int)ROOTBALL_ACC_READ_ONLY", flags);
    return flags;
}

/* The item whose address the kernel gets: that of a clause, or else a new one. */
static size_t item_for(struct launch *launch, const struct input *input)
{
    struct lowering *lowering = launch->lowering;
    struct type type = input->capture->type;
    bool is_scalar = type.form <= FORM_POINTER && input->passing == PASS_REFERENCE;
    if (!is_scalar && (type.form != FORM_RECORD || input->capture->variable->is_reference))
        add_whole(lowering, type, input->object);
    /* A section of a container is one of its data: the container still needs an item. */
    if (input->operand && input->passing != PASS_DEPENDENT &&
        !(type.form == FORM_RECORD && input->operand->ranges.count))
        return item_of(lowering, input->operand);
    if (is_scalar)
        type = (struct type){.form = FORM_SCALAR, .is_const = type.is_const};
    size_t item = add_implicit(lowering, type, input->object, implicit_flags(launch, input),
                               input->is_shared);
    add_reach(lowering, reach_of(launch->region, input));
    return item;
}

/* ---- Variables ---- */

static const char *dependent(const struct input *input, const char *what)
{
    return format("::rootball_cxx::passing<__typeof__(%s), %s>::%s", input->object,
                  input->is_shared ? "true" : "false", what);
}

static const char *value_kind(const struct input *input)
{
    return input->is_current ? "ROOTBALL_ACC_CURRENT" : "ROOTBALL_ACC_VALUE";
}

/* Firstprivate data with pointers enters as a copy, which then holds device addresses. `copied`
 * passes it as it is. The other arguments are those of add_private_copy(). */
static const char *private_argument(struct launch *launch, const struct input *input,
                                    const char *copied, struct type type, const char *first,
                                    const char *count)
{
    if (!input->is_deep)
        return copied;
    const char *bytes = local_name(launch->lowering, format("copy%zu_", input->argument));
    size_t item = add_private_copy(launch->lowering, type, first, count, bytes);
    return format("(rootball_has_entered_(%s, %zu) ? rootball_pass_address_(%s, %s, %s, %zu, %s) "
                  ": %s)",
                  directive_address(launch), item, argument_at(launch, input->argument),
                  quoted(input->object), directive_address(launch), item, bytes, copied);
}

static const char *copy_argument(struct launch *launch, const struct input *input)
{
    if (launch->lowering->program->is_cxx && !input->type.steps.count)
        text_add(&launch->arguments,
                 "static_assert(__is_trivially_copyable(__typeof__(%s)), "
                 "\"a firstprivate object is copied as bytes; name this one in copyin, or copy it "
                 "inside the kernel\");\n",
                 input->object);
    return private_argument(
        launch, input,
        bytes_argument(launch, input->argument, "ROOTBALL_ACC_COPIED", input->object),
        input->capture->type, input->object, "1");
}

static void pass_section(struct launch *launch, const struct input *input)
{
    const struct source *source = launch->region->program->source;
    const struct range *range = input->operand->ranges.items;
    const char *object = input->object;
    const char *first = span_is_empty(range->first) ? "0" : span_text(source, range->first);
    const char *count = range->is_section ? span_text(source, range->count) : "1";
    pass_value(launch, input->argument + 1, object, format("(long)(%s)", first));
    pass_value(launch, input->argument + 2, object,
               format("(unsigned long)(%s) * sizeof *%s", count, object));
    const char *copied =
        format("rootball_pass_(%s, ROOTBALL_ACC_COPIED, %s, (const void *)(%s + %s), %s)",
               argument_at(launch, input->argument), quoted(object), object,
               local_name(launch->lowering, format("value%zu_", input->argument + 1)),
               local_name(launch->lowering, format("value%zu_", input->argument + 2)));
    text_add(&launch->arguments, "%s;\n",
             private_argument(launch, input, copied, element_of(input->capture->type),
                              format("%s[%s]", object, first), count));
}

static void pass_dependent(struct launch *launch, const struct input *input)
{
    const char *bits = bytes_argument(launch, input->argument, "ROOTBALL_ACC_VALUE", input->object);
    if (input->is_firstprivate) {
        const char *copy = copy_argument(launch, input);
        text_add(&launch->arguments, "%s ? %s : %s;\n", dependent(input, "is_by_value"), bits,
                 copy);
        return;
    }
    size_t item = item_for(launch, input);
    text_add(&launch->arguments, "::rootball_cxx::pass<%s>(%s, %s, %s, %s, %zu, %s);\n",
             input->is_shared ? "true" : "false", argument_at(launch, input->argument),
             value_kind(input), quoted(input->object), directive_address(launch), item,
             input->object);
}

static void pass_result(struct launch *launch, const struct input *input)
{
    const char *result =
        bytes_argument(launch, input->argument + 1, "ROOTBALL_ACC_RESULT", input->object);
    if (input->passing == PASS_DEPENDENT)
        result = format("%s ? %s : rootball_pass_no_result_(%s)", dependent(input, "is_result"),
                        result, argument_at(launch, input->argument + 1));
    text_add(&launch->arguments, "%s;\n", result);
}

/* `kernels` keeps a copy of a scalar for which the unit shows no second name. A reference may have
 * one all the same. */
static void test_second_names(struct launch *launch, const struct input *input)
{
    struct program *program = launch->region->program;
    const struct directive *construct = launch->region->construct;
    if (construct->kind != DIRECTIVE_KERNELS || !(input->is_current || input->is_result) ||
        input->capture->type.form == FORM_POINTER)
        return;
    const char *is_copy = input->passing == PASS_DEPENDENT ? dependent(input, "is_bits") : "1";
    const node_list names =
        possible_second_names(program, construct, input->capture->variable, input->is_result);
    EACH (name, names) {
        const char *other = span_text(program->source, (*name)->span);
        const struct node *root = root_of(*name);
        const bool is_behind_pointer =
            root != *name && root->variable && root->variable->type.form == FORM_POINTER;
        text_add(&launch->arguments,
                 "if (%s && %s && ::rootball_cxx::is_one_scalar(%s, %s)) "
                 "rootball_acc_refuse_second_name(%s, %s, %s);\n",
                 is_copy, is_behind_pointer ? span_text(program->source, root->span) : "1",
                 address_of(launch->lowering, input->object), address_of(launch->lowering, other),
                 directive_address(launch), quoted(input->object), quoted(other));
    }
}

static void pass_input(struct launch *launch, const struct input *input)
{
    const char *object = input->object;
    enum form form = input->capture->type.form;
    if (input->passing == PASS_VALUE &&
        (input->is_current || input->is_result || form > FORM_POINTER)) {
        text_add(&launch->arguments, "%s;\n",
                 bytes_argument(launch, input->argument, value_kind(input), object));
    } else if (input->passing == PASS_VALUE) {
        pass_value(launch, input->argument, object, object);
    } else if (input->passing == PASS_REFERENCE && input->is_device_address) {
        pass_value(launch, input->argument, object, format("(const void *)%s", object));
    } else if (input->passing == PASS_POINTER || input->passing == PASS_REFERENCE) {
        bool is_address = input->passing == PASS_POINTER || form == FORM_ARRAY;
        pass_address(launch, input->argument, object, item_for(launch, input),
                     is_address ? object : address_of(launch->lowering, object));
    } else if (input->passing == PASS_DEPENDENT) {
        pass_dependent(launch, input);
    } else if (input->passing == PASS_COPY) {
        const char *copy = copy_argument(launch, input);
        text_add(&launch->arguments, "%s;\n", copy);
    } else if (input->passing == PASS_SECTION) {
        pass_section(launch, input);
    }
    if (input->is_result)
        pass_result(launch, input);
    test_second_names(launch, input);
    pass_lengths(launch, &input->type, object);
}

static void pass_this(struct launch *launch)
{
    struct lowering *lowering = launch->lowering;
    const struct source *source = lowering->program->source;
    const struct type unknown = {.form = FORM_UNKNOWN};
    const struct operand *named = NULL;
    EACH (operand, lowering->operands)
        if (is_one_of(span_text(source, (*operand)->base), "this *this"))
            named = *operand;
    add_whole(lowering, unknown, "this");
    bool is_expected = equal(default_of(source, lowering->directive), "none");
    size_t item = named ? item_of(lowering, named)
                        : add_implicit(lowering, unknown, "this",
                                       is_expected ? "ROOTBALL_ACC_VISIBLE" : "0", false);
    pass_address(launch, 0, "this", item, "this");
}

/* Each element of a pack has an item and an argument, after all others. Returns their number. */
static const char *pass_packs(struct launch *launch)
{
    struct lowering *lowering = launch->lowering;
    const char *count = "0";
    EACH (input, launch->region->inputs) {
        if (!input->is_pack)
            continue;
        const char *item = format("%zu + %s", lowering->item_count, count);
        text_add(&lowering->filling, "::rootball_cxx::imply_each(%s + %s, %s, %s, %s...);\n",
                 local_name(lowering, "items"), item,
                 lowering->program->options.shallow ? "ROOTBALL_ACC_SHALLOW" : "0",
                 quoted(input->object), input->object);
        text_add(&launch->arguments, "::rootball_cxx::pass_each(%s + %s, %s, %s, %s, %s...);\n",
                 argument_at(launch, launch->region->argument_count), count, quoted(input->object),
                 directive_address(launch), item, input->object);
        count = format("%s + sizeof...(%s)", count, input->object);
    }
    return count;
}

/* ---- The launch ---- */

static const char *size_of_team(const struct launch *launch, enum clause_kind kind, size_t index)
{
    const struct clause *clause = find_clause(launch->region->construct, kind);
    if (!clause || index >= clause->values.count)
        return "0";
    return format("(long)(%s)",
                  span_text(launch->region->program->source, clause->values.items[index]));
}

/* The variable of which this is an element or a member, or in whose target it is one. */
static CXCursor variable_around(CXCursor part)
{
    while ((part.kind == CXCursor_ArraySubscriptExpr || part.kind == CXCursor_MemberRefExpr) &&
           children_of(part).count) {
        part = unwrapped(children_of(part).items[0]);
        if (type_of(part).form == FORM_POINTER)
            break;
    }
    return part.kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(part)
                                             : clang_getNullCursor();
}

/* A reduction into a part of a variable implies a copy of just that part. */
static void add_reduced_part(struct lowering *lowering, const struct region *region,
                             const struct operand *operand)
{
    static const struct clause copy = {.kind = CLAUSE_COPY};
    const struct meaning *meaning = operand->meaning;
    const bool is_section = operand->ranges.count;
    if (is_section ? meaning->type.form != FORM_POINTER && meaning->type.form != FORM_ARRAY
                   : meaning->variable != NULL)
        return;
    const CXCursor variable = variable_around(unwrapped(meaning->expression));
    EACH (input, region->inputs) {
        if (!clang_equalCursors(clang_getCanonicalCursor(input->capture->variable->cursor),
                                clang_getCanonicalCursor(variable)) ||
            input->operand || input->is_device_address ||
            (input->passing != PASS_POINTER && input->passing != PASS_REFERENCE))
            continue;
        const bool is_of_pointer = is_section && meaning->type.form == FORM_POINTER;
        if (is_of_pointer && (!meaning->variable || input->passing != PASS_POINTER))
            continue;
        add_operand(lowering, &copy, operand);
        if (!is_of_pointer)
            text_add(&lowering->filling, "%s[%zu].flags |= ROOTBALL_ACC_REDUCED;\n",
                     local_name(lowering, "items"), lowering->item_count - 1);
    }
}

enum { LAST_POSITION = 4 };

/* A reference enters after the array that it may be a part of, which would else count as partly
 * present: an element after a row, and a row after a plane. So does an end pointer, which would
 * else bring the array that starts there. */
static size_t position_of(struct program *program, const struct input *input)
{
    const size_t rank = array_rank(input->capture->type);
    if (input->uses.count && is_only_compared(program, input->uses))
        return LAST_POSITION;
    if (!input->capture->variable->is_reference || input->capture->type.form == FORM_POINTER)
        return 0;
    return rank < LAST_POSITION ? LAST_POSITION - rank : 1;
}

void launch_region(struct lowering *lowering, const struct region *region, const char *declarations,
                   const char *kernel)
{
    struct launch launch = {lowering, region, {0}};
    EACH (clause, lowering->directive->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == CLAUSE_REDUCTION && operand->meaning)
                add_reduced_part(lowering, region, operand);
    for (size_t position = 0; position <= LAST_POSITION; position++) {
        EACH (input, region->inputs)
            if (!input->is_pack && position_of(region->program, input) == position)
                pass_input(&launch, input);
        if (region->uses_this && position == LAST_POSITION - 1)
            pass_this(&launch);
    }
    EACH (alias, region->types)
        pass_lengths(&launch, &alias->type, alias->name);
    lowering->more_items = pass_packs(&launch);

    const char *arguments = local_name(lowering, "arguments");
    const char *count = format("%zu + %s", region->argument_count, lowering->more_items);
    const char *description = local_name(lowering, "launch");
    struct text out = {0};
    text_add(&out, "{\n%s%s%s", declarations, describe(lowering), begin_region(lowering));
    text_add(&out, "__attribute__((uninitialized)) struct rootball_acc_argument %s[%s + 1];\n%s",
             arguments, count, text_string(&launch.arguments));
    text_add(&out,
             "const struct rootball_acc_launch %s[1] = {{%s, {%s, %s, %s}, %s, %s, %s, %s}};\n",
             description, kernel, size_of_team(&launch, CLAUSE_NUM_GANGS, 0),
             size_of_team(&launch, CLAUSE_NUM_GANGS, 1), size_of_team(&launch, CLAUSE_NUM_GANGS, 2),
             size_of_team(&launch, CLAUSE_NUM_WORKERS, 0),
             size_of_team(&launch, CLAUSE_VECTOR_LENGTH, 0), count, arguments);
    /* The host's compiler must keep a function or a vtable whose address may come back. */
    text_add(&out, "rootball_acc_launch(%s, %s);\nif (%s) {\n", directive_address(&launch),
             description,
             may_store_code_address(region->program, region->construct)
                 ? format("!*(const void *const volatile *)&%s->arguments", description)
                 : "0");
    replace_span(&lowering->program->edits, region->construct->line, out.data);
    insert_after(&lowering->program->edits, region->construct->statement.end - 1, "} }\n");
}
