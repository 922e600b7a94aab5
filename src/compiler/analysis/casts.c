/* C's "inheritance", static_cast to a derived class, a void * payload, container_of. The unit lists
 * them for the runtime, whose casts.c says what comes of that. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/classes.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/numbers.h"
#include "compiler/analysis/tree.h"

static CXCursor declaration_of_type(struct type type)
{
    return clang_getTypeDeclaration(type.self);
}

static bool is_same(struct type a, struct type b)
{
    return a.form == FORM_RECORD && b.form == FORM_RECORD &&
           equal(identity_of(declaration_of_type(a)), identity_of(declaration_of_type(b)));
}

/* Its bases and its first member, at any depth. */
static void list_beginnings(struct type whole, type_list *found)
{
    if (whole.form != FORM_RECORD)
        return;
    cursor_list parts = bases_of(definition_of(whole)), fields = members_of(definition_of(whole));
    if (fields.count)
        APPEND(parts, fields.items[0]);
    EACH (each, parts) {
        struct type part = innermost(type_of(*each));
        if (part.form == FORM_RECORD)
            APPEND(*found, part);
        list_beginnings(part, found);
    }
}

static bool extends(struct type whole, struct type part)
{
    type_list parts = {0};
    list_beginnings(whole, &parts);
    EACH (each, parts)
        if (is_same(*each, part))
            return true;
    return false;
}

/* ---- Finding them ---- */

/* Past the casts on the way, such as one to void *. */
static CXCursor operand_of(CXCursor cast)
{
    CXCursor operand = last_part(cast);
    bool is_detour = is_cast(operand) && element_of(type_of(operand)).form == FORM_SCALAR;
    return is_detour ? operand_of(operand) : operand;
}

static struct type target_of(CXCursor expression)
{
    struct type type = type_of(expression);
    return type.form == FORM_POINTER || type.form == FORM_ARRAY ? innermost(element_of(type))
                                                                : type;
}

static const char *member_behind(CXCursor operand)
{
    return clang_Cursor_isNull(field_of(operand)) ? NULL : name_of(field_of(operand));
}

/* Takes `operand` past what is added to it, and the casts between. False if that is no constant. */
static bool take_shift(struct program *program, CXCursor *operand, long *shift)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(*operand);
    if (kind != CXBinaryOperator_Add && kind != CXBinaryOperator_Sub)
        return true;
    cursor_list sides = children_of(*operand);
    long count, size = type_of(*operand).form == FORM_POINTER && !is_void(target_of(*operand))
                           ? clang_Type_getSizeOf(element_of(type_of(*operand)).self)
                           : 1;
    if (!evaluate(build_tree(program, sides.items[1]), &count))
        return false;
    *shift += (kind == CXBinaryOperator_Add ? count : -count) * size;
    *operand = without_casts(sides.items[0]);
    return take_shift(program, operand, shift);
}

/* container_of keeps its argument in a variable, to check its type. */
static CXCursor past_constant_copy(CXCursor operand)
{
    CXCursor variable = clang_getCursorReferenced(operand);
    CXCursor value = operand.kind == CXCursor_DeclRefExpr && variable.kind == CXCursor_VarDecl &&
                             starts_with(name_of(variable), "_")
                         ? clang_Cursor_getVarDeclInitializer(variable)
                         : clang_getNullCursor();
    return clang_Cursor_isNull(value) ? operand : without_casts(value);
}

/* Null, or memory that the device has just allocated. */
static bool is_fresh(struct program *program, CXCursor operand)
{
    CXCursor callee = clang_getCursorReferenced(operand);
    return operand.kind == CXCursor_IntegerLiteral || operand.kind == CXCursor_GNUNullExpr ||
           operand.kind == CXCursor_CXXNullPtrLiteralExpr ||
           (operand.kind == CXCursor_CallExpr && type_of(operand).form == FORM_POINTER &&
            is_void(target_of(operand)) && is_function(callee) &&
            function_for(program, callee)->is_system &&
            !is_record(clang_getCursorSemanticParent(callee)));
}

/* Of the base's template arguments, the one that is the derived class; -1 if none is. */
static int argument_index(struct type base, struct type derived)
{
    for (int at = 0; at < clang_Type_getNumTemplateArguments(base.self); at++)
        if (is_same(classify(clang_Type_getTemplateArgumentAsType(base.self, (unsigned)at)),
                    derived))
            return at;
    return -1;
}

static struct cast describe_cast(struct program *program, CXCursor operand, struct type to)
{
    struct cast cast = {.kind = CAST_BYTES, .to = to};
    bool is_bytes = target_of(operand).form != FORM_RECORD;
    bool is_constant = take_shift(program, &operand, &cast.shift);
    operand = cast.shift ? past_constant_copy(operand) : operand;
    cast.from = target_of(operand);
    cast.member = cast.from.form == FORM_RECORD ? NULL : member_behind(operand);
    bool is_known = cast.from.form == FORM_RECORD ||
                    (type_of(operand).form == FORM_POINTER && cast.from.form == FORM_SCALAR &&
                     (is_void(cast.from) || cast.member));
    if (!is_known || (!is_constant && is_bytes))
        return cast;
    if (cast.shift && is_constant)
        cast.kind = CAST_OFFSET;
    else if (cast.from.form != FORM_RECORD)
        cast.kind = CAST_ARRAY;
    else
        cast.kind = argument_index(cast.from, to) < 0 ? CAST_OBJECT : CAST_SELF;
    return cast;
}

static bool covers(const struct cast *known, const struct cast *cast)
{
    return known->kind == cast->kind &&
           (!known->cause || (cast->cause && equal(known->cause, cast->cause))) &&
           (is_same(known->to, cast->to) || clang_equalTypes(known->to.self, cast->to.self)) &&
           known->shift == cast->shift &&
           (is_same(known->from, cast->from) ||
            (known->from.form != FORM_RECORD &&
             equal(target_name(known->from), target_name(cast->from)))) &&
           (!known->member || (cast->member && equal(known->member, cast->member)));
}

static bool is_pointer_or_struct(struct type type)
{
    return type.form == FORM_POINTER ||
           (type.form == FORM_RECORD && clang_Type_getSizeOf(type.self) > 0);
}

struct search {
    struct program *program;
    const char *cause;
    bool is_certain; /* that the device gets there, so that a warning is due */
};

static void add_cast(const struct search *search, struct cast cast)
{
    struct program *program = search->program;
    cast.cause = search->cause;
    if (cast.kind == CAST_BYTES && !search->is_certain)
        return;
    EACH (known, program->casts)
        if (covers(known, &cast))
            return;
    APPEND(program->casts, cast);
    if (cast.cause)
        add_consequence(program, cast.cause, CASTS);
    else if (cast.kind != CAST_BYTES)
        mark_used_as_one(program, CASTS);
}

static void note_integer_cast(const struct search *search, CXCursor cursor, struct type to)
{
    CXCursor field = member_behind_number(cursor);
    if (to.form == FORM_POINTER || has_pointers(to) || has_member(to, is_meant_for_pointers))
        add_cast(search, (struct cast){.kind = CAST_INTEGER,
                                       .to = to,
                                       .member = clang_Cursor_isNull(field) ? NULL : name_of(field),
                                       .offset = offset_of(cursor)});
}

static void note_cast(const struct search *search, CXCursor cursor)
{
    struct program *program = search->program;
    struct type to = target_of(cursor);
    if (!is_pointer_or_struct(to) ||
        (to.form == FORM_POINTER && type_of(cursor).form != FORM_POINTER))
        return;
    CXCursor operand = operand_of(cursor);
    struct type from = target_of(operand);
    bool is_pointer = type_of(cursor).form == FORM_POINTER;
    /* A cast to a class, and not to a reference, is a constructor's call. */
    if (clang_Cursor_isNull(operand) || from.form == FORM_UNKNOWN || is_same(from, to) ||
        (!is_pointer && from.form != FORM_RECORD) || extends(from, to) ||
        is_fresh(program, operand))
        return;
    if (type_of(operand).form == FORM_SCALAR) {
        note_integer_cast(search, cursor, to);
        if (operand.kind != CXCursor_BinaryOperator)
            return;
    }
    struct cast cast = describe_cast(program, operand, to);
    cast.offset = offset_of(cursor);
    /* A struct with no pointers still has bytes that must come along. */
    bool is_larger = cast.from.form == FORM_RECORD && cast.kind != CAST_BYTES &&
                     clang_Type_getSizeOf(to.self) >= clang_Type_getSizeOf(cast.from.self);
    bool is_table = to.form == FORM_POINTER || *standard_name(to);
    if (search->is_certain && cast.kind != CAST_BYTES && to.form == FORM_RECORD)
        APPEND(program->struct_casts, cast);
    bool has_more = search->cause ? has_pointers(to) : has_used_pointers(program, to);
    if ((is_table ? cast.kind != CAST_ARRAY : !is_larger && !has_more) ||
        (cast.kind == CAST_BYTES && type_of(operand).form == FORM_SCALAR))
        return;
    add_cast(search, cast);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct search *search = data;
    if (cursor.kind == CXCursor_UnaryExpr)
        return CXChildVisit_Continue;
    /* C converts a void * with no cast. */
    if (is_cast(cursor) || (!search->program->is_cxx && cursor.kind == CXCursor_UnexposedExpr &&
                            type_of(cursor).form == FORM_POINTER))
        note_cast(search, cursor);
    return CXChildVisit_Recurse;
}

void find_casts(struct program *program)
{
    for (size_t at = 0; at < program->functions.count; at++) {
        const struct function *function = program->functions.items[at];
        if (may_run_on_device(function))
            clang_visitChildren(function->cursor, visit,
                                &(struct search){program, NULL, function->on_device});
    }
    EACH (each, program->directives) {
        if (!(*each)->kernel)
            continue;
        EACH (body, (*each)->kernel->bodies)
            clang_visitChildren(*body, visit, &(struct search){program, NULL, true});
    }
}

void find_possible_casts(struct program *program, const struct function *function,
                         const char *cause)
{
    clang_visitChildren(function->cursor, visit, &(struct search){program, cause, false});
}

/* ---- What they mean for shapes ---- */

const char *target_name(struct type target)
{
    return target.form == FORM_RECORD ? record_key(declaration_of_type(target))
           : is_void(target)          ? "void"
                                      : "";
}

string_list cast_sources(const struct cast *cast)
{
    string_list names = {0};
    type_list beginnings = {0};
    APPEND(names, cast->kind == CAST_INTEGER ? INTEGER_TARGET : target_name(cast->from));
    if (cast->kind == CAST_OBJECT)
        list_beginnings(cast->to, &beginnings);
    EACH (type, beginnings)
        if (*target_name(*type))
            add_once(&names, target_name(*type));
    return names;
}

static bool has_pointer_at(const struct program *program, struct type type, long long bit)
{
    cursor_list fields =
        type.form == FORM_RECORD ? members_of(definition_of(type)) : (cursor_list){0};
    EACH (field, fields)
        if (clang_Type_getOffsetOf(type.self, name_of(*field)) == bit &&
            type_of(*field).form != FORM_SCALAR && is_used(program, member_key(*field)))
            return true;
    return false;
}

bool may_be_read_as_pointer(const struct program *program, CXCursor field)
{
    EACH (own, program->struct_casts) {
        if (offset_of(definition_of(own->to)) != offset_of(owner_of(field)))
            continue;
        long long bit = clang_Type_getOffsetOf(own->to.self, name_of(field));
        EACH (other, program->casts)
            if (!is_same(other->to, own->to) && other->shift == own->shift &&
                equal(target_name(other->from), target_name(own->from)) &&
                (!other->member || !own->member || equal(other->member, own->member)) &&
                has_pointer_at(program, other->to, bit))
                return true;
    }
    return false;
}

bool may_cast(const struct program *program, const struct kernel *kernel)
{
    return !program->options.shallow && (is_used(program, CASTS) || calls_unseen_code(kernel));
}

const char *derived_parameter(const struct program *program, CXCursor class_template)
{
    EACH (cast, program->casts) {
        if (cast->kind != CAST_SELF ||
            offset_of(declaration_of_type(cast->from)) != offset_of(class_template))
            continue;
        cursor_list parameters = children_of(class_template);
        size_t index = (size_t)argument_index(cast->from, cast->to);
        if (class_template.kind == CXCursor_ClassTemplate && index < parameters.count &&
            parameters.items[index].kind == CXCursor_TemplateTypeParameter)
            return name_of(parameters.items[index]);
    }
    return NULL;
}

/* ---- Where that is not enough ---- */

static bool is_entered_by_name(const struct program *program, struct type type)
{
    EACH (each, program->directives)
        EACH (clause, (*each)->clauses)
            EACH (operand, clause->operands)
                if (clause->kind <= CLAUSE_CREATE && operand->meaning &&
                    is_same(target_of(operand->meaning->expression), type))
                    return true;
    return false;
}

struct doubt doubt_about(const struct program *program, const struct cast *cast)
{
    if (cast->kind != CAST_BYTES || is_entered_by_name(program, cast->to))
        return (struct doubt){0};
    const char *name = take_string(clang_getTypeSpelling(clang_getUnqualifiedType(cast->to.self)));
    return (struct doubt){
        format("the pointers in '%s' are not followed: this cast makes one from plain bytes", name),
        format("keep a pointer of that type in the structure, or name each such object in a data "
               "clause, as a '%s'",
               name)};
}
