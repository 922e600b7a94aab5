/* clang marks each vtable with metadata that says which classes its places belong to. */
#include "compiler/codegen/vtables.h"

enum { TYPE_INFO = -1, OFFSET_TO_WHOLE = -2, ENTRY_SIZE = sizeof(void *) };

static void flatten(LLVMValueRef value, value_list *entries)
{
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind) {
        APPEND(*entries, value);
        return;
    }
    for (unsigned at = 0; LLVMGetAggregateElement(value, at); at++)
        flatten(LLVMGetAggregateElement(value, at), entries);
}

value_list entries_of(LLVMValueRef vtable)
{
    value_list entries = {0};
    flatten(LLVMGetInitializer(vtable), &entries);
    return entries;
}

vtable_places find_vtable_places(LLVMModuleRef module)
{
    vtable_places places = {0};
    value_list variables = all_variables(module);
    EACH (variable, variables) {
        if (!is_vtable(*variable) || LLVMIsDeclaration(*variable))
            continue;
        struct vtable *vtable = allocate(sizeof *vtable);
        *vtable = (struct vtable){*variable, entries_of(*variable)};
        value_list marks = attached_nodes(*variable, "type");
        EACH (mark, marks) {
            value_list parts = node_operands(LLVMValueAsMetadata(*mark));
            long offset = (long)LLVMConstIntGetSExtValue(parts.items[0]);
            APPEND(places, (struct vtable_place){vtable, offset / ENTRY_SIZE, parts.items[1]});
        }
    }
    return places;
}

LLVMValueRef entry_beside(struct vtable_place place, long distance)
{
    size_t index = (size_t)(place.index + distance);
    return index < place.vtable->entries.count ? place.vtable->entries.items[index] : NULL;
}

static bool is_address_point(struct vtable_place place)
{
    LLVMValueRef before = entry_beside(place, TYPE_INFO),
                 offset = entry_beside(place, OFFSET_TO_WHOLE);
    return before && offset && !LLVMIsAFunction(before) && !LLVMIsAGlobalValue(offset);
}

static bool has_place(const vtable_places *places, struct vtable_place place)
{
    for (size_t at = places->count; at > 0 && places->items[at - 1].vtable == place.vtable; at--)
        if (places->items[at - 1].index == place.index)
            return true;
    return false;
}

vtable_places places_of(const vtable_places *all, LLVMValueRef type)
{
    vtable_places found = {0};
    EACH (place, *all)
        if ((type ? place->type == type : is_address_point(*place)) && !has_place(&found, *place))
            APPEND(found, *place);
    return found;
}

LLVMValueRef address_of_place(struct vtable_place place)
{
    LLVMValueRef offset =
        LLVMConstInt(LLVMInt64Type(), (unsigned long long)place.index * ENTRY_SIZE, false);
    return LLVMConstInBoundsGEP2(LLVMInt8Type(), place.vtable->symbol, &offset, 1);
}

/* ---- dynamic_cast ---- */

/* Numbers are stored as pointers. */
static long number_beside(struct vtable_place place, long distance)
{
    LLVMValueRef entry = entry_beside(place, distance);
    return entry && LLVMIsAConstantExpr(entry)
               ? (long)LLVMConstIntGetSExtValue(LLVMGetOperand(entry, 0))
               : 0;
}

struct base_search {
    const vtable_places *points;
    const struct vtable *vtable;
    LLVMValueRef wanted;
    long offset;
    unsigned found;
    bool is_unsure;
};

static long virtual_base_offset(struct base_search *search, long offset, long where)
{
    EACH (point, *search->points)
        if (point->vtable == search->vtable && -number_beside(*point, OFFSET_TO_WHOLE) == offset)
            return number_beside(*point, where / ENTRY_SIZE);
    search->is_unsure = true;
    return 0;
}

/* A class's type_info is {vtable, name}, {vtable, name, base}, or {vtable, name, flags, count} and
 * then a base and its offset for each. */
static void search_bases(struct base_search *search, LLVMValueRef type_info, long offset)
{
    enum { ONE_BASE = 2, FIRST_BASE = 4, IS_VIRTUAL = 1, IS_PUBLIC = 2, OFFSET_UNIT = 256 };
    if (type_info == search->wanted) {
        search->found += !search->found || search->offset != offset;
        search->offset = offset;
        return;
    }
    LLVMValueRef parts = LLVMIsAGlobalVariable(type_info) ? LLVMGetInitializer(type_info) : NULL;
    search->is_unsure |= !parts;
    unsigned count = parts ? (unsigned)LLVMGetNumOperands(parts) : 0;
    if (count == ONE_BASE + 1)
        search_bases(search, LLVMGetOperand(parts, ONE_BASE), offset);
    for (unsigned at = FIRST_BASE; at + 1 < count; at += 2) {
        long flags = (long)LLVMConstIntGetSExtValue(LLVMGetOperand(parts, at + 1));
        long where = (flags & -OFFSET_UNIT) / OFFSET_UNIT;
        if (flags & IS_PUBLIC)
            search_bases(
                search, LLVMGetOperand(parts, at),
                offset + (flags & IS_VIRTUAL ? virtual_base_offset(search, offset, where) : where));
    }
}

enum cast_outcome cast_from(const vtable_places *points, struct vtable_place place,
                            LLVMValueRef type_info, long *offset)
{
    struct base_search search = {points, place.vtable, type_info, 0, 0, false};
    search_bases(&search, entry_beside(place, TYPE_INFO), 0);
    *offset = number_beside(place, OFFSET_TO_WHOLE) + search.offset;
    if (search.found == 1)
        return CAST_SUCCEEDS;
    return search.found || search.is_unsure ? CAST_UNKNOWN : CAST_FAILS;
}
