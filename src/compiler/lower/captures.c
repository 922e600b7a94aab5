/* Each variable that a kernel uses reaches it in one of these ways:
 *
 *   a pointer             shadowed by a local that holds the device address; in `kernels`,
 *                         present(p[0:1]) for the launch hook
 *   C's arrays and structs, and scalars in a data clause
 *                         present(x); the launch hook gives the kernel the table's copy
 *   C++'s objects, `this` each use becomes (*address). GCC then never has to map the class, which
 *                         it refuses for static members, std::string and captures of a lambda
 *   a template's T        as (*holder): a pointer to an object, or an array of one scalar
 *   other scalars         are left to GCC */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/schedule.h"
#include "compiler/lower/launch.h"

enum { NO_ITEM = -1 };

/* GCC would reach such a variable through a closure or a tuple, on the host. */
static bool is_indirect(const struct launch *launch, const struct variable *variable)
{
    const struct function *function = launch->directive->function;
    return variable->cursor.kind == CXCursor_UnexposedDecl ||
           (function->is_lambda && !variable->is_static &&
            !span_holds(launch->source, function->extent, variable->offset));
}

/* ---- Which clause names a variable ---- */

struct naming {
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
                found = (struct naming){clause, operand};
    }
    return found;
}

/* In a data construct around the kernel, or in a `declare` before it. */
static struct naming visible_naming(const struct launch *launch, const struct variable *variable)
{
    struct naming found = {0};
    EACH (each, launch->lowering->program->directives) {
        const struct directive *other = *each;
        if (other == launch->directive)
            break;
        bool is_around =
            other->kind == DIRECTIVE_DATA && other->statement.end > launch->directive->line.first;
        bool is_declare =
            other->kind == DIRECTIVE_DECLARE && other->function == launch->directive->function;
        if ((is_around || is_declare) && naming_in(other, variable).clause)
            found = naming_in(other, variable);
    }
    return found;
}

static long item_of(const struct lowering *lowering, const struct operand *operand)
{
    for (size_t index = 0; operand && index < lowering->operands.count; index++)
        if (lowering->operands.items[index] == operand)
            return (long)index;
    return NO_ITEM;
}

/* ---- Ways into the kernel ---- */

const char *new_temporary(struct launch *launch, const char *name)
{
    return local_name(launch->lowering, format("%s_%zu_", name, launch->temporaries++));
}

static const char *device_address(const struct launch *launch, long item, const char *on_host)
{
    if (item == NO_ITEM)
        return format("(void *)%s", on_host);
    return format("(%s.condition ? %s[%ld] : (void *)%s)",
                  local_name(launch->lowering, "directive"),
                  local_name(launch->lowering, "addresses"), item, on_host);
}

/* The launch hook hands an empty section's address on as it is. firstprivate and deviceptr do the
 * same, but at the price of a device allocation for each launch. */
static void pass_address(struct launch *launch, const char *name, bool as_section)
{
    if (as_section)
        text_add(&launch->clauses, " present(%s[0:0])", name);
    else
        text_add(&launch->clauses, " %s(%s)",
                 launch->directive->kind == DIRECTIVE_KERNELS ? "deviceptr" : "firstprivate", name);
}

/* Takes a pointer in as a char *, which GCC always accepts. Returns an expression for it. */
static const char *carry(struct launch *launch, const char *carrier, const char *type,
                         const char *address)
{
    text_add(&launch->outer, "typedef %s %stype; char *%s = (char *)%s;\n", type, carrier, carrier,
             address);
    pass_address(launch, carrier, true);
    /* It stands among the user's code, where warnings about casts apply. */
    return format(launch->lowering->program->is_cxx ? "(reinterpret_cast<%stype>(%s))"
                                                    : "((%stype)(void *)%s)",
                  carrier, carrier);
}

static void replace_uses(struct launch *launch, const struct capture *capture, const char *text)
{
    EACH (use, capture->uses)
        replace_span(&launch->lowering->program->edits, *use, text);
}

/* A lambda in the kernel that captures the variable by name gets its stand-in instead. */
static void rename_in_capture_lists(struct launch *launch, const struct capture *capture,
                                    const char *name)
{
    EACH (listed, capture->in_capture_lists)
        replace_span(&launch->lowering->program->edits, *listed, name);
}

/* Whether GCC is sure to accept a section of this pointer. */
static bool has_mappable_target(const struct launch *launch, const struct capture *capture)
{
    struct type target = innermost(element_of(capture->type));
    if (launch->lowering->program->is_cxx)
        return target.form <= FORM_POINTER && !is_void(target);
    CXCursor definition = definition_of(target);
    return !is_void(target) &&
           (target.form != FORM_RECORD ||
            (!clang_Cursor_isNull(definition) &&
             offset_of(definition) < token(launch->source, launch->directive->line.first)->start));
}

/* Whether a cast could stand for each use: none needs the variable itself. */
static bool is_only_read(const struct launch *launch, const struct capture *capture)
{
    EACH (use, capture->uses)
        if (!token_in(launch->source, use->end, "[ ->"))
            return false;
    return true;
}

static void pass_pointer(struct launch *launch, const struct capture *capture, const char *object,
                         long item)
{
    const struct variable *variable = capture->variable;
    const char *name = variable->name, *temporary = new_temporary(launch, name);
    const char *address = device_address(launch, item, object),
               *type = format("__typeof__(%s)", object);
    bool is_mappable = has_mappable_target(launch, capture), is_qualified = false;
    EACH (use, capture->uses)
        is_qualified |= use->end - use->first > 1;
    if (launch->directive->kind == DIRECTIVE_KERNELS && item != NO_ITEM && is_mappable &&
        !is_qualified && !variable->is_reference && !is_indirect(launch, variable)) {
        /* GCC parallelises such a region only if it can see where the pointers came from. */
        text_add(&launch->clauses, " present(%s[0:1])", name);
    } else if (!is_mappable && is_only_read(launch, capture) && !capture->in_capture_lists.count) {
        replace_uses(launch, capture, carry(launch, temporary, type, address));
    } else if (is_qualified) {
        text_add(&launch->outer, "%s %s = (%s)%s;\n", type, temporary, type, address);
        replace_uses(launch, capture, temporary);
        pass_address(launch, temporary, is_mappable);
    } else {
        text_add(&launch->outer, "void *%s = %s;\n", temporary, address);
        text_add(&launch->shadows, "%s %s = (%s)%s;\n", type, name, type, temporary);
        APPEND(launch->shadowed, name);
        pass_address(launch, name, is_mappable);
    }
}

static void pass_object(struct launch *launch, const struct capture *capture, const char *object,
                        long item)
{
    const char *address =
        capture->type.form == FORM_ARRAY ? object : format("__builtin_addressof(%s)", object);
    const char *carrier = new_temporary(launch, capture->variable->name);
    const char *pointer = carry(launch, carrier, format("__typeof__(%s) *", object),
                                device_address(launch, item, address));
    replace_uses(launch, capture, format("(*%s)", pointer));
    rename_in_capture_lists(launch, capture, carrier);
}

static void pass_unknown(struct launch *launch, const struct capture *capture, const char *object,
                         long item)
{
    const char *temporary = new_temporary(launch, capture->variable->name);
    const char *choice = format("::rootball_cxx::either<__typeof__(%s)>", object);
    text_add(&launch->outer, "typename %s::holder %s; %s::fill(%s, %s, %s);\n", choice, temporary,
             choice, temporary, object,
             device_address(launch, item, format("%s::address(%s)", choice, object)));
    replace_uses(launch, capture, format("(*%s)", temporary));
    rename_in_capture_lists(launch, capture, temporary);
    text_add(&launch->clauses, " %s(%s)",
             launch->directive->kind == DIRECTIVE_KERNELS ? "copyin" : "firstprivate", temporary);
}

static bool changes_on_host(const struct launch *launch, const char *name)
{
    return is_reduced_within(launch->lowering->program, launch->directive, name) ||
           (launch->directive->kind == DIRECTIVE_KERNELS &&
            assigns(launch->source, launch->directive, name));
}

void exchange_scalar(struct launch *launch, const char *address, const char *copy)
{
    const char *arguments =
        format("&%s, (void *)%s, (void *)%s, sizeof %s", local_name(launch->lowering, "directive"),
               address, address_of(launch->lowering, copy), copy);
    text_add(&launch->shadows, "rootball_fetch_(%s);\n", arguments);
    text_add(&launch->write_back, "rootball_store_(%s); ", arguments);
    text_add(&launch->clauses, " copy(%s)", copy);
}

/* A scalar that GCC cannot reach gets a local stand-in. */
static void pass_copy(struct launch *launch, const struct variable *variable)
{
    const char *name = variable->name, *temporary = new_temporary(launch, name);
    if (has_known_value(variable->cursor))
        return;
    text_add(&launch->outer, "__typeof__(%s) *%s = %s;\n", name, temporary,
             address_of(launch->lowering, name));
    text_add(&launch->shadows, "__typeof__(%s) %s = *%s;\n", name, name, temporary);
    if (changes_on_host(launch, name))
        exchange_scalar(launch, temporary, name);
}

static long implicit_item(struct launch *launch, const struct capture *capture, const char *object,
                          struct naming visible)
{
    const struct program *program = launch->lowering->program;
    struct type type = capture->type;
    const char *flags = visible.clause ? "(int)ROOTBALL_ACC_VISIBLE" : "0";
    if (type.form == FORM_POINTER && is_only_compared(program, capture))
        flags = format("%s | (int)ROOTBALL_ACC_COMPARED", flags);
    else if (type.form == FORM_POINTER && points_at_one_object(program, capture))
        flags = format("%s | (int)ROOTBALL_ACC_ARROW", flags);
    struct type own = capture->variable->type;
    if (own.is_const && !capture->variable->is_reference && own.form != FORM_POINTER &&
        own.form != FORM_UNKNOWN && capture->variable->is_static)
        flags = format("%s | (int)ROOTBALL_ACC_READ_ONLY", flags);
    return (long)add_implicit(launch->lowering, type, object, flags);
}

/* Whether a clause names a part of the variable, such as s.p[0:n]. */
static bool is_partly_named(const struct launch *launch, const struct variable *variable)
{
    for (const struct directive *outer = launch->directive; outer; outer = outer->parent)
        EACH (clause, outer->clauses)
            EACH (operand, clause->operands)
                if (token_is(launch->source, operand->base.first, variable->name))
                    return true;
    return false;
}

static void check_default_none(struct launch *launch, const struct capture *capture)
{
    const struct variable *variable = capture->variable;
    if (equal(default_of(launch->source, launch->directive), "none") &&
        !is_partly_named(launch, variable))
        error_at(launch->lowering->program->source, capture->uses.items[0].first,
                 format("'%s' is in no data clause, and the construct says default(none)",
                        variable->name));
}

/* The variable itself, which a clause names, lives on the device. */
static void pass_named_scalar(struct launch *launch, const struct capture *capture,
                              const char *object, long item)
{
    const struct variable *variable = capture->variable;
    bool must_keep_name =
        is_reduced_within(launch->lowering->program, launch->directive, variable->name) ||
        is_loop_index(launch->source, capture);
    bool is_plain = !variable->is_reference && !is_indirect(launch, variable) &&
                    variable->type.form != FORM_UNKNOWN;
    if (must_keep_name && (variable->is_reference || is_indirect(launch, variable))) {
        pass_copy(launch, variable);
        return;
    }
    if (item == NO_ITEM) {
        struct type scalar = {.form = FORM_SCALAR, .is_const = variable->type.is_const};
        item = (long)add_implicit(launch->lowering, scalar, object, "ROOTBALL_ACC_VISIBLE");
    }
    if (is_plain || must_keep_name)
        text_add(&launch->clauses, " present(%s)", object);
    else
        pass_object(launch, capture, object, item);
}

static bool names_variable_itself(const struct launch *launch, struct naming naming)
{
    return naming.clause && !naming.operand->ranges.count &&
           !means_target(launch->lowering, naming.clause, naming.operand);
}

static bool suits_hook(const struct launch *launch, const struct capture *capture)
{
    const struct variable *variable = capture->variable;
    if (capture->type.self.kind == CXType_IncompleteArray)
        return false;
    return !launch->lowering->program->is_cxx ||
           (innermost(variable->type).form <= FORM_POINTER && !variable->is_reference &&
            !is_indirect(launch, variable));
}

static bool has_default(const struct launch *launch)
{
    return *default_of(launch->source, launch->directive) != '\0';
}

static void pass_variable(struct launch *launch, const struct capture *capture)
{
    const struct variable *variable = capture->variable;
    const char *object = span_text(launch->source, capture->uses.items[0]);
    struct naming own = naming_in(launch->directive, variable);
    struct naming naming = own.clause ? own : visible_naming(launch, variable);
    enum form form = capture->type.form;
    if (token_is(launch->source, token_at(launch->source, variable->offset) - 1, "...")) {
        error_at(launch->lowering->program->source, capture->uses.items[0].first,
                 format("a kernel cannot use the parameter pack '%s'\n  fix: " PACK_REMEDY,
                        variable->name));
        return;
    }
    if (form == FORM_UNKNOWN &&
        (changes_on_host(launch, variable->name) || is_loop_index(launch->source, capture)))
        form = FORM_SCALAR;
    if (form == FORM_POINTER && !naming.clause && is_set_first(launch->source, capture))
        form = FORM_SCALAR;
    /* A section of a container is one of its data: the container still needs an item. */
    long item = form == FORM_RECORD && own.clause && own.operand->ranges.count
                    ? NO_ITEM
                    : item_of(launch->lowering, own.operand);
    if (variable->declared && !(own.clause && own.operand->ranges.count && form == FORM_POINTER)) {
        if (own.clause && variable->declared->kind == CLAUSE_LINK)
            text_add(&launch->clauses, " present(%s)", object);
        return;
    }
    if (form == FORM_SCALAR && !naming.clause) {
        /* GCC 12 reduces into a reference through an unset pointer. */
        if (is_indirect(launch, variable) ||
            (variable->is_reference &&
             is_reduced_within(launch->lowering->program, launch->directive, variable->name)))
            pass_copy(launch, variable);
        return;
    }
    if (form == FORM_SCALAR || (form == FORM_POINTER && names_variable_itself(launch, naming))) {
        pass_named_scalar(launch, capture, object, item);
        return;
    }
    if (!naming.clause && form != FORM_UNKNOWN)
        check_default_none(launch, capture);
    bool is_device_address = naming.clause && naming.clause->kind == CLAUSE_DEVICEPTR;
    if (!is_device_address && (form != FORM_RECORD || variable->is_reference))
        add_whole(launch->lowering, capture->type, object, naming.clause || has_default(launch));
    if (form == FORM_UNKNOWN && own.clause && names_variable_itself(launch, own)) {
        pass_object(launch, capture, object, item);
        return;
    }
    if ((item == NO_ITEM || form == FORM_UNKNOWN) && !is_device_address)
        item = implicit_item(launch, capture, object, naming);
    if (form == FORM_POINTER)
        pass_pointer(launch, capture, object, item);
    else if (form == FORM_UNKNOWN)
        pass_unknown(launch, capture, object, item);
    else if (suits_hook(launch, capture) && !is_device_address)
        text_add(&launch->clauses, " present(%s)", object);
    else
        pass_object(launch, capture, object, item);
}

static void pass_this(struct launch *launch)
{
    struct lowering *lowering = launch->lowering;
    const struct kernel *kernel = launch->directive->kernel;
    if (!kernel->this_tokens.count && !kernel->member_tokens.count)
        return;
    long item = NO_ITEM;
    EACH (operand, lowering->operands)
        if (is_one_of(span_text(launch->source, (*operand)->base), "this *this"))
            item = item_of(lowering, *operand);
    add_whole(lowering, (struct type){.form = FORM_UNKNOWN}, "this",
              item != NO_ITEM || has_default(launch));
    if (item == NO_ITEM)
        item = (long)add_implicit(lowering, (struct type){.form = FORM_UNKNOWN}, "this",
                                  equal(default_of(launch->source, launch->directive), "none")
                                      ? "ROOTBALL_ACC_VISIBLE"
                                      : "0");
    const char *carrier = local_name(lowering, "this");
    const char *self =
        carry(launch, carrier, "__typeof__(this)", device_address(launch, item, "this"));
    EACH (index, kernel->this_tokens)
        replace_span(&lowering->program->edits, (struct span){*index, *index + 1}, self);
    EACH (index, kernel->captured_this_tokens)
        replace_span(&lowering->program->edits, (struct span){*index, *index + 1}, carrier);
    EACH (index, kernel->member_tokens)
        if (!is_replaced(&lowering->program->edits, *index))
            insert_before(&lowering->program->edits, *index, format("%s->", self));
    /* Unlike `this`, its stand-in leaves the types of all members open in a template. */
    EACH (index, kernel->template_tokens)
        insert_before(&lowering->program->edits, *index, "template ");
}

/* GCC copies a firstprivate object as bits, so it is handed one that holds device addresses. */
static void pass_firstprivate(struct launch *launch, const struct variable *variable)
{
    struct lowering *lowering = launch->lowering;
    const char *name = variable->name, *bytes = new_temporary(launch, name);
    size_t item = add_private_copy(lowering, variable->type, name, bytes);
    const char *address = device_address(launch, (long)item, bytes);
    text_add(&launch->outer,
             "typedef __typeof__(%s) %stype; __typeof__(%s) %sroom "
             "__attribute__((aligned(__alignof__(%s))));\n"
             "void *%sfound = rootball_translated_(&%s, (void *)%s, %s, %s, %sroom, sizeof %s);\n",
             name, bytes, bytes, bytes, name, bytes, local_name(lowering, "directive"),
             address_of(lowering, name), bytes, address, bytes, bytes);
    text_add(&launch->shadows, "%stype %s = *(%stype *)%sfound;\n", bytes, name, bytes, bytes);
}

/* In a template it may be a lambda, or a view. */
static bool needs_translation(const struct program *program, struct type type)
{
    return type.form == FORM_UNKNOWN || has_used_pointers(program, type);
}

static void pass_firstprivates(struct launch *launch)
{
    struct program *program = launch->lowering->program;
    EACH (clause, launch->directive->clauses) {
        EACH (operand, clause->operands) {
            if (clause->kind != CLAUSE_FIRSTPRIVATE || program->options.shallow)
                break;
            const struct variable *variable =
                variable_named(program, launch->directive->statement, operand->base);
            if (variable && !operand->ranges.count &&
                operand->base.end == operand->base.first + 1 &&
                needs_translation(program, variable->type))
                pass_firstprivate(launch, variable);
        }
    }
}

void pass_captures(struct launch *launch)
{
    pass_firstprivates(launch);
    EACH (capture, launch->directive->kernel->captures)
        pass_variable(launch, capture);
    pass_this(launch);
}
