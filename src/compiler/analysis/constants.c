/* Asks libclang for values, and reads the initializers that it cannot evaluate: those of arrays and
 * structs, and those in templates. */
#include "compiler/analysis/constants.h"
#include "compiler/analysis/walk.h"

#include <math.h>

/* libclang's results hold no more than these. */
static bool fits_a_literal(CXType type)
{
    return (type.kind >= CXType_Bool && type.kind <= CXType_Double && type.kind != CXType_Int128 &&
            type.kind != CXType_UInt128) ||
           type.kind == CXType_Enum;
}

const char *known_value(CXCursor variable)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    if (variable.kind != CXCursor_VarDecl || !clang_isConstQualifiedType(type) ||
        clang_isVolatileQualifiedType(type) || !fits_a_literal(type))
        return NULL;
    CXEvalResult value = clang_Cursor_Evaluate(variable);
    if (!value)
        return NULL;
    const char *literal = NULL;
    if (clang_EvalResult_getKind(value) == CXEval_Int)
        literal = format("%lluULL", (unsigned long long)clang_EvalResult_getAsLongLong(value));
    else if (clang_EvalResult_getKind(value) == CXEval_Float &&
             isfinite(clang_EvalResult_getAsDouble(value)))
        literal = format("%a", clang_EvalResult_getAsDouble(value));
    clang_EvalResult_dispose(value);
    return literal;
}

bool is_constexpr(const struct source *source, CXCursor declaration)
{
    size_t name = token_at(source, offset_of(declaration));
    for (size_t at = span_of(source, declaration).first; at < name; at++)
        if (token_in(source, at, "constexpr consteval"))
            return true;
    return false;
}

/* `owner` is the offset of the variable that the expression initializes. */
static bool is_fixed(const struct source *source, CXCursor expression, size_t owner)
{
    CXCursor named = clang_getCursorReferenced(expression);
    if (expression.kind == CXCursor_DeclRefExpr && is_variable(named))
        return offset_of(named) < owner && is_static_constant(source, named);
    if (expression.kind == CXCursor_UnaryExpr)
        return true;
    if (expression.kind == CXCursor_CXXNewExpr || expression.kind == CXCursor_CallExpr ||
        expression.kind == CXCursor_CompoundLiteralExpr)
        return false;
    cursor_list children = children_of(expression);
    EACH (child, children)
        if (!is_fixed(source, *child, owner))
            return false;
    return true;
}

bool is_static_constant(const struct source *source, CXCursor variable)
{
    struct type own = type_of(variable);
    if (clang_Cursor_hasVarDeclGlobalStorage(variable) != 1 || (own.is_const && !is_immutable(own)))
        return false;
    /* `constexpr int Lattice::c[2];` only gives a home to what the class has initialized. */
    if (clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable)))
        variable = clang_getCanonicalCursor(variable);
    if (is_constexpr(source, variable) || known_value(variable))
        return true;
    CXCursor initializer = clang_Cursor_getVarDeclInitializer(variable);
    CXType type = clang_getCanonicalType(clang_getCursorType(variable));
    return clang_isConstQualifiedType(type) && !clang_isVolatileQualifiedType(type) &&
           !clang_Cursor_isNull(initializer) && is_fixed(source, initializer, offset_of(variable));
}
