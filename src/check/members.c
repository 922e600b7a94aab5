/* Names a member. Shapes know only the pointers of a type, and not its name. But few structs of a
 * unit have the same size, and a member at this offset that the access's line mentions too. */
#include "check/lines.h"
#include "check/paths.h"
#include "check/places.h"

#include <ctype.h>
#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct member_search {
    size_t struct_size, offset, size;
    const char *source;
    char path[RBI_PATH_MAX];
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type, Dwarf_Word *size)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0 && dwarf_aggregate_size(type, size) == 0 && *size;
}

static bool is_struct(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_structure_type || dwarf_tag(die) == DW_TAG_class_type;
}

/* Adds to the path, and returns whether the source has any of the names that it added. */
static bool spell_inside(Dwarf_Die *outer, size_t offset, struct member_search *search)
{
    Dwarf_Die die, type;
    Dwarf_Word size;
    size_t length = strlen(search->path);
    if (dwarf_tag(outer) == DW_TAG_array_type && type_of(outer, &type, &size)) {
        if (dwarf_child(outer, &die) != 0 || dwarf_siblingof(&die, &die) == 0)
            return false; /* several dimensions */
        (void)snprintf(search->path + length, RBI_PATH_MAX - length, "[%zu]", offset / size);
        return size > search->size && spell_inside(&type, offset % size, search);
    }
    for (int end = is_struct(outer) ? dwarf_child(outer, &die) : 1; !end;
         end = dwarf_siblingof(&die, &die)) {
        size_t start = rbi_number_in(&die, DW_AT_data_member_location);
        if (!dwarf_hasattr(&die, DW_AT_data_member_location) || !type_of(&die, &type, &size) ||
            offset - start >= size)
            continue;
        const char *name = dwarf_diename(&die);
        if (name && *name == '_')
            return false;
        if (name)
            (void)snprintf(search->path + length, RBI_PATH_MAX - length, ".%s", name);
        bool inner = size > search->size && spell_inside(&type, offset - start, search);
        return inner || (name && rbi_find_word(search->source, name));
    }
    return false;
}

static bool find_struct(Dwarf_Die *parent, struct member_search *search)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const char *file = is_struct(&die) ? dwarf_decl_file(&die) : NULL;
        search->path[0] = '\0';
        if (file && !rbi_is_system_file(file) &&
            rbi_number_in(&die, DW_AT_byte_size) == search->struct_size &&
            spell_inside(&die, search->offset, search))
            return true;
        if (find_struct(&die, search))
            return true;
    }
    return false;
}

/* An access as large as its element may be to a struct's only member, or to no struct at all. Then
 * just the member at the access's own column counts: there, or before its operator. */
static void keep_accessed_member(char *source, size_t column)
{
    size_t end = RBI_MIN(column ? column - 1 : 0, strlen(source)), start;
    while (isalnum((unsigned char)source[end]) || source[end] == '_')
        end++;
    while (end && source[end - 1] == ' ')
        end--;
    for (start = end;
         start && (isalnum((unsigned char)source[start - 1]) || source[start - 1] == '_');)
        start--;
    const size_t length = start && strchr(".>", source[start - 1]) ? end - start : 0;
    memmove(source, source + start, length);
    source[length] = '\0';
}

void rbi_add_member(const void *return_address, size_t struct_size, size_t offset, size_t size,
                    char path[RBI_PATH_MAX])
{
    struct rbi_place place;
    struct rbi_line line = rbi_find_line(return_address, &place);
    char *source = line.file ? rbi_read_line(&line) : NULL;
    struct member_search search = {struct_size, offset, size, source, ""};
    if (source && size == struct_size)
        keep_accessed_member(source, (size_t)line.column);
    bool is_found = source && find_struct(line.unit, &search);
    Dwarf_Addr bias;
    /* A kernel's own unit has no types. */
    for (Dwarf_Die *unit = NULL;
         source && !is_found && (unit = dwfl_module_nextcu(line.module, unit, &bias));)
        is_found = find_struct(unit, &search);
    if (is_found)
        strncat(path, search.path, RBI_PATH_MAX - 1 - strlen(path));
    free(source);
}

/* ---- Members that only their class can name ---- */

enum visibility { PRIVATE = 1, PUBLIC = 2 };

/* Of all the program's own members that have this name. */
static unsigned visibility_of(Dwarf_Die *parent, const char *name)
{
    Dwarf_Die die;
    unsigned found = 0;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const char *own = dwarf_tag(&die) == DW_TAG_member ? dwarf_diename(&die) : NULL;
        const char *file = own && strcmp(own, name) == 0 ? dwarf_decl_file(&die) : NULL;
        if (file && !rbi_is_system_file(file)) {
            const Dwarf_Word access = rbi_number_in(&die, DW_AT_accessibility);
            found |= (access ? access == DW_ACCESS_public : dwarf_tag(parent) != DW_TAG_class_type)
                         ? PUBLIC
                         : PRIVATE;
        }
        found |= visibility_of(&die, name);
    }
    return found;
}

const char *rbi_private_part(const char *path, const void *near, const char *source)
{
    struct rbi_place place;
    const struct rbi_line line = rbi_find_line(near, &place);
    for (const char *at = path; line.module && (at = strpbrk(at, ".>"));) {
        char name[RBI_PATH_MAX];
        at++;
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(at, ".-["), at);
        if (source && rbi_find_word(source, name))
            continue;
        unsigned visibility = 0;
        Dwarf_Addr bias;
        for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(line.module, unit, &bias));)
            if (dwarf_srclang(unit) != DW_LANG_C11)
                visibility |= visibility_of(unit, name);
        if (visibility == PRIVATE)
            return at;
    }
    return NULL;
}
