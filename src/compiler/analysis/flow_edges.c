/* Reads the graph's edges from the code: initializers, assignments, arguments and results. */
#include "compiler/analysis/flow_graph.h"

static bool may_hold_address(CXType type)
{
    return is_reference(type) || innermost(classify(type)).form != FORM_SCALAR;
}

bool is_row(CXCursor element)
{
    CXCursor table = unwrapped(children_of(element).items[0]);
    return type_of(element).form == FORM_POINTER &&
           (type_of(table).form == FORM_POINTER || clang_Cursor_isNull(field_of(table)));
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
    if (cursor.kind == CXCursor_ArraySubscriptExpr && is_row(cursor))
        add_once(gathering->keys, ROW_KEY);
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

void note_addresses(struct program *program, const char *target, CXCursor value, bool is_addressed)
{
    value = without_casts(value);
    if ((!is_addressed && type_of(value).form == FORM_SCALAR) ||
        value.kind == CXCursor_LambdaExpr || value.kind == CXCursor_UnaryExpr)
        return;
    CXCursor named = clang_getCursorReferenced(value);
    const bool is_name = value.kind == CXCursor_DeclRefExpr || value.kind == CXCursor_MemberRefExpr;
    if (is_name && clang_isDeclaration(named.kind) && !is_function(named)) {
        add_source(program, address_key(target), address_key(flow_key(named)));
    } else if (value.kind == CXCursor_CallExpr && !is_in_std(named)) {
        add_source(program, address_key(target), address_key(format("%s#result", name_of(named))));
    } else {
        cursor_list parts = children_of(value);
        EACH (part, parts)
            note_addresses(program, target, *part,
                           clang_getCursorUnaryOperatorKind(value) == CXUnaryOperator_AddrOf);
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
    if (!clang_isDeclaration(target.kind))
        return;
    add_flow(program, flow_key(target), value);
    set_add(&program->flow->stored_in, flow_key(target));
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
    if (argument.kind != CXCursor_DeclRefExpr && argument.kind != CXCursor_MemberRefExpr)
        return;
    add_source(program, flow_key(target), key);
    add_source(program, address_key(flow_key(target)), address_key(key));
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

void connect_indirect_calls(struct program *program)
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
        if (type_of(field).form == FORM_POINTER || is_reference(clang_getCursorType(field)))
            add_flow(program, member_key(field), is_designated ? parts.items[1] : values.items[at]);
    }
}

void note_default_value(struct program *program, CXCursor field, CXCursor value)
{
    if (type_of(field).form == FORM_POINTER || is_reference(clang_getCursorType(field)))
        add_flow(program, flow_key(field), value);
    else if (unwrapped(value).kind == CXCursor_InitListExpr)
        note_listed_members(program, unwrapped(value));
    else if (unwrapped(value).kind == CXCursor_CallExpr &&
             clang_getCursorReferenced(unwrapped(value)).kind == CXCursor_Constructor)
        note_arguments(program, unwrapped(value));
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
