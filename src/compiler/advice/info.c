/* --info: a note for each directive, with a line for each thing that it moves or leaves.
 * The link adds the members of the whole program (members.c), and what became of each loop. */
#include "compiler/advice/members.h"
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/passes.h"
#include "compiler/lower/region.h"

struct account {
    struct program *program;
    const struct source *source;
    struct text lines;
    string_list records; /* whose members have been listed */
};

static void list_members(struct account *account, const char *path, struct type type);

static void add_verdict(struct account *account, const char *path, const char *verdict)
{
    text_add(&account->lines, "\n    %s: %s", path, verdict);
}

static void list_field(struct account *account, const char *path, CXCursor field)
{
    const struct declaration *declaration = declaration_of(account->program, field);
    const struct verdict verdict = verdict_on(account->program, field);
    if (verdict.needs_use && !is_used(account->program, member_key(field))) {
        add_verdict(account, path, "no device code in this file uses it, so the link decides");
        return;
    }
    if (verdict.text)
        add_verdict(account, path,
                    format("%s%s", verdict.text, verdict.needs_use ? ": device code uses it" : ""));
    if (!verdict.is_followed)
        return;
    struct type type = type_of(field);
    size_t ranges = declaration ? declaration->bounds.ranges.count : 0;
    for (ranges += !ranges && type.form == FORM_POINTER; ranges; ranges--) {
        type = element_of(type);
        path = format("%s[]", path);
    }
    list_members(account, path, type);
}

static void list_record(struct account *account, const char *path, struct type type)
{
    CXCursor record = clang_getTypeDeclaration(type.self);
    const char *identity = identity_of(record);
    if (contains(&account->records, identity) || is_in_std(record))
        return;
    APPEND(account->records, identity);
    cursor_list children = children_of(definition_of(type)), fields = members_of(record);
    EACH (child, children)
        if (child->kind == CXCursor_CXXBaseSpecifier)
            list_members(account, path, type_of(*child));
    if (clang_Type_getSizeOf(type.self) < 0)
        add_verdict(account, path, "incomplete here: the file that defines it gives its members");
    EACH (field, fields)
        list_field(account, format("%s.%s", path, name_of(*field)), *field);
}

/* `path` is an object of this type. */
static void list_members(struct account *account, const char *path, struct type type)
{
    if (type.form == FORM_POINTER)
        add_verdict(account, path,
                    "followed, with the length of its allocation: it is a table's row");
    if (type.form == FORM_POINTER || type.form == FORM_ARRAY)
        list_members(account, format("%s[]", path), element_of(type));
    else if (held_by(type).form != FORM_UNKNOWN)
        list_members(account, format("%s[]", path), held_by(type));
    else if (type.form == FORM_RECORD)
        list_record(account, path, type);
    else if (type.form == FORM_UNKNOWN)
        add_verdict(account, path, "its type is a template's argument: each instance decides");
}

static void list_data(struct account *account, const char *path, struct type type, size_t ranges)
{
    for (ranges += !ranges && type.form == FORM_POINTER; ranges; ranges--) {
        type = type.form == FORM_RECORD ? held_by(type) : element_of(type);
        path = format("%s[]", path);
    }
    account->records.count = 0;
    if (!account->program->options.shallow)
        list_members(account, path, type);
    else if (holds_pointers(type))
        add_verdict(account, path, "its pointers are left behind: --shallow");
}

static bool moves_data(enum clause_kind kind)
{
    return kind == CLAUSE_COPY || kind == CLAUSE_COPYIN || kind == CLAUSE_COPYOUT ||
           kind == CLAUSE_CREATE || kind == CLAUSE_UPDATE_SELF || kind == CLAUSE_UPDATE_DEVICE;
}

static bool is_data_directive(enum directive_kind kind)
{
    return kind == DIRECTIVE_DATA || kind == DIRECTIVE_HOST_DATA || kind == DIRECTIVE_ENTER_DATA ||
           kind == DIRECTIVE_EXIT_DATA || kind == DIRECTIVE_UPDATE;
}

static void list_clauses(struct account *account, const struct directive *directive)
{
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            if (!is_data_clause(clause))
                break;
            text_add(&account->lines, "\n  %s(%s)",
                     token_text(account->source, clause->whole.first),
                     span_text(account->source, operand->whole));
            if (moves_data(clause->kind) && operand->meaning)
                list_data(account, span_text(account->source, operand->base),
                          operand->meaning->type, operand->ranges.count);
        }
    }
}

static bool is_in_clause(const struct source *source, const struct directive *directive,
                         const char *name)
{
    for (; directive; directive = directive->parent)
        EACH (clause, directive->clauses)
            if (operand_naming(source, directive, clause->kind, name))
                return true;
    return false;
}

static void list_implicit(struct account *account, const struct directive *construct)
{
    bool must_be_present = equal(default_of(account->source, construct), "present");
    const char *verb = must_be_present ? "present" : "copy";
    const char *unless = must_be_present ? "" : ", unless it is present";
    struct region region = region_of(account->program, construct);
    EACH (input, region.inputs) {
        const struct capture *capture = input->capture;
        const struct variable *variable = capture->variable;
        const char *name = variable->name;
        if (variable->declared || input->passing == PASS_NOTHING ||
            input->passing == PASS_LITERAL || is_in_clause(account->source, construct, name))
            continue;
        if (capture->type.form == FORM_SCALAR) {
            bool returns = construct->kind == DIRECTIVE_KERNELS || input->is_result ||
                           input->passing == PASS_REFERENCE;
            text_add(&account->lines, "\n  implicit %s(%s)", returns ? "copy" : "firstprivate",
                     name);
        } else if (capture->type.form == FORM_POINTER && account->program->options.shallow) {
            text_add(&account->lines, "\n  implicit: '%s' is translated if it is present", name);
        } else {
            text_add(&account->lines, "\n  implicit %s(%s%s)%s", verb, name,
                     capture->type.form == FORM_POINTER ? "[its allocation]" : "", unless);
            if (!must_be_present)
                list_data(account, name, capture->type, 0);
        }
    }
    CXCursor owner = clang_getCursorSemanticParent(construct->function->cursor);
    if (construct->kernel->uses_this && !is_in_clause(account->source, construct, "this")) {
        text_add(&account->lines, "\n  implicit %s(this[0:1])%s", verb, unless);
        if (is_record(owner) && !must_be_present)
            list_data(account, "this[]", type_of(owner), 0);
    }
}

static void list_routines(struct account *account, const struct code *code, string_list *seen)
{
    EACH (each, code->callees) {
        const struct function *callee = *each;
        if (callee->is_system || contains(seen, callee->name))
            continue;
        APPEND(*seen, callee->name);
        if (!callee->routine && !(callee->pattern && callee->pattern->routine))
            text_add(&account->lines, "\n  implicit routine: %s", callee->name);
        list_routines(account, &callee->code, seen);
    }
}

void give_info(struct program *program)
{
    EACH (each, program->directives) {
        const struct directive *directive = *each;
        struct account account = {.program = program, .source = program->source};
        if (program->options.target == TARGET_MULTICORE) {
            if (is_data_directive(directive->kind))
                text_add(&account.lines, "\n  nothing moves: the cores share the host's memory");
        } else if (directive->kind != DIRECTIVE_SHAPE) {
            list_clauses(&account, directive);
            if (directive->kernel) {
                list_implicit(&account, directive);
                list_routines(&account, &directive->kernel->code, &(string_list){0});
            }
        }
        if (account.lines.length)
            report(program->source, SEVERITY_NOTE,
                   token(program->source, directive->line.first + 2)->start,
                   format("what this '%s%s' does%s", directive->name,
                          directive->with_loop ? " loop" : "", account.lines.data));
    }
}
