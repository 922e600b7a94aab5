/* Which variables the threads share, copy or reduce under --acc=multicore. */
#include "compiler/lower/multicore/rewriting.h"

/* ---- Private copies ---- */

/* OpenMP has no private sections, so the name becomes a pointer to a copy on the heap. */
static void copy_section(struct rewriting *out, const struct operand *operand, bool keeps_values)
{
    const struct range *range = &operand->ranges.items[0];
    const char *name = span_text(out->source, operand->base);
    const char *first = span_is_empty(range->first) ? "0" : span_text(out->source, range->first);
    const char *count = span_is_empty(range->count)
                            ? format("sizeof(%s) / sizeof(%s[0]) - (%s)", name, name, first)
                            : span_text(out->source, range->count);
    use_list uses = uses_in(out->program, out->directive->statement);
    EACH (use, uses)
        if (equal(use->variable->name, name) && operand->ranges.count > 1 &&
            element_of(use->variable->type).form == FORM_POINTER) {
            error_at(out->program->source, operand->base.first,
                     "a pointer table cannot be private\n  fix: use one array for all the rows");
            return;
        }
    text_add(&out->inside,
             "{ unsigned long rootball_size_ = (%s) * sizeof(%s[0]); long rootball_first_ = (%s); "
             "void *rootball_copy_ __attribute__((cleanup(rootball_release_))) = "
             "rootball_private_(rootball_size_);\n",
             count, name, first);
    if (keeps_values)
        text_add(&out->inside,
                 "__builtin_memcpy(rootball_copy_, %s + rootball_first_, rootball_size_);\n", name);
    text_add(&out->inside,
             "{ typedef __typeof__(%s[0]) *rootball_type_; "
             "rootball_type_ %s = (rootball_type_)rootball_copy_ - rootball_first_;\n",
             name, name);
    out->open_blocks += 2;
    add_once(&out->named, name);
}

void add_privates(struct rewriting *out, bool as_clauses)
{
    EACH (clause, out->directive->clauses) {
        bool keeps_values = clause->kind == CLAUSE_FIRSTPRIVATE;
        if (clause->kind != CLAUSE_PRIVATE && !keeps_values)
            continue;
        EACH (operand, clause->operands) {
            const char *name = token_text(out->source, operand->base.end - 1);
            const char *whole = span_text(out->source, operand->base);
            if (operand->ranges.count) {
                copy_section(out, operand, keeps_values);
            } else if (as_clauses) {
                add_clause(out, keeps_values ? "firstprivate(" : "private(", name, whole);
            } else if (equal(name, whole)) {
                text_add(&out->inside, "{ __typeof__(%s) %s;\n", name, name);
                out->open_blocks++;
            }
        }
    }
}

void add_reduction(struct rewriting *out, const struct reduction *reduction)
{
    add_clause(out, format("reduction(%s:", reduction->operation), reduction->name,
               reduction->operand);
}

/* ---- Which scalars the gangs of a construct share ---- */

static bool is_in_data_clause(const struct rewriting *out, const struct variable *variable)
{
    EACH (each, out->program->directives) {
        const struct directive *other = *each;
        bool is_visible = other->kind == DIRECTIVE_DECLARE
                              ? other->function == out->directive->function
                              : is_within(out->directive, other);
        EACH (clause, other->clauses)
            EACH (operand, clause->operands)
                if (is_visible && clause->kind <= CLAUSE_NO_CREATE && !operand->ranges.count &&
                    operand->meaning && operand->meaning->variable == variable &&
                    (variable->type.form != FORM_POINTER || clause->kind < CLAUSE_PRESENT))
                    return true;
    }
    return variable->declared;
}

static bool is_reduced_by(const reduction_list *reductions, const struct variable *variable)
{
    EACH (reduction, *reductions)
        if (reduction->variable == variable)
            return true;
    return false;
}

/* A loop's reduction has to get out of the construct, unless it is one iteration's temporary. */
static bool is_shared(const struct rewriting *out, const struct capture *capture)
{
    struct program *program = out->program;
    const struct variable *variable = capture->variable;
    bool is_result = false, is_temporary = is_loop_index(out->source, capture);
    EACH (each, program->directives) {
        if (!is_within(*each, out->directive) ||
            !operand_naming(out->source, *each, CLAUSE_REDUCTION, variable->name) ||
            is_private_within(program, out->directive, (*each)->line.first, variable->name))
            continue;
        const struct directive *divided = *each;
        while (divided && (!is_loop(divided) || why_undivided(program, divided)))
            divided = divided->parent;
        reduction_list reductions = reductions_of(program, divided ? divided : *each);
        *(is_reduced_by(&reductions, variable) ? &is_result : &is_temporary) = true;
    }
    return is_result || (!is_temporary && is_in_data_clause(out, variable));
}

static bool is_changed(const use_list *uses, const struct variable *variable)
{
    EACH (use, *uses)
        if (use->variable == variable &&
            (use->access == ACCESS_SET || use->access == ACCESS_UPDATE) && !use->is_atomic)
            return true;
    return false;
}

static void add_firstprivate(struct rewriting *out, const struct variable *variable,
                             struct span spelling)
{
    const char *name = variable->name, *value = span_text(out->source, spelling);
    if (variable->cursor.kind != CXCursor_UnexposedDecl &&
        !is_record(clang_getCursorSemanticParent(variable->cursor)) &&
        clang_getCursorTLSKind(variable->cursor) == CXTLS_None) {
        add_clause(out, "firstprivate(", name, value);
        return;
    }
    /* No clause may name a thread-local variable, a static member or a structured binding. */
    text_add(&out->outside, "__typeof__(%s) rootball_%s_ = %s;\n", value, name, value);
    text_add(&out->inside, "{ __typeof__(%s) %s = rootball_%s_;\n", value, name, name);
    out->open_blocks++;
}

void add_implicit_privates(struct rewriting *out)
{
    use_list uses = uses_in(out->program, out->directive->statement);
    EACH (capture, out->directive->kernel->captures) {
        const struct variable *variable = capture->variable;
        enum form form = capture->type.form;
        bool is_scalar =
            form <= FORM_POINTER || (form == FORM_UNKNOWN && is_changed(&uses, variable));
        bool is_constant =
            capture->type.is_const && capture->type.self.kind != CXType_IncompleteArray;
        if (is_scalar && !is_constant && !contains(&out->named, variable->name) &&
            !is_shared(out, capture))
            add_firstprivate(out, variable, capture->uses.items[0]);
    }
}

void add_construct_reductions(struct rewriting *out)
{
    if (out->directive->with_loop) {
        reduction_list reductions = reductions_of(out->program, out->directive);
        EACH (reduction, reductions)
            add_reduction(out, reduction);
    }
    EACH (clause, out->directive->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == CLAUSE_REDUCTION)
                add_clause(out, format("reduction(%s:", span_text(out->source, clause->modifier)),
                           reduced_name(out->source, operand),
                           edited_text(&out->program->edits, operand->whole));
}
