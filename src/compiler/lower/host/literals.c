/* C's compound literals are locals with no name: `.weights = (double[]){1, 2, 1}`. Each one whose
 * address is taken is pushed where it is evaluated, with a sentinel before its statement. */
#include "compiler/analysis/uses.h"
#include "compiler/lower/passes.h"

struct statement {
    struct program *program;
    size_t first;
    struct map recorded; /* libclang may show a literal twice */
};

static void record_literal(struct statement *statement, struct span literal)
{
    struct program *program = statement->program;
    /* One that starts its statement is kept nowhere. */
    if (literal.first == statement->first ||
        !set_add(&statement->recorded, format("%zu", literal.first)))
        return;
    const char *sentinel = format("rootball_literal%zu_", literal.first);
    const char *text = span_text(program->source, literal);
    insert_before(&program->edits, statement->first,
                  format("char %s __attribute__((cleanup(rootball_acc_pop))) = 0;\n", sentinel));
    insert_before(
        &program->edits, literal.first,
        format("(*(__typeof__(%s) *)rootball_literal_(&%s, sizeof(%s), &", text, sentinel, text));
    insert_after(&program->edits, literal.end - 1, "))");
}

static enum CXChildVisitResult visit_expression(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct statement *statement = data;
    const struct source *source = statement->program->source;
    if (cursor.kind == CXCursor_UnaryExpr || cursor.kind == CXCursor_StmtExpr ||
        (cursor.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1))
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_CompoundLiteralExpr &&
        (type_of(cursor).form == FORM_ARRAY ||
         token_is(source, span_of(source, cursor).first - 1, "&")))
        record_literal(statement, span_of(source, cursor));
    return CXChildVisit_Recurse;
}

/* Another pragma, such as OpenMP's, may apply to the statement. */
static bool can_be_preceded(const struct program *program, size_t first)
{
    return !directive_at(program, first) && !construct_of(directive_around(program, first)) &&
           (token(program->source, first - 1)->kind != TOKEN_PRAGMA_END ||
            directive_at(program, first - 1));
}

static enum CXChildVisitResult visit_statement(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct program *program = data;
    if (parent.kind != CXCursor_CompoundStmt ||
        !(clang_isExpression(cursor.kind) || cursor.kind == CXCursor_DeclStmt))
        return CXChildVisit_Recurse;
    struct statement statement = {program, span_of(program->source, cursor).first, {0}};
    if (can_be_preceded(program, statement.first))
        clang_visitChildren(cursor, visit_expression, &statement);
    return CXChildVisit_Continue;
}

void record_literals(struct program *program, const struct function *function)
{
    if (!program->is_cxx && function->has_data_directive && !function->on_device)
        clang_visitChildren(function->cursor, visit_statement, program);
}
