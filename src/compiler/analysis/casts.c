/* C's "inheritance", static_cast to a derived class, a void * payload:
 *     ((struct polygon *)shapes[i])->corners
 * The pointer's own type does not lead to `corners`. So a shape follows such a pointer once more
 * for each type that device code casts it to, as if its target were a union of them. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/classes.h"
#include "compiler/analysis/flow.h"

static CXCursor declaration_of_type(struct type type)
{
    return clang_getTypeDeclaration(type.self);
}

static bool is_same(struct type a, struct type b)
{
    return a.form == FORM_RECORD && b.form == FORM_RECORD &&
           equal(identity_of(declaration_of_type(a)), identity_of(declaration_of_type(b)));
}

/* As a base, or as the first member, at any depth. */
static bool extends(struct type whole, struct type part)
{
    if (whole.form != FORM_RECORD)
        return false;
    cursor_list parts = bases_of(definition_of(whole)), fields = members_of(definition_of(whole));
    if (fields.count)
        APPEND(parts, fields.items[0]);
    EACH (each, parts)
        if (is_same(innermost(type_of(*each)), part) || extends(innermost(type_of(*each)), part))
            return true;
    return false;
}

bool has_used_pointers(const struct program *program, struct type type)
{
    if (type.form != FORM_RECORD)
        return false;
    cursor_list fields = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    EACH (field, fields) {
        struct type held = innermost(type_of(*field));
        bool is_own = held.form == FORM_RECORD && !is_in_std(declaration_of_type(held));
        if (is_own ? has_used_pointers(program, held)
                   : held.form != FORM_SCALAR && is_used(program, member_key(*field)))
            return true;
    }
    EACH (base, bases)
        if (has_used_pointers(program, type_of(*base)))
            return true;
    return false;
}

/* ---- Finding them ---- */

static bool is_cast(CXCursor cursor)
{
    return cursor.kind == CXCursor_CStyleCastExpr || cursor.kind == CXCursor_CXXStaticCastExpr ||
           cursor.kind == CXCursor_CXXReinterpretCastExpr ||
           cursor.kind == CXCursor_CXXConstCastExpr;
}

static CXCursor last_child(CXCursor cursor)
{
    cursor_list children = children_of(cursor);
    return children.count ? children.items[children.count - 1] : clang_getNullCursor();
}

/* Past the casts on the way, such as one to void *. */
static CXCursor operand_of(CXCursor cast)
{
    CXCursor operand = unwrapped(last_child(cast));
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
    CXCursor member = clang_getCursorReferenced(operand);
    return operand.kind == CXCursor_MemberRefExpr && member.kind == CXCursor_FieldDecl
               ? member_key(member)
               : NULL;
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

static enum cast_kind kind_of(CXCursor operand, struct type from, struct type to)
{
    if (from.form == FORM_RECORD)
        return argument_index(from, to) < 0 ? CAST_OBJECT : CAST_SELF;
    return is_void(from) && operand.kind != CXCursor_BinaryOperator ? CAST_VOID : CAST_BYTES;
}

static void note_cast(struct program *program, CXCursor cursor)
{
    struct type to = target_of(cursor);
    if (to.form != FORM_RECORD || clang_Type_getSizeOf(to.self) < 0)
        return;
    CXCursor operand = operand_of(cursor);
    struct type from = target_of(operand);
    bool is_pointer = type_of(cursor).form == FORM_POINTER;
    /* A cast to a class, and not to a reference, is a constructor's call. */
    if (clang_Cursor_isNull(operand) || from.form == FORM_UNKNOWN || is_same(from, to) ||
        (!is_pointer && from.form != FORM_RECORD) || extends(from, to) ||
        is_fresh(program, operand))
        return;
    struct cast cast = {kind_of(operand, from, to), from, to, member_behind(operand),
                        offset_of(cursor)};
    bool is_downcast = program->is_cxx && from.form == FORM_RECORD &&
                       clang_Type_getSizeOf(to.self) >= clang_Type_getSizeOf(from.self);
    if (!is_downcast && !has_used_pointers(program, to))
        return;
    EACH (known, program->casts)
        if (known->kind == cast.kind && is_same(known->to, to) &&
            (is_same(known->from, from) ||
             (cast.kind == CAST_VOID &&
              (!known->member || (cast.member && equal(known->member, cast.member))))))
            return;
    APPEND(program->casts, cast);
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct program *program = data;
    if (cursor.kind == CXCursor_UnaryExpr)
        return CXChildVisit_Continue;
    /* C converts a void * with no cast. */
    if (is_cast(cursor) || (!program->is_cxx && cursor.kind == CXCursor_UnexposedExpr &&
                            type_of(cursor).form == FORM_POINTER))
        note_cast(program, cursor);
    return CXChildVisit_Recurse;
}

void find_casts(struct program *program)
{
    for (size_t at = 0; at < program->functions.count; at++) {
        const struct function *function = program->functions.items[at];
        if (function->on_device && !function->is_system)
            clang_visitChildren(function->cursor, visit, program);
    }
    EACH (each, program->directives) {
        if (!(*each)->kernel)
            continue;
        EACH (body, (*each)->kernel->bodies)
            clang_visitChildren(*body, visit, program);
    }
}

/* ---- What they mean for shapes ---- */

bool cast_applies(const struct cast *cast, struct type target, const char *member)
{
    if (cast->kind == CAST_VOID)
        return is_void(target) && (!cast->member || (member && equal(member, cast->member)));
    return cast->kind == CAST_OBJECT && (is_same(cast->from, target) || extends(cast->to, target));
}

bool any_cast_applies(const struct program *program, struct type target, const char *member)
{
    EACH (cast, program->casts)
        if (cast_applies(cast, target, member))
            return true;
    return false;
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

const char *global_cxx_name(struct type type)
{
    for (CXCursor scope = declaration_of_type(type); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (clang_getCXXAccessSpecifier(scope) > CX_CXXPublic)
            return NULL;
    return class_spelling(type);
}

/* ---- Where that is not enough ---- */

static bool enters_data(const struct clause *clause)
{
    return clause->kind <= CLAUSE_CREATE;
}

/* An operand that enters objects of this type, or NULL. One that is reached through a pointer or a
 * reference may be a part of something larger. */
static const struct operand *operand_entering(const struct program *program, struct type type,
                                              bool only_indirect)
{
    const struct source *source = program->source;
    EACH (each, program->directives) {
        EACH (clause, (*each)->clauses) {
            EACH (operand, clause->operands) {
                const struct meaning *meaning = operand->meaning;
                if (!enters_data(clause) || !meaning ||
                    !is_same(target_of(meaning->expression), type))
                    continue;
                bool is_one = operand->ranges.count
                                  ? equal(span_text(source, operand->ranges.items[0].count), "1")
                              : meaning->variable ? meaning->variable->is_reference
                                                  : token_in(source, operand->base.first, "this *");
                if (!only_indirect || is_one)
                    return operand;
            }
        }
    }
    return NULL;
}

/* Another file has the clauses, and its shapes know nothing of this file's casts. */
static bool gets_its_data_elsewhere(const struct program *program, const struct cast *cast)
{
    bool expects_data = true;
    EACH (each, program->directives)
        expects_data &= !is_compute(*each);
    EACH (each, program->directives) {
        EACH (clause, (*each)->clauses) {
            if (enters_data(clause) && !is_compute(*each))
                return false;
            expects_data |= clause->kind == CLAUSE_PRESENT || clause->kind == CLAUSE_DEFAULT;
        }
    }
    size_t offset = offset_of(declaration_of_type(cast->kind == CAST_VOID ? cast->to : cast->from));
    return expects_data && (cast->kind == CAST_VOID ||
                            line_at(program->source, offset)->file != program->source->main_file);
}

struct doubt doubt_about(const struct program *program, const struct cast *cast)
{
    if (cast->kind == CAST_SELF || operand_entering(program, cast->to, false))
        return (struct doubt){0};
    const char *name = take_string(clang_getTypeSpelling(clang_getUnqualifiedType(cast->to.self)));
    const char *fix = format("name each such object in a data clause, as a '%s'", name);
    const struct operand *part = operand_entering(program, cast->from, true);
    if (part)
        return (struct doubt){format("device code casts to '%s', but '%s' enters only its base",
                                     name, span_text(program->source, part->whole)),
                              format("leave it out of the clause, or %s", fix)};
    if (!has_used_pointers(program, cast->to))
        return (struct doubt){0};
    const char *problem = format("the pointers in '%s' are not followed", name);
    if (cast->kind == CAST_BYTES)
        return (struct doubt){format("%s: this cast makes one from plain bytes", problem),
                              format("keep a pointer of that type in the structure, or %s", fix)};
    if (program->is_cxx && !(global_cxx_name(cast->to) && global_cxx_name(cast->from)))
        return (struct doubt){format("%s: the class is local or private", problem),
                              format("declare it at namespace scope, or %s", fix)};
    if (gets_its_data_elsewhere(program, cast))
        return (struct doubt){format("%s by the data clauses of other files", problem),
                              format("enter the data in this file, or %s", fix)};
    return (struct doubt){0};
}
