/* Each operand is evaluated once, into a temporary of its own type, so C's conversions are those of
 * the statement as written. Then one instruction does the update where that gives the same result,
 * and otherwise a compare-and-swap loop. The standard asks for no order, so all is relaxed. */
#include "compiler/lower/device/atomics.h"
#include "compiler/shapes/generated.h"

#include <string.h>

#define SIGNS "+ - * / & | ^ << >>"

/* v = x, x = expr and x binop= expr, in any order and mixture that the standard allows. */
struct atomic {
    const struct node *target;
    const struct node *change; /* the assignment to the target, or NULL */
    bool overwrites;           /* the new value does not come from the old */
    const struct node *copy;   /* where the value goes, or NULL */
    bool copies_new;
};

/* ---- Forms ---- */

static bool holds_target(const struct source *source, const struct node *value,
                         const struct node *target)
{
    return is_same_code(source, value, target) ||
           (is_operator(value, 2, SIGNS) && (holds_target(source, child_of(value, 0), target) ||
                                             holds_target(source, child_of(value, 1), target)));
}

static bool read_change(const struct source *source, const struct node *node, struct atomic *atomic)
{
    if (!is_assignment(node) || equal(node->word, "%="))
        return false;
    atomic->change = node;
    atomic->target = child_of(node, 0);
    atomic->overwrites =
        equal(node->word, "=") && (!is_operator(child_of(node, 1), 2, SIGNS) ||
                                   !holds_target(source, child_of(node, 1), atomic->target));
    return true;
}

static bool read_block(const struct source *source, const struct node *block, struct atomic *atomic)
{
    node_list statements = {0};
    EACH (child, block->children)
        if ((*child)->cursor.kind != CXCursor_NullStmt)
            APPEND(statements, *child);
    for (size_t at = 0; statements.count == 2 && at < 2; at++) {
        const struct node *copy = statements.items[at];
        if (is_operator(copy, 2, "=") && read_change(source, statements.items[1 - at], atomic) &&
            is_same_code(source, child_of(copy, 1), atomic->target) &&
            !(at && atomic->overwrites)) {
            atomic->copy = child_of(copy, 0);
            atomic->copies_new = at;
            return true;
        }
    }
    return false;
}

static bool read_capture(const struct source *source, const struct node *statement,
                         struct atomic *atomic)
{
    if (statement->cursor.kind == CXCursor_CompoundStmt)
        return read_block(source, statement, atomic);
    if (!is_operator(statement, 2, "=") || !read_change(source, child_of(statement, 1), atomic))
        return false;
    atomic->copy = child_of(statement, 0);
    atomic->copies_new = atomic->change->children.count == 2 ||
                         atomic->change->span.first < atomic->target->whole.first;
    return !atomic->overwrites;
}

static bool is_object(const struct node *node)
{
    return node->variable || node->form == NODE_MEMBER || node->form == NODE_CALL ||
           base_of(node) || node->cursor.kind == CXCursor_DeclRefExpr;
}

/* NULL, or else the forms that the directive takes. */
static const char *read_forms(const struct source *source, const char *kind,
                              const struct node *statement, struct atomic *atomic)
{
    if (equal(kind, "read")) {
        atomic->copy = child_of(statement, 0);
        atomic->target = child_of(statement, 1);
        return is_operator(statement, 2, "=") && is_object(atomic->target) ? NULL : "v = x;";
    }
    if (equal(kind, "write")) {
        *atomic = (struct atomic){child_of(statement, 0), statement, .overwrites = true};
        return is_operator(statement, 2, "=") ? NULL : "x = expr;";
    }
    if (equal(kind, "capture"))
        return read_capture(source, statement, atomic)
                   ? NULL
                   : "v = UPDATE;  { v = x; UPDATE; }  { UPDATE; v = x; }  { v = x; x = expr; }\n"
                     "  with an UPDATE such as x++ or x += expr";
    return read_change(source, statement, atomic) && !atomic->overwrites
               ? NULL
               : "x++;  x--;  ++x;  --x;  x OP= expr;  x = x OP expr;  x = expr OP x;\n"
                 "  with an OP out of " SIGNS;
}

static bool read_atomic(struct program *program, const struct node *node, struct atomic *atomic)
{
    struct source *source = program->source;
    const struct clause *form = find_clause(node->directive, CLAUSE_ATOMIC_FORM);
    const char *kind = form ? token_text(source, form->whole.first) : "update";
    const struct node *statement = sole_statement(child_of(node, 1));
    *atomic = (struct atomic){0};
    const char *forms = read_forms(source, kind, statement, atomic), *problem = NULL;
    if (forms) {
        problem = format("this is no statement for 'atomic %s'\n  it takes: %s", kind, forms);
    } else {
        struct type type = type_of(atomic->target->cursor);
        if (type.form == FORM_ARRAY || (type.form == FORM_RECORD && !number_kind_of(type)))
            problem = format("'%s' is not a scalar, so it cannot be atomic",
                             span_text(source, atomic->target->span));
        else if (clang_Cursor_isBitField(clang_getCursorReferenced(atomic->target->cursor)))
            problem = "a bit-field cannot be atomic\n  fix: make it an ordinary member";
    }
    if (problem)
        error_at(source, statement->whole.first, problem);
    return !problem;
}

const struct node *atomic_target(struct program *program, const struct node *atomic)
{
    struct atomic parts;
    return read_atomic(program, atomic, &parts) ? parts.target : NULL;
}

bool is_atomic_target(struct program *program, const struct node *atomic, const struct node *node)
{
    return atomic_target(program, atomic) == node;
}

/* ---- Text ---- */

struct writer {
    struct program *program;
    const struct edits *edits;
    struct atomic atomic;
    struct text out;
    size_t operands;
    const char *value; /* the new one, from rootball_old_ and the operands */
    /* If that is `rootball_old_ SIGN rootball_operand0_`: */
    const char *sign;
    enum number_kind operand_kind;
    bool is_operand_wider;
};

/* `node` is NULL for the 1 of ++ and --. */
static const char *text_of(const struct writer *writer, const struct node *node)
{
    return node ? format("(%s)", edited_text(writer->edits, node->span)) : "1";
}

static const char *inferred(const struct writer *writer)
{
    return writer->program->is_cxx ? "auto" : "__auto_type";
}

static const char *add_operand(struct writer *writer, const struct node *node)
{
    const char *name = format("rootball_operand%zu_", writer->operands++);
    text_add(&writer->out, "%s %s = +%s; ", inferred(writer), name, text_of(writer, node));
    writer->operand_kind = node ? number_kind_of(type_of(node->cursor)) : NUMBER_INTEGER;
    writer->is_operand_wider =
        writer->operand_kind == NUMBER_REAL &&
        type_of(node->cursor).self.kind > type_of(writer->atomic.target->cursor).self.kind;
    return name;
}

static const char *add_operands(struct writer *writer, const struct node *value)
{
    const struct source *source = writer->program->source;
    if (is_same_code(source, value, writer->atomic.target))
        return "rootball_old_";
    if (!holds_target(source, value, writer->atomic.target))
        return add_operand(writer, value);
    const char *left = add_operands(writer, child_of(value, 0));
    return format("(%s %s %s)", left, value->word, add_operands(writer, child_of(value, 1)));
}

static void evaluate_operands(struct writer *writer)
{
    const struct node *change = writer->atomic.change, *value = change ? child_of(change, 1) : NULL;
    bool is_cxx = writer->program->is_cxx;
    text_add(&writer->out,
             "%s rootball_at_ = %s%s; typedef __typeof__(%s) rootball_type_; "
             "rootball_type_ rootball_old_, rootball_new_; ",
             inferred(writer), is_cxx ? "__builtin_addressof" : "&",
             text_of(writer, writer->atomic.target),
             is_cxx ? "rootball_value_at_(rootball_at_)" : "(void)0, *rootball_at_");
    if (!change)
        return;
    if (value && writer->atomic.overwrites) {
        text_add(&writer->out, "rootball_new_ = %s; ", text_of(writer, value));
    } else if (value && equal(change->word, "=")) {
        writer->value = add_operands(writer, value);
        bool is_first = starts_with(writer->value, "(rootball_old_");
        bool is_once = !strstr(strstr(writer->value, "rootball_old_") + 1, "rootball_old_");
        if (writer->operands == 1 && is_once && (is_first || is_one_of(value->word, "+ & | ^")))
            writer->sign = value->word;
    } else {
        writer->sign = copy_text(change->word, strlen(change->word) - 1);
        writer->value = format("rootball_old_ %s %s", writer->sign, add_operand(writer, value));
    }
}

/* A condition that tries to do the update with one instruction, and says whether it did. */
static const char *fetch(const struct writer *writer, const char *at)
{
    static const char *const names[][2] = {
        {"+", "add"}, {"-", "sub"}, {"&", "and"}, {"|", "or"}, {"^", "xor"}};
    const char *name = NULL;
    for (size_t row = 0; writer->sign && row < COUNT_OF(names); row++)
        name = equal(writer->sign, names[row][0]) ? names[row][1] : name;
    if (!name || writer->edits != &writer->program->device_edits)
        return "0";
    struct type type = type_of(writer->atomic.target->cursor);
    enum number_kind kind = number_kind_of(type), operand = writer->operand_kind;
    /* The parts of a complex sum need not change at the same moment, unless it is captured. */
    if (kind == NUMBER_COMPLEX && !writer->atomic.copy && !writer->is_operand_wider)
        return format("(rootball_new_ = %srootball_operand0_, rootball_reduce_(ROOTBALL_FOLD_, "
                      "ROOTBALL_REDUCE_ADD, 0, "
                      "(rootball_type_ *)%s, &rootball_new_), 1)",
                      writer->sign, at);
    if (writer->program->is_cxx)
        return format(
            "rootball_fetch_<'%s'>((rootball_type_ *)%s, rootball_old_, rootball_operand0_)",
            writer->sign, at);
    if (!operand || operand > kind || (kind != NUMBER_INTEGER && kind != NUMBER_REAL) ||
        type.self.kind == CXType_Enum || type.self.kind == CXType_LongDouble)
        return "0";
    return format(
        "%s(rootball_old_ = __atomic_fetch_%s(%s, (rootball_type_)rootball_operand0_, 0), 1)",
        writer->is_operand_wider ? "(rootball_type_)rootball_operand0_ == rootball_operand0_ && "
                                 : "",
        name, at);
}

static const char *plain_access(const struct writer *writer, const char *at)
{
    const struct atomic *atomic = &writer->atomic;
    return format(
        "{ %s%s%s}", atomic->overwrites && !atomic->copy ? "" : format("rootball_old_ = *%s; ", at),
        writer->value ? format("rootball_new_ = (rootball_type_)(%s); ", writer->value) : "",
        atomic->change ? format("*%s = rootball_new_; ", at) : "");
}

static const char *atomic_access(const struct writer *writer, const char *at)
{
    const struct atomic *atomic = &writer->atomic;
    const char *load = format("__atomic_load(%s, &rootball_old_, 0);", at);
    if (!atomic->change)
        return load;
    if (atomic->overwrites)
        return atomic->copy
                   ? format("__atomic_exchange(%s, &rootball_new_, &rootball_old_, 0);", at)
                   : format("__atomic_store(%s, &rootball_new_, 0);", at);
    const char *compute = format("rootball_new_ = (rootball_type_)(%s);", writer->value);
    return format("{ if (%s) { %s } else { %s do %s while (!__atomic_compare_exchange(%s, "
                  "&rootball_old_, &rootball_new_, 0, 0, 0)); } }",
                  fetch(writer, at), atomic->copies_new ? compute : "", load, compute, at);
}

void lower_atomic(struct program *program, struct edits *edits, const struct node *atomic)
{
    struct writer writer = {.program = program, .edits = edits};
    if (!read_atomic(program, atomic, &writer.atomic))
        return;
    const struct directive *directive = atomic->directive;
    const struct clause *condition = find_clause(directive, CLAUSE_IF);
    if (program->is_cxx && edits == &program->edits)
        add_once(&program->generated->declarations,
                 "template <class T> T rootball_value_at_(const volatile T *);\n");
    evaluate_operands(&writer);
    if (condition)
        text_add(&writer.out, "if (!(%s)) %s else ", edited_text(edits, condition->values.items[0]),
                 plain_access(&writer, "rootball_at_"));
    text_add(&writer.out, "%s ", atomic_access(&writer, "rootball_at_"));
    if (writer.atomic.copy)
        text_add(&writer.out, "%s = rootball_%s_; ", text_of(&writer, writer.atomic.copy),
                 writer.atomic.copies_new ? "new" : "old");
    replace_span(edits, directive->line, "");
    replace_span(edits, directive->statement, format("{ %s}\n", writer.out.data));
}

const char *redirected_update(struct program *program, const struct node *assignment,
                              const char *original, const char *tally, const char *bytes)
{
    struct writer writer = {.program = program, .edits = &program->device_edits};
    read_change(program->source, assignment, &writer.atomic);
    evaluate_operands(&writer);
    if (tally)
        text_add(
            &writer.out,
            "unsigned long rootball_offset_ = (const char *)rootball_at_ - (const char *)%s; "
            "if (%s && rootball_offset_ < %s) %s else ",
            original, tally, bytes,
            atomic_access(&writer, format("(rootball_type_ *)(%s + rootball_offset_)", tally)));
    return format("({ %s%s (void)0; })", writer.out.data, atomic_access(&writer, "rootball_at_"));
}
