/* Members that reach a kernel through a copy:
 *     double *u = grid->u;        or        saxpy(grid->u, ...);
 * Assignments, arguments and results make a graph over keys, in which whatever flows into a used
 * key is used. It ignores order and calling context, so it may follow too much, never too little.
 * A parameter of a function from another unit is a question that the runtime answers. */
#include "compiler/analysis/flow.h"

#include "rootball_acc.h"
#include <stdint.h>
#include <string.h>

/* `target` is given the address in `pointer`, less some number. */
struct offset_store {
    const char *target;
    const char *pointer; /* a key, or NULL for a block that was allocated on the spot */
};

struct flow {
    struct map sources;       /* from a key to the string_list of those whose values get there */
    struct map used, indexed; /* by device code; "cell.flux[]" is used if cell.flux is indexed */
    string_list targets;      /* the keys of `sources` */
    string_list used_keys, handed_over, foreign_parameters;
    bool has_indirect_calls;
    struct map allocated, assigned; /* keys that get a fresh block, and any other pointer */
    LIST(struct offset_store) offset_stores;
    struct map sums;         /* keys that get `p + n` or `&p[n]` */
    struct map leads;        /* from a key that gets `p - 3` to the 3 */
    string_list member_keys; /* those that generated code asks about, by their rows */
    member_rows consequences;
};

struct flow *new_flow(void)
{
    return allocate(sizeof(struct flow));
}

static bool may_hold_address(CXType type)
{
    return is_reference(type) || innermost(classify(type)).form != FORM_SCALAR;
}

static const char *parameter_key(CXCursor function, int index)
{
    return format("%s#%d", name_of(function), index);
}

const char *flow_key(CXCursor declaration)
{
    if (declaration.kind == CXCursor_FieldDecl)
        return member_key(declaration);
    CXCursor owner = clang_getCursorSemanticParent(declaration);
    if (declaration.kind == CXCursor_ParmDecl) {
        cursor_list siblings = children_of(owner);
        int index = 0;
        EACH (sibling, siblings) {
            if (clang_equalCursors(*sibling, declaration))
                return parameter_key(owner, index);
            index += sibling->kind == CXCursor_ParmDecl;
        }
    }
    return format("@%zu", offset_of(clang_getCanonicalCursor(declaration)));
}

const char *address_key(CXCursor declaration)
{
    return format("@&%zu", offset_of(clang_getCanonicalCursor(declaration)));
}

struct gathering {
    struct program *program;
    string_list *keys;
};

static enum CXChildVisitResult gather(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct gathering *gathering = data;
    if (cursor.kind == CXCursor_UnaryExpr || cursor.kind == CXCursor_LambdaExpr)
        return CXChildVisit_Continue;
    if (cursor.kind != CXCursor_CallExpr && cursor.kind != CXCursor_DeclRefExpr &&
        cursor.kind != CXCursor_MemberRefExpr)
        return CXChildVisit_Recurse;
    CXCursor named = clang_getCursorReferenced(cursor);
    if (cursor.kind == CXCursor_CallExpr && is_function(named)) {
        if (named.kind != CXCursor_Constructor &&
            !may_hold_address(clang_getCursorResultType(named)))
            return CXChildVisit_Continue;
        add_once(gathering->keys, format("%s#result", name_of(named)));
    } else if ((named.kind == CXCursor_FieldDecl || named.kind == CXCursor_VarDecl ||
                named.kind == CXCursor_ParmDecl || named.kind == CXCursor_UnexposedDecl) &&
               may_hold_address(clang_getCursorType(named))) {
        add_once(gathering->keys, flow_key(named));
    }
    return CXChildVisit_Recurse;
}

void gather_sources(struct program *program, CXCursor value, string_list *keys)
{
    struct gathering gathering = {program, keys};
    if (gather(value, value, &gathering) == CXChildVisit_Recurse)
        clang_visitChildren(value, gather, &gathering);
}

static string_list *sources_of(struct program *program, const char *target)
{
    string_list *sources = map_get(&program->flow->sources, target);
    if (!sources) {
        sources = allocate(sizeof *sources);
        map_put(&program->flow->sources, target, sources);
        APPEND(program->flow->targets, target);
    }
    return sources;
}

void add_source(struct program *program, const char *target, const char *source)
{
    add_once(sources_of(program, target), source);
}

static bool allocates(CXCursor value)
{
    return value.kind == CXCursor_CXXNewExpr ||
           (value.kind == CXCursor_CallExpr &&
            is_one_of(name_of(value), "malloc calloc realloc aligned_alloc"));
}

static void note_arithmetic(struct program *program, const char *target, CXCursor value)
{
    cursor_list parts = children_of(value);
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(value);
    if (kind == CXBinaryOperator_Add ||
        (value.kind == CXCursor_UnaryOperator && parts.count == 1 &&
         unwrapped(parts.items[0]).kind == CXCursor_ArraySubscriptExpr))
        set_add(&program->flow->sums, target);
    CXEvalResult lead = kind == CXBinaryOperator_Sub && parts.count == 2 &&
                                unwrapped(parts.items[1]).kind == CXCursor_IntegerLiteral
                            ? clang_Cursor_Evaluate(unwrapped(parts.items[1]))
                            : NULL;
    if (!lead)
        return;
    uintptr_t count = (uintptr_t)clang_EvalResult_getAsLongLong(lead);
    if (count <= UINT8_MAX)
        map_put(&program->flow->leads, target, (void *)count);
    clang_EvalResult_dispose(lead);
}

/* Notes for each key whether it only ever gets fresh blocks, and the stores of `p - n`. */
static void note_origin(struct program *program, const char *target, CXCursor value)
{
    value = without_casts(value.kind == CXCursor_ReturnStmt ? last_part(value) : value);
    if (type_of(value).form != FORM_POINTER)
        return;
    set_add(allocates(value) ? &program->flow->allocated : &program->flow->assigned, target);
    note_arithmetic(program, target, value);
    if (value.kind != CXCursor_BinaryOperator ||
        clang_getCursorBinaryOperatorKind(value) != CXBinaryOperator_Sub)
        return;
    CXCursor pointer = without_casts(children_of(value).items[0]);
    if (allocates(pointer) ||
        (pointer.kind == CXCursor_DeclRefExpr && type_of(pointer).form == FORM_ARRAY &&
         clang_getCursorReferenced(pointer).kind == CXCursor_VarDecl &&
         clang_getCursorKind(without_casts(children_of(value).items[1])) !=
             CXCursor_IntegerLiteral))
        APPEND(program->flow->offset_stores, (struct offset_store){target, NULL});
    else if (pointer.kind == CXCursor_CallExpr)
        APPEND(program->flow->offset_stores,
               (struct offset_store){target, format("%s#result", name_of(pointer))});
    else if (pointer.kind == CXCursor_DeclRefExpr || pointer.kind == CXCursor_MemberRefExpr)
        APPEND(program->flow->offset_stores,
               (struct offset_store){target, flow_key(clang_getCursorReferenced(pointer))});
}

/* `&x`, `a`, `&a[1]` or `a + 1`, as the value itself and not as in `p = read_array(&n)`. */
static void note_addresses(struct program *program, const char *target, CXCursor value,
                           bool is_addressed)
{
    value = without_casts(value);
    const bool takes_address = clang_getCursorUnaryOperatorKind(value) == CXUnaryOperator_AddrOf;
    const struct type type = type_of(value);
    if (value.kind == CXCursor_DeclRefExpr || value.kind == CXCursor_MemberRefExpr) {
        if (innermost(type).form == FORM_SCALAR && (is_addressed || type.form == FORM_ARRAY))
            add_source(program, target, address_key(clang_getCursorReferenced(value)));
    } else if (value.kind != CXCursor_CallExpr && value.kind != CXCursor_LambdaExpr &&
               value.kind != CXCursor_UnaryExpr && (is_addressed || type.form != FORM_SCALAR)) {
        cursor_list parts = children_of(value);
        EACH (part, parts)
            note_addresses(program, target, *part, takes_address);
    }
}

static void add_flow(struct program *program, const char *target, CXCursor value)
{
    note_addresses(program, target, value, false);
    note_origin(program, target, value);
    gather_sources(program, value, sources_of(program, target));
}

static void note_store(struct program *program, CXCursor place, CXCursor value)
{
    CXCursor target = unwrapped(place);
    while (target.kind == CXCursor_ArraySubscriptExpr || target.kind == CXCursor_UnaryOperator)
        target = unwrapped(children_of(target).items[0]);
    target = clang_getCursorReferenced(target);
    if (clang_isDeclaration(target.kind))
        add_flow(program, flow_key(target), value);
}

/* A constant is more likely a margin, as before an array that counts from 1. */
static bool advances_pointer(CXCursor cursor)
{
    enum CXUnaryOperatorKind step = clang_getCursorUnaryOperatorKind(cursor);
    return (step == CXUnaryOperator_PostInc || step == CXUnaryOperator_PreInc ||
            (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_AddAssign &&
             last_part(cursor).kind != CXCursor_IntegerLiteral)) &&
           type_of(cursor).form == FORM_POINTER;
}

/* After `top += n`, `top - n` lies inside the block. */
static void note_advance(struct program *program, CXCursor place)
{
    CXCursor pointer = clang_getCursorReferenced(unwrapped(place));
    if (clang_isDeclaration(pointer.kind))
        set_add(&program->flow->assigned, flow_key(pointer));
}

/* get(s, &p), or a reference to a pointer: what the callee stores there flows back. */
static void note_result_argument(struct program *program, CXCursor parameter, const char *key,
                                 CXCursor argument)
{
    struct type type = type_of(parameter);
    argument = unwrapped(argument);
    if (argument.kind == CXCursor_UnaryOperator && element_of(type).form == FORM_POINTER)
        argument = unwrapped(children_of(argument).items[0]);
    else if (!is_reference(clang_getCursorType(parameter)) || type.form != FORM_POINTER)
        return;
    CXCursor target = clang_getCursorReferenced(argument);
    if (argument.kind == CXCursor_DeclRefExpr || argument.kind == CXCursor_MemberRefExpr)
        add_source(program, flow_key(target), key);
}

/* A call through a pointer may reach any function of that type. */
static const char *indirect_key(CXType function, int index)
{
    return format("@%s#%d", take_string(clang_getTypeSpelling(clang_getCanonicalType(function))),
                  index);
}

static void note_indirect_arguments(struct program *program, CXCursor call)
{
    cursor_list parts = children_of(call);
    CXType type = parts.count ? type_of(parts.items[0]).self : (CXType){.kind = CXType_Invalid};
    type = type.kind == CXType_Pointer ? clang_getPointeeType(type) : type;
    if (type.kind != CXType_FunctionProto)
        return;
    program->flow->has_indirect_calls = true;
    for (int index = 0; index < clang_Cursor_getNumArguments(call); index++)
        add_flow(program, indirect_key(type, index),
                 clang_Cursor_getArgument(call, (unsigned)index));
}

static void connect_indirect_calls(struct program *program)
{
    EACH (each, program->functions) {
        CXCursor function = (*each)->cursor;
        int parameters =
            program->flow->has_indirect_calls && !(*each)->is_system && !(*each)->is_lambda
                ? clang_Cursor_getNumArguments(function)
                : 0;
        for (int index = 0; index < parameters; index++) {
            const char *key = parameter_key(function, index);
            const char *indirect = indirect_key(clang_getCursorType(function), index);
            if (!map_get(&program->flow->sources, indirect))
                continue;
            add_source(program, key, indirect);
            if (!(*each)->is_defined)
                add_once(&program->flow->foreign_parameters, key);
        }
    }
}

/* Of the standard library, only what moves a pointer from one place to another. */
static void note_library_call(struct program *program, CXCursor call, CXCursor callee)
{
    if (!program->is_cxx || clang_Cursor_getNumArguments(call) < 1 ||
        type_of(clang_Cursor_getArgument(call, 0)).form != FORM_POINTER)
        return;
    CXCursor first = clang_Cursor_getArgument(call, 0);
    if (equal(name_of(callee), "swap") && clang_Cursor_getNumArguments(call) == 2) {
        note_store(program, first, clang_Cursor_getArgument(call, 1));
        note_store(program, clang_Cursor_getArgument(call, 1), first);
    } else if (is_one_of(name_of(callee), "push_back emplace_back")) {
        cursor_list object = children_of(children_of(call).items[0]);
        if (object.count)
            note_store(program, object.items[0], first);
    }
}

static void note_arguments(struct program *program, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    if (!is_function(callee)) {
        note_indirect_arguments(program, call);
        return;
    }
    if (function_for(program, callee)->is_system) {
        note_library_call(program, call, callee);
        return;
    }
    int parameters = clang_Cursor_getNumArguments(callee);
    /* An operator's call lists its object first. */
    int skipped =
        starts_with(name_of(callee), "operator") && clang_Cursor_getNumArguments(call) > parameters;
    for (int index = 0; index < parameters; index++) {
        CXCursor parameter = clang_Cursor_getArgument(callee, (unsigned)index);
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)(index + skipped));
        if (!may_hold_address(clang_getCursorType(parameter)))
            continue;
        const char *key = parameter_key(callee, index);
        add_flow(program, key, argument);
        note_result_argument(program, parameter, key, argument);
        if (!function_for(program, callee)->is_defined)
            add_once(&program->flow->foreign_parameters, key);
    }
}

void note_initializers(struct program *program, CXCursor constructor)
{
    cursor_list parts = children_of(constructor);
    for (size_t at = 0; at + 1 < parts.count; at++) {
        CXCursor member = clang_getCursorReferenced(parts.items[at]);
        if (parts.items[at].kind == CXCursor_MemberRef &&
            may_hold_address(clang_getCursorType(member)))
            add_flow(program, flow_key(member), parts.items[at + 1]);
    }
}

/* Its parts are the element's variable, the range and the body. */
static void note_range(struct program *program, CXCursor loop)
{
    cursor_list parts = children_of(loop);
    if (parts.count >= 3 && clang_isDeclaration(parts.items[parts.count - 3].kind))
        add_flow(program, flow_key(parts.items[parts.count - 3]), parts.items[parts.count - 2]);
}

/* For the members of a struct in braces, as far as they can be told from their places. */
static void note_listed_members(struct program *program, CXCursor list)
{
    if (type_of(list).form != FORM_RECORD)
        return;
    cursor_list fields = fields_of(definition_of(type_of(list))), values = children_of(list);
    for (size_t at = 0; at < values.count && at < fields.count; at++) {
        cursor_list parts = children_of(values.items[at]);
        bool is_designated = parts.count == 2 && parts.items[0].kind == CXCursor_MemberRef;
        CXCursor field =
            is_designated ? clang_getCursorReferenced(parts.items[0]) : fields.items[at];
        if (type_of(field).form == FORM_POINTER)
            add_flow(program, member_key(field), is_designated ? parts.items[1] : values.items[at]);
    }
}

void note_flow(struct program *program, const struct function *function, CXCursor cursor)
{
    if (cursor.kind == CXCursor_VarDecl && may_hold_address(clang_getCursorType(cursor))) {
        CXCursor value = clang_Cursor_getVarDeclInitializer(cursor);
        if (!clang_Cursor_isNull(value))
            add_flow(program, flow_key(cursor), value);
    } else if (cursor.kind == CXCursor_BinaryOperator &&
               clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Assign &&
               may_hold_address(clang_getCursorType(cursor))) {
        cursor_list sides = children_of(cursor);
        if (sides.count == 2)
            note_store(program, sides.items[0], sides.items[1]);
    } else if (advances_pointer(cursor)) {
        note_advance(program, children_of(cursor).items[0]);
    } else if (cursor.kind == CXCursor_UnexposedDecl) {
        add_flow(program, flow_key(cursor), cursor);
    } else if (cursor.kind == CXCursor_InitListExpr) {
        note_listed_members(program, cursor);
    } else if (cursor.kind == CXCursor_CXXForRangeStmt) {
        note_range(program, cursor);
    } else if (cursor.kind == CXCursor_CallExpr) {
        note_arguments(program, cursor);
    } else if (cursor.kind == CXCursor_ReturnStmt &&
               may_hold_address(clang_getCursorResultType(function->cursor))) {
        add_flow(program, format("%s#result", function->name), cursor);
    }
}

/* Adds `key` and all that flows into it to the set, and to the list if they are new. */
static void close_over(const struct program *program, const char *key, struct map *set,
                       string_list *list)
{
    string_list waiting = {0};
    APPEND(waiting, key);
    while (waiting.count) {
        key = waiting.items[--waiting.count];
        if (!set_add(set, key))
            continue;
        add_once(list, key);
        const string_list *sources = map_get(&program->flow->sources, key);
        for (size_t at = 0; sources && at < sources->count; at++)
            APPEND(waiting, sources->items[at]);
    }
}

static const char *array_key(const char *key)
{
    return format("%s[]", key);
}

void mark_used_as_one(struct program *program, const char *key)
{
    close_over(program, key, &program->flow->used, &program->flow->used_keys);
}

void mark_used(struct program *program, const char *key)
{
    string_list indexed = {0};
    mark_used_as_one(program, key);
    close_over(program, key, &program->flow->indexed, &indexed);
    EACH (each, indexed)
        if (strchr(*each, '.'))
            mark_used_as_one(program, array_key(*each));
}

string_list *handed_to_device(struct program *program)
{
    return &program->flow->handed_over;
}

void conclude_flows(struct program *program)
{
    connect_indirect_calls(program);
    EACH (key, program->flow->handed_over)
        mark_used(program, *key);
}

void gather_used(const struct program *program, const char *key, string_list *keys)
{
    string_list reached = {0};
    close_over(program, key, &(struct map){0}, &reached);
    EACH (each, reached) {
        if (strchr(*each, '.')) {
            add_once(keys, *each);
            add_once(keys, array_key(*each));
        }
    }
}

bool is_used(const struct program *program, const char *key)
{
    return map_get(&program->flow->used, key) != NULL;
}

string_list all_sources(const struct program *program, const char *key)
{
    string_list reached = {0};
    close_over(program, key, &(struct map){0}, &reached);
    return reached;
}

void mark_with_suffix(struct program *program, const char *key, const char *suffix)
{
    string_list sources = all_sources(program, key);
    EACH (source, sources)
        if (**source != '@')
            mark_used_as_one(program, format("%s%s", *source, suffix));
}

/* Whether blocks come to the key from an allocator, and nothing from a member. */
static bool gets_fresh_blocks(const struct program *program, const char *key)
{
    string_list sources = all_sources(program, key);
    bool is_fresh = false;
    EACH (source, sources) {
        is_fresh |= map_get(&program->flow->allocated, *source) != NULL;
        if (strchr(*source, '.'))
            return false;
    }
    return is_fresh;
}

/* For a key that gets nothing else, or the result of the program's own allocator. */
static bool is_start_of_block(const struct program *program, const char *key)
{
    if (ends_with(key, "#result"))
        return gets_fresh_blocks(program, key) && !adds_to_member(program, key);
    return map_get(&program->flow->allocated, key) && !map_get(&program->flow->assigned, key);
}

bool may_point_before_block(const struct program *program, const char *key)
{
    string_list sources =
        program->flow->offset_stores.count ? all_sources(program, key) : (string_list){0};
    EACH (store, program->flow->offset_stores) {
        bool is_fresh = !store->pointer || is_start_of_block(program, store->pointer);
        /* What comes by way of another member may have had the offset added again. */
        if (is_fresh && contains(&sources, store->target) &&
            (equal(store->target, key) || !strchr(store->target, '.')))
            return true;
    }
    return false;
}

unsigned arithmetic_hints(const struct program *program, const char *key)
{
    unsigned sum = 0, lead = (unsigned)(uintptr_t)map_get(&program->flow->leads, key);
    string_list sources = all_sources(program, key);
    EACH (source, sources) {
        sum |= map_get(&program->flow->sums, *source) ? ROOTBALL_ACC_HINT_SUM : 0;
        if (!lead && strstr(*source, "#result"))
            lead = (unsigned)(uintptr_t)map_get(&program->flow->leads, *source);
    }
    return sum | lead << ROOTBALL_ACC_HINT_LEAD_SHIFT;
}

bool adds_to_member(const struct program *program, const char *key)
{
    struct map seen = {0};
    string_list waiting = {0};
    APPEND(waiting, key);
    while (waiting.count) {
        key = waiting.items[--waiting.count];
        if (strchr(key, '.') || !set_add(&seen, key))
            continue;
        if (map_get(&program->flow->sums, key) || map_get(&program->flow->leads, key))
            return true;
        const string_list *sources = map_get(&program->flow->sources, key);
        for (size_t at = 0; sources && at < sources->count; at++)
            APPEND(waiting, sources->items[at]);
    }
    return false;
}

/* The key and what flows into it, short of results: each call of an allocator gives another block.
 */
static void gather_holders(const struct program *program, const char *key, string_list *holders)
{
    if (ends_with(key, "#result") || contains(holders, key))
        return;
    APPEND(*holders, key);
    const string_list *sources = map_get(&program->flow->sources, key);
    for (size_t at = 0; sources && at < sources->count; at++)
        gather_holders(program, sources->items[at], holders);
}

bool is_block_of_its_own(const struct program *program, const char *key)
{
    string_list holders = {0};
    if (!gets_fresh_blocks(program, key))
        return false;
    gather_holders(program, key, &holders);
    EACH (target, program->flow->targets) {
        const string_list *sources = map_get(&program->flow->sources, *target);
        for (size_t at = 0; at < sources->count; at++)
            if (contains(&holders, sources->items[at]) && !contains(&holders, *target))
                return false;
    }
    return true;
}

static size_t member_index(struct program *program, const char *key)
{
    for (size_t index = 0; index < program->flow->member_keys.count; index++)
        if (equal(program->flow->member_keys.items[index], key))
            return index;
    APPEND(program->flow->member_keys, key);
    return program->flow->member_keys.count - 1;
}

static bool flows_into(struct program *program, const char *key, const char *parameter)
{
    const char *name = format("into %s", parameter);
    struct map *reached = map_get(&program->flow->sources, name);
    if (!reached) {
        reached = allocate(sizeof *reached);
        close_over(program, parameter, reached, &(string_list){0});
        map_put(&program->flow->sources, name, reached);
    }
    return map_get(reached, key) != NULL;
}

string_list foreign_parameters_for(struct program *program, const char *key)
{
    string_list reached = {0};
    EACH (parameter, program->flow->foreign_parameters)
        if (flows_into(program, key, *parameter))
            APPEND(reached, *parameter);
    return reached;
}

/* `asked` is the member's key, or its array key. Another unit's parameter may well be indexed. */
static const char *test_for(struct program *program, const char *key, const char *asked,
                            const char *suffix)
{
    if (is_used(program, asked))
        return "1";
    struct text test = {0};
    text_add(&test, "(rootball_members_[%zu].used", member_index(program, asked));
    string_list parameters = foreign_parameters_for(program, key);
    EACH (parameter, parameters)
        text_add(&test, " || rootball_members_[%zu].used",
                 member_index(program, format("%s%s", *parameter, suffix)));
    return format("%s)", test.data);
}

const char *usage_test(struct program *program, const char *key)
{
    return test_for(program, key, key, "");
}

const char *array_test(struct program *program, const char *key)
{
    return test_for(program, key, array_key(key), "");
}

const char *suffix_test(struct program *program, const char *key, const char *suffix)
{
    return test_for(program, key, format("%s%s", key, suffix), suffix);
}

/* ---- The unit's table ---- */

void add_consequence(struct program *program, const char *cause, const char *key)
{
    APPEND(program->flow->consequences, (struct member_row){key, false, cause});
}

/* Locals and results are no other unit's business. */
member_rows member_table(struct program *program)
{
    struct flow *flow = program->flow;
    EACH (key, flow->used_keys)
        if (**key != '@' && !ends_with(*key, "#result") && !strstr(*key, "._M_"))
            add_once(&flow->member_keys, *key);
    member_rows rows = {0};
    EACH (key, flow->member_keys)
        APPEND(rows, (struct member_row){*key, is_used(program, *key), NULL});
    EACH (row, flow->consequences)
        if (*row->key != '@' && !is_used(program, row->key))
            APPEND(rows, *row);
    return rows;
}
