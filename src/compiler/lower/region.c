/* Decides how each variable reaches a kernel. With no clause, OpenACC's rules are:
 *
 *     a pointer            is the device's address of what it points at
 *     an array or struct   is the device's copy
 *     a scalar             is a copy of the host's value, which only `kernels` stores back
 *
 * If a function that the kernel calls shares a global with it, the link drops that copy.
 */
#include "compiler/lower/region.h"
#include "compiler/analysis/constants.h"
#include "compiler/analysis/identities.h"
#include "compiler/analysis/indirect_uses.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/operands.h"
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/scratch.h"
#include "compiler/analysis/stores.h"
#include "compiler/analysis/tree.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/device/reductions.h"

/* A larger firstprivate struct is sent to memory, and not among the launch's arguments. */
enum { LARGEST_VALUE = 256 };

/* ---- Which clause names a variable ---- */

struct naming {
    const struct directive *directive;
    const struct clause *clause;
    const struct operand *operand;
};

static struct naming naming_in(const struct directive *directive, const struct variable *variable)
{
    struct naming found = {0};
    EACH (clause, directive->clauses) {
        if (!is_data_clause(clause) || clause->kind == CLAUSE_ATTACH ||
            clause->kind == CLAUSE_USE_DEVICE)
            continue;
        /* With copy(p) and copy(p[0:n]), the kernel needs the section's address. */
        EACH (operand, clause->operands)
            if (operand->meaning && operand->meaning->variable == variable &&
                (!found.operand || operand->ranges.count))
                found = (struct naming){directive, clause, operand};
    }
    return found;
}

/* In the construct, in a data construct around it, or in a `declare` before it. */
static struct naming naming_of(const struct region *region, const struct variable *variable)
{
    for (const struct directive *around = region->construct; around; around = around->parent)
        if (naming_in(around, variable).clause)
            return naming_in(around, variable);
    EACH (each, region->construct->function->declares)
        if ((*each)->line.first < region->construct->line.first &&
            naming_in(*each, variable).clause)
            return naming_in(*each, variable);
    return (struct naming){0};
}

static bool names_variable_itself(const struct region *region, struct naming naming)
{
    return naming.clause && !naming.operand->ranges.count &&
           !means_target(region->program, region->construct, naming.clause, naming.operand);
}

static const struct operand *firstprivate_operand(const struct region *region,
                                                  const struct variable *variable)
{
    EACH (clause, region->construct->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == CLAUSE_FIRSTPRIVATE && operand->meaning &&
                equal(identity_of(clang_getCursorReferenced(operand->meaning->expression)),
                      identity_of(variable->cursor)))
                return operand;
    return NULL;
}

/* ---- One variable ---- */

/* A firstprivate pointer that is not followed keeps the host's bits, as the standard has
 * it. Which members another unit's routine uses is known only at run time. */
static bool has_pointers_to_follow(const struct region *region, const struct input *input)
{
    struct program *program = region->program;
    struct type type = input->capture->type;
    bool is_section = input->operand->ranges.count && type.form == FORM_POINTER;
    struct type held = is_section ? element_of(type) : type;
    if (program->options.shallow || is_variably_modified(held))
        return false;
    if (innermost(held).form == FORM_POINTER)
        return input->capture->variable->cursor.kind == CXCursor_FieldDecl ||
               ((is_section || type.form == FORM_ARRAY) &&
                relates_pointers(region->construct->kernel)) ||
               is_dereferenced(program, input->capture->variable, is_section + array_rank(held),
                               region->construct);
    return innermost(held).form == FORM_UNKNOWN || has_used_pointers(program, innermost(held)) ||
           (program->is_cxx && innermost(held).form == FORM_RECORD &&
            relates_pointers(region->construct->kernel)) ||
           (calls_unseen_code(region->construct->kernel) && has_pointers(innermost(held)));
}

static enum passing firstprivate_passing(const struct region *region, struct input *input)
{
    struct type type = input->capture->type;
    input->is_deep = has_pointers_to_follow(region, input);
    if (input->operand->ranges.count && type.form != FORM_ARRAY)
        return PASS_SECTION;
    if (type.form == FORM_UNKNOWN)
        return PASS_DEPENDENT;
    const char *meets =
        type.form == FORM_POINTER && !input->is_deep && !region->program->options.shallow
            ? translation_test(region->program, input->uses)
            : "0";
    if (type.form == FORM_POINTER && (input->is_deep || !equal(meets, "0"))) {
        input->translation_test = input->is_deep ? NULL : meets;
        input->operand = NULL;
        input->is_expected = true;
        return PASS_POINTER;
    }
    long long size = clang_Type_getSizeOf(type.self);
    bool is_small_struct = type.form == FORM_RECORD && size > 0 && size <= LARGEST_VALUE &&
                           clang_isPODType(type.self) && !input->is_deep;
    return type.form <= FORM_POINTER || is_small_struct ? PASS_VALUE : PASS_COPY;
}

struct effects {
    bool writes, keeps_address;
};

static struct effects effects_on(const struct region *region, const use_list *uses,
                                 const struct input *input)
{
    const struct source *source = region->program->source;
    struct effects effects = {0};
    EACH (use, *uses) {
        if (use->variable != input->capture->variable || use->access == ACCESS_READ ||
            is_private_use(region->program, region->construct, use->variable, use->name.first))
            continue;
        effects.writes = true;
        effects.keeps_address |=
            use->access == ACCESS_ADDRESS && token_is(source, use->name.first - 2, "=");
    }
    return effects;
}

/* In `kernels` a scalar is in an implicit copy clause. The kernel still keeps it in a local. */
static bool settle_in_kernels(const struct region *region, const use_list *uses,
                              struct input *input)
{
    struct variable *variable = input->capture->variable;
    struct effects effects = effects_on(region, uses, input);
    if (effects.keeps_address)
        return false;
    bool may_be_present = variable->is_static || variable->is_reference || variable->escapes ||
                          variable->is_named_whole || input->is_expected;
    input->is_result =
        effects.writes &&
        (may_be_present || !is_scratch(region->program, region->construct->function, variable));
    input->is_current = !effects.writes && may_be_present;
    return true;
}

static enum passing pointer_passing(const struct region *region, struct input *input,
                                    struct naming naming)
{
    const struct clause *declared = input->capture->variable->declared;
    bool has_section = input->operand && input->operand->ranges.count;
    if (input->is_device_address || (declared && declared->kind == CLAUSE_DEVICEPTR))
        return PASS_VALUE;
    if (names_variable_itself(region, naming))
        return PASS_REFERENCE;
    if (declared && declared->kind != CLAUSE_LINK && !has_section) {
        input->operand = NULL;
        return PASS_REFERENCE;
    }
    /* What a scratch pointer holds beforehand may be stale. */
    return !naming.clause && is_set_first(region->program->source, input->uses) ? PASS_VALUE
                                                                                : PASS_POINTER;
}

/* The standard gives `kernels` no copy of a scalar, so the kernel's local must not show. Elsewhere
 * it does ask for a copy, but a lambda's reference is beyond it. */
static bool needs_one_copy(const struct region *region, const use_list *uses,
                           const struct input *input)
{
    const struct variable *variable = input->capture->variable;
    const enum form form = input->capture->type.form;
    const bool is_kernels = region->construct->kind == DIRECTIVE_KERNELS;
    if (form != FORM_SCALAR && form != FORM_UNKNOWN)
        return false;
    if (is_address_compared(region->program, input->uses) && !region->program->options.shallow)
        return true;
    const bool writes = effects_on(region, uses, input).writes;
    return (is_kernels ? is_used_indirectly : is_used_by_lambda)(region->program, region->construct,
                                                                 variable, writes) &&
           !is_temporary(region->program, region->construct, variable) &&
           (is_kernels || !writes || !find_clause(region->construct, CLAUSE_NUM_GANGS));
}

static enum passing passing_of(const struct region *region, const use_list *uses,
                               struct input *input)
{
    const struct variable *variable = input->capture->variable;
    enum form form = input->capture->type.form;
    enum sharing sharing = needs_one_copy(region, uses, input)
                               ? SHARING_REFERENCE
                               : sharing_of(region->program, region->construct, variable);
    struct naming naming = naming_of(region, variable);
    input->operand = naming.directive == region->construct ? naming.operand : NULL;
    input->is_named = naming.clause || variable->declared;
    input->is_expected = input->is_named || sharing != SHARING_PLAIN;
    input->is_device_address = naming.clause && naming.clause->kind == CLAUSE_DEVICEPTR;
    input->is_result = sharing == SHARING_RESULT;
    if (input->is_result)
        return PASS_VALUE;
    if (variable->cursor.kind == CXCursor_FieldDecl) /* of an anonymous union */
        return PASS_REFERENCE;
    if (form == FORM_POINTER)
        return pointer_passing(region, input, naming);
    if (form == FORM_ARRAY || form == FORM_RECORD ||
        (form == FORM_UNKNOWN && input->operand && names_variable_itself(region, naming)))
        return PASS_REFERENCE;
    input->is_shared = region->construct->kind == DIRECTIVE_KERNELS && sharing == SHARING_PLAIN
                           ? !settle_in_kernels(region, uses, input)
                           : input->is_expected;
    if (form == FORM_UNKNOWN)
        return input->is_device_address ? PASS_VALUE : PASS_DEPENDENT;
    return input->is_shared ? PASS_REFERENCE : PASS_VALUE;
}

/* A kernel's own copy of a constant has another address than the one that the host's pointers are
 * translated to. The link mends that only for a global that device code names itself. */
static bool needs_hosts_constant(const struct region *region, const struct variable *variable)
{
    const struct type held = innermost(variable->type);
    const bool leads_to_data =
        held.form == FORM_POINTER
            ? clang_getResultType(element_of(held).self).kind == CXType_Invalid
            : has_pointers(held);
    const bool is_in_function = is_function(clang_getCursorSemanticParent(variable->cursor));
    return (leads_to_data || (is_in_function && variable->escapes)) &&
           !region->program->options.shallow &&
           !is_constexpr(region->program->source, variable->cursor) &&
           relates_pointers(region->construct->kernel);
}

/* The device's library has its own stdout, and refuses std::cout by name. */
static bool stays_a_symbol(const struct region *region, const struct variable *variable)
{
    return variable->is_static &&
           ((is_static_constant(region->program->source, variable->cursor) &&
             !needs_hosts_constant(region, variable)) ||
            is_one_of(variable->name, "stdin stdout stderr") || is_in_std(variable->cursor));
}

static struct input input_for(const struct region *region, const use_list *uses,
                              const struct capture *capture, const struct operand *firstprivate)
{
    struct program *program = region->program;
    const struct variable *variable = capture->variable;
    struct input input = {.capture = capture,
                          .object = span_text(program->source, capture->spelling),
                          .operand = firstprivate,
                          .is_pack = is_pack(program->source, variable)};
    EACH (use, capture->uses)
        if (!is_private_use(program, region->construct, variable, use->first))
            APPEND(input.uses, *use);
    input.is_firstprivate = input.operand != NULL;
    if ((capture->uses.count && !input.uses.count) || stays_a_symbol(region, variable))
        input.passing = PASS_NOTHING;
    else if (known_value(variable->cursor) && !is_address_compared(program, input.uses))
        input.passing = PASS_LITERAL;
    else if (input.is_pack)
        input.passing = PASS_DEPENDENT;
    else if (input.is_firstprivate)
        input.passing = firstprivate_passing(region, &input);
    else
        input.passing = passing_of(region, uses, &input);
    return input;
}

/* ---- The whole ---- */

/* A null pointer stands for each pointer on the way, so that no length is read from memory. */
static struct carried_type carry_type(struct region *region, struct type type, const char *object)
{
    struct carried_type carried = {.core = object};
    for (; is_variably_modified(type); type = element_of(type)) {
        const char *whole = carried.core;
        struct type_step step = {.is_array = type.form == FORM_ARRAY};
        carried.core = format(step.is_array ? "%s[0]" : "(*(__typeof__(%s))0)", whole);
        if (step.is_array && type.self.kind != CXType_IncompleteArray) {
            step.length = format("(long)(sizeof(%s) ? sizeof(%s) / sizeof(%s) : 0)", carried.core,
                                 whole, carried.core);
            step.argument = region->argument_count++;
        }
        APPEND(carried.steps, step);
    }
    return carried;
}

static size_t arguments_of(const struct input *input)
{
    if (input->passing <= PASS_LITERAL || input->is_pack)
        return 0;
    return input->passing == PASS_SECTION ? 3 : input->is_result ? 2 : 1;
}

static void add_input(struct region *region, const use_list *uses, const struct capture *capture,
                      const struct operand *firstprivate)
{
    struct input input = input_for(region, uses, capture, firstprivate);
    input.type = carry_type(region, capture->type, input.object);
    input.argument = region->argument_count;
    region->argument_count += arguments_of(&input);
    APPEND(region->inputs, input);
}

static span_list places_of(const struct region *region, const struct operand *operand)
{
    struct node *tree = function_tree(region->program, region->construct->statement.first);
    const struct node *member = build_tree(region->program, operand->meaning->expression);
    span_list places = {0};
    for (struct node *node = tree; node; node = node->next)
        if (node->span.first >= region->construct->statement.first &&
            node->span.end <= region->construct->statement.end &&
            is_same_code(region->program->source, node, member))
            APPEND(places, node->span);
    return places;
}

/* firstprivate(s.n): the kernel has a local wherever it spells that member so. */
static void add_firstprivate_members(struct region *region, const use_list *uses)
{
    EACH (clause, region->construct->clauses) {
        EACH (operand, clause->operands) {
            if (clause->kind != CLAUSE_FIRSTPRIVATE || !operand->meaning)
                continue;
            CXCursor named = clang_getCursorReferenced(operand->meaning->expression);
            if (named.kind != CXCursor_FieldDecl)
                continue;
            struct capture *capture = allocate(sizeof *capture);
            *capture =
                (struct capture){variable_for(region->program, named), operand->meaning->type,
                                 operand->base, places_of(region, operand), .is_private = true};
            add_input(region, uses, capture, operand);
        }
    }
}

struct region region_of(struct program *program, const struct directive *construct)
{
    const struct kernel *kernel = construct->kernel;
    struct region region = {program, construct, .uses_this = kernel->uses_this,
                            .argument_count = kernel->uses_this};
    use_list uses = uses_in(program, construct->statement);
    EACH (capture, kernel->captures)
        add_input(&region, &uses, capture, firstprivate_operand(&region, capture->variable));
    add_firstprivate_members(&region, &uses);
    EACH (alias, kernel->variable_types) {
        const char *name = name_of(*alias);
        struct carried_type type = carry_type(&region, type_of(*alias), format("(*(%s *)0)", name));
        APPEND(region.types, (struct type_input){name, type});
    }
    return region;
}
