/* Facts are kept by the keys of flow.h. One that other units need is a key with a suffix, and
 * travels as a use does: "cell.flux!" is used if any unit manages cell.flux by hand. */
#include "compiler/analysis/members.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/identities.h"
#include "compiler/analysis/numbers.h"
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/swaps.h"
#include "compiler/analysis/uses.h"
#include "rootball_acc.h"

#include <string.h>

#define BY_HAND "!"
#define INDEXED "*"
#define LIMIT "<"
#define BACK "-"
#define NO_END ">"

enum { WORD_BITS = 64 };

struct member_facts {
    string_list named_data; /* pointers whose data a clause or routine puts on the device */
    bool has_rows_by_hand, has_deep_updates, has_deep_sends, has_swap_on_device;
    struct map rebased, mentioned;
};

struct member_facts *new_member_facts(void)
{
    return allocate(sizeof(struct member_facts));
}

/* With no program, every member counts. */
bool has_used_pointers(const struct program *program, struct type type)
{
    if (type.form != FORM_RECORD)
        return false;
    cursor_list fields = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    EACH (field, fields) {
        struct type held = innermost(type_of(*field));
        bool is_own = held.form == FORM_RECORD && !*standard_name(held) &&
                      !is_reference(clang_getCursorType(*field));
        if (is_own ? has_used_pointers(program, held)
                   : (held.form != FORM_SCALAR || is_reference(clang_getCursorType(*field))) &&
                         (!program || is_used(program, member_key(*field))))
            return true;
    }
    EACH (base, bases)
        if (has_used_pointers(program, type_of(*base)))
            return true;
    return false;
}

bool has_pointers(struct type type)
{
    return has_used_pointers(NULL, type);
}

/* ---- Managed by hand ---- */

void note_named_data(struct program *program, CXCursor pointer)
{
    pointer = without_casts(pointer);
    while (pointer.kind == CXCursor_UnaryOperator &&
           clang_getCursorUnaryOperatorKind(pointer) == CXUnaryOperator_AddrOf)
        pointer = last_part(pointer);
    for (; pointer.kind == CXCursor_ArraySubscriptExpr;
         pointer = unwrapped(children_of(pointer).items[0]))
        program->member_facts->has_rows_by_hand |= is_row(pointer);
    if (!clang_Cursor_isNull(field_of(pointer)))
        add_once(&program->member_facts->named_data, member_key(field_of(pointer)));
    else if (type_of(pointer).form == FORM_POINTER || type_of(pointer).form == FORM_UNKNOWN)
        gather_sources(program, pointer, &program->member_facts->named_data);
}

static unsigned bit_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    size_t hash = 0;
    for (name = dot ? dot + 1 : name; *name; name++)
        hash = 31 * hash + (unsigned char)*name;
    return 1 + (unsigned)(hash % (WORD_BITS - 1));
}

unsigned long member_bit(const char *key)
{
    return 1UL << bit_of(key);
}

static unsigned long members_in(const struct code *code, struct map *seen)
{
    unsigned long members = 1;
    if (code->virtual_calls.count || code->calls_indirectly || code->hidden_names.count)
        return ~0UL;
    EACH (member, code->members)
        members |= member_bit(member->key);
    EACH (name, code->dependent_names)
        members |= member_bit(*name);
    EACH (callee, code->callees) {
        if (!set_add(seen, format("%p", (void *)*callee)))
            continue;
        members |= (*callee)->is_defined || (*callee)->is_system
                       ? members_in(&(*callee)->code, seen)
                       : ~0UL;
    }
    return members;
}

unsigned long member_bits(const struct kernel *kernel)
{
    return members_in(&kernel->code, &(struct map){0});
}

bool calls_unseen_code(const struct kernel *kernel)
{
    return member_bits(kernel) == ~0UL;
}

/* ---- What code does with members ---- */

/* Arithmetic on a pointer to a struct, or its conversion, may reach the structs beside that one. */
static void note_indexing(struct code *code, CXCursor cursor)
{
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(cursor);
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(cursor);
    bool converts = is_cast(cursor) || cursor.kind == CXCursor_UnexposedExpr;
    if (!converts && cursor.kind != CXCursor_ArraySubscriptExpr && binary != CXBinaryOperator_Add &&
        binary != CXBinaryOperator_Sub && binary != CXBinaryOperator_AddAssign &&
        binary != CXBinaryOperator_SubAssign &&
        (unary < CXUnaryOperator_PostInc || unary > CXUnaryOperator_PreDec))
        return;
    cursor_list parts = children_of(cursor);
    EACH (part, parts) {
        struct type type = type_of(*part), result = type_of(cursor);
        if (type.form != FORM_POINTER || element_of(type).form != FORM_RECORD)
            continue;
        CXCursor record = clang_getTypeDeclaration(element_of(type).self);
        if (!converts || result.form != FORM_POINTER ||
            !clang_equalCursors(record, clang_getTypeDeclaration(element_of(result).self)))
            add_once(&code->indexed_types, record_key(record));
    }
}

unsigned pointer_habits(const struct program *program)
{
    const struct member_facts *facts = program->member_facts;
    return (facts->has_rows_by_hand ? ROOTBALL_ACC_OPTION_ROWS_BY_HAND : 0U) |
           (has_swapped_rows(program) ? ROOTBALL_ACC_OPTION_ROWS_SWAPPED : 0U) |
           (facts->has_deep_updates ? ROOTBALL_ACC_OPTION_DEEP_UPDATES : 0U) |
           (facts->has_swap_on_device ? ROOTBALL_ACC_OPTION_KERNELS_SWAP : 0U) |
           (facts->has_deep_sends ? ROOTBALL_ACC_OPTION_DEEP_SENDS : 0U);
}

static void mention_pointers(struct code *code, struct type type)
{
    cursor_list fields =
        type.form == FORM_RECORD ? members_of(definition_of(type)) : (cursor_list){0};
    EACH (field, fields) {
        if (innermost(type_of(*field)).form != FORM_SCALAR)
            APPEND(code->members, (struct mention){.key = member_key(*field)});
        mention_pointers(code, innermost(type_of(*field)));
    }
}

/* Pointers that are equal on the host differ on the device if only one is followed. */
static void note_compared_bytes(struct code *code, CXCursor cursor)
{
    for (unsigned at = 0;
         at < 2 && cursor.kind == CXCursor_CallExpr && equal(name_of(cursor), "memcmp"); at++)
        mention_pointers(code, innermost(element_of(
                                   type_of(without_casts(clang_Cursor_getArgument(cursor, at))))));
}

void note_member_facts(struct program *program, struct code *code,
                       const struct directive *construct, CXCursor cursor)
{
    note_indexing(code, cursor);
    note_identities(program, code, construct, cursor);
    note_compared_bytes(code, cursor);
    note_swaps(program, code, construct != NULL, cursor);
    if (clang_getCursorBinaryOperatorKind(cursor) != CXBinaryOperator_Assign)
        return;
    cursor_list sides = children_of(cursor);
    if (sides.count == 2 && type_of(sides.items[0]).form == FORM_POINTER &&
        !clang_Cursor_isNull(field_of(sides.items[0])))
        add_once(&code->assigned_members, member_key(field_of(sides.items[0])));
}

/* Device code that reads a pointer as a number and assigns it too is rebasing it by hand. One that
 * makes pointers of numbers instead is only handling tags. */
static void read_device_code(struct program *program, const struct code *code)
{
    EACH (key, code->members_as_numbers)
        if (contains(&code->assigned_members, *key) && !code->numbers_as_pointers.count)
            set_add(&program->member_facts->rebased, *key);
    conclude_number_casts(program, code);
    program->member_facts->has_swap_on_device |= code->swaps;
    EACH (key, code->indexed_types)
        mark_with_suffix(program, *key, INDEXED);
    static const char *const suffixes[] = {
        [IS_LIMIT] = LIMIT, [MAY_BE_END] = BACK, [IS_NO_END] = NO_END};
    EACH (member, code->members) {
        set_add(&program->member_facts->mentioned, member->key);
        mark_used_as_one(
            program, format("%s%s", member->key, suffixes[end_evidence(program, member->span)]));
    }
}

/* ---- Conclusions ---- */

static bool may_hold_pointers(const struct operand *operand)
{
    struct type type = operand->meaning->type;
    /* A bare member is on the device itself, so its data lies behind a pointer. */
    if (!operand->ranges.count && type.form == FORM_POINTER &&
        !clang_Cursor_isNull(field_of(operand->meaning->expression)))
        return true;
    for (size_t i = 0; i < operand->ranges.count || (!i && type.form == FORM_POINTER); i++)
        if (type.form == FORM_POINTER || type.form == FORM_ARRAY)
            type = element_of(type);
    type = innermost(type);
    return type.form == FORM_RECORD ? *standard_name(type) || has_pointers(type)
                                    : type.form != FORM_SCALAR;
}

static void note_clause_types(struct program *program, const struct directive *directive)
{
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            if (!operand->meaning || !is_data_clause(clause))
                continue;
            program->member_facts->has_deep_updates |=
                directive->kind == DIRECTIVE_UPDATE && may_hold_pointers(operand);
            program->member_facts->has_deep_sends |=
                clause->kind == CLAUSE_UPDATE_DEVICE && may_hold_pointers(operand);
            struct type type = innermost(operand->meaning->type);
            type = type.form == FORM_POINTER ? innermost(element_of(type)) : type;
            cursor_list fields =
                type.form == FORM_RECORD ? fields_of(definition_of(type)) : (cursor_list){0};
            EACH (field, fields)
                set_add(&program->member_facts->mentioned, member_key(*field));
        }
    }
}

void conclude_member_facts(struct program *program)
{
    EACH (key, program->member_facts->named_data) {
        const string_list sources = all_sources(program, *key);
        program->member_facts->has_rows_by_hand |= contains(&sources, ROW_KEY);
        mark_with_suffix(program, *key, BY_HAND);
    }
    EACH (function, program->functions)
        if (may_run_on_device(*function))
            read_device_code(program, &(*function)->code);
        else if (clang_getCursorLinkage((*function)->cursor) == CXLinkage_External &&
                 !equal(name_of((*function)->cursor), "main"))
            EACH (key, (*function)->code.indexed_types)
                mark_with_suffix(program, *key, INDEXED);
    EACH (directive, program->directives) {
        if ((*directive)->kernel)
            read_device_code(program, &(*directive)->kernel->code);
        note_clause_types(program, *directive);
    }
}

static bool has_mentioned(const struct program *program, string_list keys)
{
    EACH (key, keys)
        if (map_get(&program->member_facts->mentioned, *key))
            return true;
    return false;
}

bool is_derived_from_member(const struct program *program, const struct variable *variable)
{
    return has_mentioned(program, all_sources(program, flow_key(variable->cursor)));
}

bool is_offset_from_member(const struct program *program, const struct variable *variable)
{
    return has_mentioned(program, offset_members(program, flow_key(variable->cursor)));
}

/* A test is 0 or 1. Branches would take the host's compiler much longer. */
static const char *hint_if(const char *test, unsigned hint)
{
    return format(" | (unsigned)(%s) * %uU", test, hint);
}

const char *hints_of(struct program *program, CXCursor field, unsigned more)
{
    const char *key = member_key(field);
    struct type type = innermost(type_of(field));
    bool is_library_class =
        type.form == FORM_RECORD && is_system_offset(program, offset_of(definition_of(type)));
    bool is_integer = type.form == FORM_SCALAR && !is_reference(clang_getCursorType(field));
    unsigned always = is_integer || !clang_Cursor_isNull(union_around(field))
                          ? ROOTBALL_ACC_HINT_MAY_BE_NUMBER
                          : 0;
    if (always && type.form == FORM_POINTER && innermost(element_of(type)).form == FORM_SCALAR &&
        !is_void(element_of(type)))
        always |= ROOTBALL_ACC_HINT_TO_NUMBERS;
    if (type.form != FORM_POINTER && !is_library_class && !always)
        return NULL;
    always |= more;
    always |= may_point_before_block(program, key) ? ROOTBALL_ACC_HINT_OFFSET : 0;
    always |= type.form == FORM_POINTER ? arithmetic_hints(program, key) : 0;
    unsigned by_hand = ROOTBALL_ACC_HINT_BY_HAND | bit_of(key) << ROOTBALL_ACC_HINT_BIT_SHIFT;
    const bool is_to_structs =
        type_of(field).form == FORM_POINTER && element_of(type).form == FORM_RECORD;
    const char *indexed_forward = usage_test(program, format("%s" NO_END, key));
    return format(
        "%uU%s%s%s%s%s", always,
        hint_if(is_integer ? "0" : suffix_test(program, key, BY_HAND), by_hand),
        hint_if(swapped_test(program, key), ROOTBALL_ACC_HINT_SWAPPED),
        hint_if(format("%s & !%s", usage_test(program, format("%s" LIMIT, key)), indexed_forward),
                ROOTBALL_ACC_HINT_END),
        hint_if(format("%s & !%s", usage_test(program, format("%s" BACK, key)), indexed_forward),
                ROOTBALL_ACC_HINT_BACKWARD),
        hint_if(is_to_structs ? format("!%s", array_test(program, key)) : "0",
                ROOTBALL_ACC_HINT_EMBEDDED));
}

const char *indexed_test(struct program *program, CXCursor record)
{
    return suffix_test(program, record_key(record), INDEXED);
}

bool is_rebased_by_hand(const struct program *program, const char *key)
{
    return map_get(&program->member_facts->rebased, key);
}
