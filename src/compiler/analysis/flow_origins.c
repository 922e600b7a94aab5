/* Where in its block a key's pointer lies: at the start of a fresh one, some way in, or before it.
 */
#include "compiler/analysis/flow_graph.h"

#include "rootball_acc.h"
#include <stdint.h>
#include <string.h>

/* ---- For the walk ---- */

static bool allocates(CXCursor value)
{
    return value.kind == CXCursor_CXXNewExpr ||
           (value.kind == CXCursor_CallExpr &&
            is_one_of(name_of(value), "malloc calloc realloc aligned_alloc"));
}

/* Stands for the pointers that a key gets with an offset, apart from those that it gets as they
 * are.
 */
static const char *summand_key(const char *key)
{
    return format("@+%s", key);
}

static void note_arithmetic(struct program *program, const char *target, CXCursor value)
{
    cursor_list parts = children_of(value);
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(value);
    const bool is_sum = kind == CXBinaryOperator_Add ||
                        (value.kind == CXCursor_UnaryOperator && parts.count == 1 &&
                         unwrapped(parts.items[0]).kind == CXCursor_ArraySubscriptExpr);
    if (is_sum)
        set_add(&program->flow->sums, target);
    if (is_sum || kind == CXBinaryOperator_Sub)
        note_addresses(program, summand_key(target), value, false);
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

void note_origin(struct program *program, const char *target, CXCursor value)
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

/* A constant is more likely a margin, as before an array that counts from 1. */
bool advances_pointer(CXCursor cursor)
{
    enum CXUnaryOperatorKind step = clang_getCursorUnaryOperatorKind(cursor);
    return (step == CXUnaryOperator_PostInc || step == CXUnaryOperator_PreInc ||
            (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_AddAssign &&
             last_part(cursor).kind != CXCursor_IntegerLiteral)) &&
           type_of(cursor).form == FORM_POINTER;
}

/* After `top += n`, `top - n` lies inside the block. */
void note_advance(struct program *program, CXCursor place)
{
    CXCursor pointer = clang_getCursorReferenced(unwrapped(place));
    if (clang_isDeclaration(pointer.kind))
        set_add(&program->flow->assigned, flow_key(pointer));
}

/* ---- Questions ---- */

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

/* Those that get a pointer plus or minus some number, on the way from members to this key. */
static string_list keys_with_offsets(const struct program *program, const char *key)
{
    struct map seen = {0};
    string_list waiting = {0}, found = {0};
    APPEND(waiting, key);
    while (waiting.count) {
        key = waiting.items[--waiting.count];
        if (strchr(key, '.') || !set_add(&seen, key))
            continue;
        if (map_get(&program->flow->sums, key) || map_get(&program->flow->leads, key))
            APPEND(found, key);
        /* In `p = s->u`, it does not matter how `s` was found. */
        const string_list *sources = map_get(&program->flow->sources, address_key(key));
        for (size_t at = 0; sources && at < sources->count; at++)
            APPEND(waiting, sources->items[at] + strlen(address_key("")));
    }
    return found;
}

/* For a key that gets nothing else, or the result of the program's own allocator. */
static bool is_start_of_block(const struct program *program, const char *key)
{
    if (ends_with(key, "#result"))
        return gets_fresh_blocks(program, key) && !keys_with_offsets(program, key).count;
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

string_list offset_members(const struct program *program, const char *key)
{
    string_list members = {0}, offset = keys_with_offsets(program, key);
    EACH (each, offset) {
        string_list sources = all_sources(program, address_key(summand_key(*each)));
        EACH (source, sources)
            if (strchr(*source, '.'))
                add_once(&members, *source + strlen(address_key("")));
    }
    return members;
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

/* Whether the key is a parameter of one of the unit's own functions, and no table to keep it in. */
static bool only_borrows(const struct program *program, const char *key)
{
    return strchr(key, '#') && *key != '@' && !ends_with(key, "#result") &&
           !contains(&program->flow->foreign_parameters, key) &&
           !map_get(&program->flow->stored_in, key);
}

bool is_block_of_its_own(const struct program *program, const char *key)
{
    string_list holders = {0};
    if (!gets_fresh_blocks(program, key))
        return false;
    gather_holders(program, key, &holders);
    for (size_t at = 0; at < holders.count; at++) {
        EACH (target, program->flow->targets) {
            if (!contains(map_get(&program->flow->sources, *target), holders.items[at]) ||
                contains(&holders, *target))
                continue;
            if (!only_borrows(program, *target))
                return false;
            APPEND(holders, *target);
        }
    }
    return true;
}
