/* Device code is every kernel, every routine, and all that they call. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/classes.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/identities.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/reading.h"
#include "compiler/analysis/swaps.h"
#include "compiler/analysis/walk.h"

static void reach_code(struct program *program, struct code *code);

/* The same in every unit that declares the function, and for all overriders of a virtual one. */
static const char *function_key(const struct function *function)
{
    return format("%s()", clang_CXXMethod_isVirtual(function->cursor)
                              ? format("virtual %s", function->name)
                              : take_string(clang_getCursorUSR(function->cursor)));
}

static bool is_elsewhere(const struct function *function)
{
    return !function->is_defined && !function->is_system && !function->routine;
}

static void reach_function(struct program *program, struct function *function)
{
    if (function->on_device)
        return;
    function->on_device = true;
    if (is_elsewhere(function))
        mark_used_as_one(program, function_key(function));
    /* Such a routine is for another unit's virtual calls. */
    if (function->routine && clang_CXXMethod_isVirtual(function->cursor) && !program->lacks_rtti)
        mark_used(program, VIRTUAL_CALLS);
    read_function(program, function);
    if (function->pattern)
        function->pattern->on_device = true;
    EACH (variable, function->code.statics)
        (*variable)->is_in_routine = true;
    reach_code(program, &function->code);
}

static void report_obstacles(struct program *program, const struct code *code)
{
    EACH (obstacle, code->obstacles)
        if (!is_system_offset(program, obstacle->offset))
            report(program->source, SEVERITY_ERROR, obstacle->offset, obstacle->message);
    if (program->lacks_rtti && code->virtual_calls.count && !program->source->errors)
        report(program->source, SEVERITY_ERROR, offset_of(code->virtual_calls.items[0]),
               "device code makes a virtual call, and only run-time type information says how "
               "much of the object to move\n  fix: compile without -fno-rtti");
}

/* ---- Guesses by name. They only add members: never an error, or a routine. ---- */

static void guess_names(struct program *program, const string_list *names);

static void guess_function(struct program *program, struct function *function);

static bool can_be_pointed_at(const struct program *program, const struct function *function)
{
    return function->is_address_taken ||
           (function->is_lambda && token_is(program->source, function->extent.first + 1, "]"));
}

/* A virtual call may reach any method of that name, and one through a pointer any function whose
 * address the unit takes. */
static void guess_targets(struct program *program, const struct code *code)
{
    string_list names = {0};
    EACH (call, code->virtual_calls) {
        CXCursor method = clang_getCursorReferenced(*call);
        add_once(&names, name_of(*call));
        if (is_function(method))
            mark_used_as_one(program, function_key(function_for(program, method)));
    }
    if (names.count && !program->lacks_rtti)
        mark_used(program, VIRTUAL_CALLS);
    guess_names(program, &names);
    for (size_t at = 0; code->calls_indirectly && at < program->functions.count; at++)
        if (can_be_pointed_at(program, program->functions.items[at]))
            guess_function(program, program->functions.items[at]);
}

static void guess_function(struct program *program, struct function *function)
{
    if (function->is_guessed || function->is_system)
        return;
    function->is_guessed = true;
    if (is_elsewhere(function))
        mark_used_as_one(program, function_key(function));
    EACH (member, function->code.members)
        mark_used(program, member->key);
    EACH (variable, function->code.statics)
        (*variable)->is_in_routine = true;
    EACH (callee, function->code.callees)
        guess_function(program, *callee);
    guess_targets(program, &function->code);
    guess_names(program, &function->code.hidden_names);
    guess_names(program, &function->code.dependent_names);
}

static void guess_names(struct program *program, const string_list *names)
{
    if (!names->count)
        return;
    EACH (function, program->functions)
        if (contains(names, (*function)->name))
            guess_function(program, *function);
    EACH (record, program->records) {
        cursor_list fields =
            is_system_offset(program, offset_of(*record)) ? (cursor_list){0} : fields_of(*record);
        EACH (field, fields)
            if (contains(names, name_of(*field)))
                mark_used(program, member_key(*field));
    }
}

/* libclang shows neither the call of a destructor nor the default values of members. */
static void guess_lifetime(struct program *program, struct type type, struct map *seen)
{
    type = innermost(type);
    CXCursor record = pattern_of(definition_of(type));
    if (type.form != FORM_RECORD || is_system_offset(program, offset_of(record)) ||
        !set_add(seen, identity_of(record)))
        return;
    cursor_list parts = children_of(record);
    string_list keys = {0};
    EACH (part, parts) {
        if (part->kind == CXCursor_Destructor)
            guess_function(program, function_for(program, *part));
        if (part->kind == CXCursor_FieldDecl)
            gather_sources(program, *part, &keys);
        if ((part->kind == CXCursor_FieldDecl || part->kind == CXCursor_CXXBaseSpecifier) &&
            !is_reference(clang_getCursorType(*part)))
            guess_lifetime(program, type_of(*part), seen);
    }
    EACH (key, keys)
        mark_used(program, *key);
}

/* libclang does not show what `template class grid<float>;` makes. */
static bool instantiates_explicitly(const struct program *program)
{
    const struct source *source = program->source;
    for (size_t at = 1; program->is_cxx && at < source->tokens.count; at++)
        if (token_is(source, at, "template") && !token_is(source, at + 1, "<") &&
            token_in(source, at - 1, "; { }") &&
            !is_system_offset(program, token(source, at)->start))
            return true;
    return false;
}

static void guess_unseen_instances(struct program *program)
{
    bool has_unseen = instantiates_explicitly(program);
    EACH (each, program->directives) {
        struct kernel *kernel = (*each)->kernel;
        if (!kernel || (kernel->has_instance && !has_unseen))
            continue;
        guess_implied_this(program, kernel);
        guess_names(program, &kernel->code.dependent_names);
    }
    EACH (function, program->functions)
        if ((*function)->routine && has_unseen)
            guess_function(program, *function);
}

/* ---- What is certain ---- */

static void reach_code(struct program *program, struct code *code)
{
    if (program->options.target != TARGET_MULTICORE)
        report_obstacles(program, code);
    EACH (member, code->members)
        if (!only_reads_bits(program, member))
            (use_reaches_one_object(program, member->span) ? mark_used_as_one
                                                           : mark_used)(program, member->key);
    guess_targets(program, code);
    guess_names(program, &code->hidden_names);
    struct map made = {0};
    EACH (expression, code->made)
        guess_lifetime(program, type_of(*expression), &made);
    EACH (callee, code->callees)
        reach_function(program, *callee);
}

static bool is_named_by(const struct program *program, const struct directive *routine,
                        const struct function *function)
{
    const struct source *source = program->source;
    if (routine->head.values.count)
        return token_is(source, routine->head.values.items[0].end - 1, function->name);
    size_t next = routine->line.end;
    if (token_is(source, next, "extern") && token(source, next + 1)->kind == TOKEN_LITERAL)
        next += 2;
    while (token_is(source, next, "[") && closing_bracket(source, next))
        next = closing_bracket(source, next) + 1;
    EACH (declaration, function->declarations) {
        size_t first = span_of(source, *declaration).first;
        if (routine->line.end <= first && first <= next)
            return true;
    }
    return false;
}

static void bind_routine(struct program *program, const struct directive *routine)
{
    EACH (function, program->functions)
        if (!(*function)->routine && is_named_by(program, routine, *function))
            (*function)->routine = routine;
}

/* Each instance of a template has a variable of its own, at the same place. */
static void declare(struct program *program, const struct variable *variable,
                    const struct clause *clause)
{
    EACH (each, program->variables)
        if ((*each)->offset == variable->offset)
            (*each)->declared = clause;
}

static void bind_declare(struct program *program, const struct directive *directive)
{
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            struct variable *variable = operand->meaning ? operand->meaning->variable : NULL;
            /* The last global of that name before the directive is the one in its scope. */
            EACH (each, program->variables)
                if (directive->is_global && (*each)->is_static &&
                    !is_function(clang_getCursorSemanticParent((*each)->cursor)) &&
                    (*each)->offset < token(program->source, directive->line.first)->start &&
                    token_is(program->source, operand->base.end - 1, (*each)->name))
                    variable = *each;
            if (variable && variable->is_static && clause->kind != CLAUSE_PRESENT &&
                (directive->is_global || !operand->ranges.count) &&
                (directive->is_global || clause->kind != CLAUSE_DEVICEPTR))
                declare(program, variable, clause);
        }
    }
}

static void reach_kernel(struct program *program, struct kernel *kernel)
{
    EACH (capture, kernel->captures)
        if (!capture->is_private)
            mark_used(program, flow_key(capture->variable->cursor));
    reach_code(program, &kernel->code);
}

/* ---- Functions that only another unit's kernels may call ---- */

static void gather_consequences(struct program *program, struct function *function,
                                const char *cause, struct map *seen, string_list *keys)
{
    if (function->is_system || function->on_device ||
        !set_add(seen, format("%p", (void *)function)))
        return;
    if (is_elsewhere(function))
        add_once(keys, function_key(function));
    /* In C++ the shapes of all classes that host code casts to would take too long to compile. */
    else if (!program->is_cxx && program->options.target != TARGET_MULTICORE)
        find_possible_casts(program, function, cause);
    EACH (member, function->code.members)
        if (set_add(seen, member->key))
            gather_used(program, member->key, keys);
    EACH (callee, function->code.callees)
        gather_consequences(program, *callee, cause, seen, keys);
}

static void find_consequences(struct program *program)
{
    EACH (each, program->functions) {
        struct function *function = *each;
        bool is_virtual = clang_CXXMethod_isVirtual(function->cursor) && has_device_code(program);
        if (!function->is_defined || function->is_lambda || function->is_template ||
            function->has_data_directive ||
            (!is_virtual && (clang_Cursor_isFunctionInlined(function->cursor) ||
                             clang_getCursorLinkage(function->cursor) != CXLinkage_External)))
            continue;
        const char *cause = function_key(function);
        string_list keys = {0};
        gather_consequences(program, function, cause, &(struct map){0}, &keys);
        EACH (key, keys)
            add_consequence(program, cause, *key);
    }
}

void find_device_code(struct program *program)
{
    conclude_flows(program);
    EACH (each, program->directives) {
        if ((*each)->kind == DIRECTIVE_ROUTINE)
            bind_routine(program, *each);
        else if ((*each)->kind == DIRECTIVE_DECLARE)
            bind_declare(program, *each);
    }
    for (size_t at = 0; at < program->functions.count; at++) {
        struct function *function = program->functions.items[at];
        if (function->routine || (function->pattern && function->pattern->routine))
            reach_function(program, function);
    }
    EACH (each, program->directives)
        if ((*each)->kernel)
            reach_kernel(program, (*each)->kernel);
    guess_unseen_instances(program);
    EACH (record, program->records)
        if (program->is_cxx && !program->lacks_rtti && has_virtual_base(program, *record))
            mark_used(program, VIRTUAL_CALLS);
    if (program->options.target != TARGET_MULTICORE)
        find_casts(program);
    find_consequences(program);
    conclude_swaps(program);
    conclude_member_facts(program);
}
