/* Lines and member names from the program's own debug information, through libdw. */
#include "check/names.h"

#include <ctype.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 48, MOST_INLINED = 64 };

struct line {
    Dwarf_Die *unit;
    const char *file;
    int number;
};

/* The functions that hold an address, outermost first; all but the first are inlined. */
struct nest {
    Dwarf_Addr address;
    size_t count;
    Dwarf_Die functions[MOST_INLINED];
};

/* The standard search may go to the network. Checked code has its information in its own file. */
static int no_separate_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                            const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static Dwfl_Module *module_at(uintptr_t address)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = no_separate_file};
    static Dwfl *session;
    Dwfl_Module *module = session ? dwfl_addrmodule(session, address) : NULL;
    if (module || (!session && !(session = dwfl_begin(&callbacks))))
        return module;
    dwfl_report_begin(session);
    dwfl_linux_proc_report(session, getpid());
    dwfl_report_end(session, NULL, NULL);
    return dwfl_addrmodule(session, address);
}

static bool is_system_file(const char *file)
{
    return strncmp(file, "/usr/include/", strlen("/usr/include/")) == 0 ||
           strstr(file, "/lib/gcc/") || strstr(file, "/include/c++/");
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* A kernel is described inside the function that launches it, outside that one's addresses. */
static bool find_nest(Dwarf_Die *parent, struct nest *nest)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool holds = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
                     dwarf_haspc(&die, nest->address) > 0 && nest->count < MOST_INLINED;
        if (holds)
            nest->functions[nest->count++] = die;
        if (find_nest(&die, nest) || holds)
            return true;
    }
    return false;
}

static bool step_out(Dwarf_Die *inlined, struct line *line)
{
    Dwarf_Files *files;
    const char *file = dwarf_getsrcfiles(line->unit, &files, NULL) == 0
                           ? dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), NULL, NULL)
                           : NULL;
    if (file)
        *line = (struct line){line->unit, file, (int)number_in(inlined, DW_AT_call_line)};
    return file;
}

/* The innermost line that is the program's own, where there is one. */
static struct line find_line(const void *return_address, struct rbi_place *place)
{
    uintptr_t address = (uintptr_t)return_address - 1;
    Dwfl_Module *module = return_address ? module_at(address) : NULL;
    Dwfl_Line *row = module ? dwfl_module_getsrc(module, address) : NULL;
    struct line line = {0};
    Dwarf_Addr bias;
    if (!row || !(line.unit = dwfl_module_addrdie(module, address, &bias)) ||
        !(line.file = dwfl_lineinfo(row, NULL, &line.number, NULL, NULL, NULL)))
        return (struct line){0};
    struct nest nest = {.address = address - bias};
    find_nest(line.unit, &nest);
    place->in_system_code = is_system_file(line.file);
    while (nest.count > 1 && is_system_file(line.file) &&
           step_out(&nest.functions[nest.count - 1], &line))
        nest.count--;
    const char *function = nest.count ? dwarf_diename(&nest.functions[nest.count - 1]) : NULL;
    place->in_main = function && strcmp(function, "main") == 0;
    place->is_own = !is_system_file(line.file);
    return line;
}

static const char *folder_of(const struct line *line)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(line->unit, DW_AT_comp_dir, &attribute));
    return folder ? folder : ".";
}

/* As the compiler was given it, which is how directives have it too. */
static const char *short_name(const struct line *line)
{
    const char *folder = folder_of(line), *unit = dwarf_diename(line->unit);
    size_t length = strlen(folder);
    bool is_inside = strncmp(line->file, folder, length) == 0 && line->file[length] == '/';
    return is_inside && unit && *unit != '/' ? line->file + length + 1 : line->file;
}

struct rbi_place rbi_place_of(const void *return_address)
{
    struct rbi_place place = {.text = "an unknown line"};
    struct line line = find_line(return_address, &place);
    Dl_info object;
    if (line.file)
        (void)snprintf(place.text, sizeof place.text, "%s:%d", short_name(&line), line.number);
    else if (return_address && dladdr(return_address, &object))
        (void)snprintf(place.text, sizeof place.text, "%s+%#tx", object.dli_fname,
                       (const char *)return_address - (const char *)object.dli_fbase);
    return place;
}

struct rbi_place rbi_place_of_origin(const struct rbi_origin *origin)
{
    struct rbi_place place = {.text = "an unknown line", .is_own = origin->file != NULL};
    if (origin->file)
        (void)snprintf(place.text, sizeof place.text, "%s:%d", origin->file, origin->line);
    return place;
}

struct rbi_place rbi_own_place(const void *return_address)
{
    struct rbi_place place = rbi_place_of(return_address);
    void *frames[MOST_FRAMES];
    int count = place.is_own ? 0 : backtrace(frames, MOST_FRAMES), at = 0;
    while (at < count && frames[at] != return_address)
        at++;
    while (++at < count) {
        struct rbi_place outer = rbi_place_of(frames[at]);
        if (outer.is_own)
            return outer;
    }
    return place;
}

const void *rbi_program_caller(void)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    for (int i = 0; i < count; i++) {
        Dl_info object;
        const char *name = dladdr(frames[i], &object) ? strrchr(object.dli_fname, '/') : NULL;
        if (!name || (!strstr(name, "/librootball") && !strstr(name, "/libgomp")))
            return frames[i];
    }
    return NULL;
}

/* ---- Members ---- */

struct member_search {
    size_t struct_size, offset, size;
    const char *source;
    char path[RBI_PATH_MAX];
};

static bool spells(const char *source, const char *word)
{
    for (const char *at = source; (at = strstr(at, word)); at++) {
        unsigned char before = at > source ? (unsigned char)at[-1] : ' ';
        unsigned char after = (unsigned char)at[strlen(word)];
        if (!isalnum(before) && before != '_' && !isalnum(after) && after != '_')
            return true;
    }
    return false;
}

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
        size_t start = number_in(&die, DW_AT_data_member_location);
        if (!dwarf_hasattr(&die, DW_AT_data_member_location) || !type_of(&die, &type, &size) ||
            offset - start >= size)
            continue;
        const char *name = dwarf_diename(&die);
        if (name && *name == '_')
            return false;
        if (name)
            (void)snprintf(search->path + length, RBI_PATH_MAX - length, ".%s", name);
        bool inner = size > search->size && spell_inside(&type, offset - start, search);
        return inner || (name && spells(search->source, name));
    }
    return false;
}

static bool find_struct(Dwarf_Die *parent, struct member_search *search)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        const char *file = is_struct(&die) ? dwarf_decl_file(&die) : NULL;
        search->path[0] = '\0';
        if (file && !is_system_file(file) &&
            number_in(&die, DW_AT_byte_size) == search->struct_size &&
            spell_inside(&die, search->offset, search))
            return true;
        if (find_struct(&die, search))
            return true;
    }
    return false;
}

static char *read_source(const struct line *line)
{
    char *path, *text = NULL;
    size_t capacity = 0;
    bool is_whole = *line->file == '/';
    if (asprintf(&path, "%s/%s", is_whole ? "" : folder_of(line), line->file + is_whole) < 0)
        return NULL;
    FILE *file = fopen(path, "re");
    for (int number = 0; file && number < line->number && getline(&text, &capacity, file) > 0;)
        number++;
    if (file)
        (void)fclose(file);
    free(path);
    return text;
}

/* Shapes know only the pointers of a type, and not its name. But few structs of a unit have the
 * same size, and a member at this offset that the line mentions too. */
void rbi_add_member(const void *return_address, size_t struct_size, size_t offset, size_t size,
                    char path[RBI_PATH_MAX])
{
    struct rbi_place place;
    struct line line = find_line(return_address, &place);
    char *source = line.file ? read_source(&line) : NULL;
    struct member_search search = {struct_size, offset, size, source, ""};
    if (source && find_struct(line.unit, &search))
        strncat(path, search.path, RBI_PATH_MAX - 1 - strlen(path));
    free(source);
}
