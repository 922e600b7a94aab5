/* Lines from the program's own debug information, through libdw. */
#include "check/places.h"

#include "check/lines.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 48, MOST_INLINED = 64 };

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

bool rbi_is_system_file(const char *file)
{
    return strncmp(file, "/usr/include/", strlen("/usr/include/")) == 0 ||
           strstr(file, "/lib/gcc/") || strstr(file, "/include/c++/");
}

Dwarf_Word rbi_number_in(Dwarf_Die *die, unsigned name)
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

static bool step_out(Dwarf_Die *inlined, struct rbi_line *line)
{
    Dwarf_Files *files;
    const char *file =
        dwarf_getsrcfiles(line->unit, &files, NULL) == 0
            ? dwarf_filesrc(files, rbi_number_in(inlined, DW_AT_call_file), NULL, NULL)
            : NULL;
    if (file) {
        line->file = file;
        line->column = 0;
        line->number = (int)rbi_number_in(inlined, DW_AT_call_line);
    }
    return file;
}

/* LLVM writes no index of the units' addresses, so each is asked. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uintptr_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias)) &&
           dwarf_haspc(unit, address - *bias) <= 0)
        continue;
    return unit;
}

static struct rbi_line innermost_line(const void *return_address, struct nest *nest)
{
    uintptr_t address = (uintptr_t)return_address - 1;
    Dwarf_Addr bias;
    struct rbi_line line = {.module = return_address ? module_at(address) : NULL};
    line.unit = line.module ? unit_at(line.module, address, &bias) : NULL;
    Dwarf_Line *row = line.unit ? dwarf_getsrc_die(line.unit, address - bias) : NULL;
    if (!row || dwarf_lineno(row, &line.number) != 0 ||
        !(line.file = dwarf_linesrc(row, NULL, NULL)))
        return (struct rbi_line){0};
    dwarf_linecol(row, &line.column);
    nest->address = address - bias;
    find_nest(line.unit, nest);
    return line;
}

struct rbi_line rbi_find_line(const void *return_address, struct rbi_place *place)
{
    struct nest nest = {0};
    struct rbi_line line = innermost_line(return_address, &nest);
    if (!line.file)
        return line;
    place->in_system_code = rbi_is_system_file(line.file);
    while (nest.count > 1 && rbi_is_system_file(line.file) &&
           step_out(&nest.functions[nest.count - 1], &line))
        nest.count--;
    const char *function = nest.count ? dwarf_diename(&nest.functions[nest.count - 1]) : NULL;
    place->in_main = function && strcmp(function, "main") == 0;
    place->is_own = !rbi_is_system_file(line.file);
    return line;
}

const char *rbi_folder_of(const struct rbi_line *line)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(line->unit, DW_AT_comp_dir, &attribute));
    return folder ? folder : ".";
}

/* As the compiler was given it, which is how directives have it too. */
static const char *short_name(const struct rbi_line *line)
{
    const char *folder = rbi_folder_of(line), *unit = dwarf_diename(line->unit);
    size_t length = strlen(folder);
    bool is_inside = strncmp(line->file, folder, length) == 0 && line->file[length] == '/';
    return is_inside && unit && *unit != '/' ? line->file + length + 1 : line->file;
}

size_t rbi_find_frames(const void *return_address, struct rbi_frame *frames, size_t room)
{
    struct nest nest = {0};
    struct rbi_line line = innermost_line(return_address, &nest);
    size_t count = 0;
    while (line.file && count < room) {
        Dwarf_Die *function = nest.count ? &nest.functions[--nest.count] : NULL;
        const char *name = function ? dwarf_diename(function) : NULL;
        frames[count++] = (struct rbi_frame){short_name(&line), name ? name : "", line.number,
                                             !rbi_is_system_file(line.file)};
        if (!nest.count || !step_out(function, &line))
            break;
    }
    return count;
}

struct rbi_place rbi_place_of(const void *return_address)
{
    struct rbi_place place = {.text = "an unknown line"};
    struct rbi_line line = rbi_find_line(return_address, &place);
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

bool rbi_is_in_runtime(const void *address)
{
    Dl_info object;
    const char *name = dladdr(address, &object) ? strrchr(object.dli_fname, '/') : NULL;
    return name && (strstr(name, "/librootball") || strstr(name, "/libgomp"));
}

const void *rbi_program_caller(void)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    for (int i = 0; i < count; i++)
        if (!rbi_is_in_runtime(frames[i]))
            return frames[i];
    return NULL;
}
