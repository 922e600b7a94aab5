/* The one place that scans the loaded ELF objects. */
#include "base/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct object_scan {
    bool (*each)(const struct dl_phdr_info *object, void *context);
    void *context;
};

static int scan_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct object_scan *scan = context;
    return scan->each(object, scan->context);
}

bool rbi_each_object(bool (*each)(const struct dl_phdr_info *object, void *context), void *context)
{
    return dl_iterate_phdr(scan_object, &(struct object_scan){each, context}) != 0;
}

static bool read_version(const struct dl_phdr_info *object, void *version)
{
    *(uint64_t *)version = object->dlpi_adds + object->dlpi_subs + 1;
    return true;
}

uint64_t rbi_loaded_version(void)
{
    uint64_t version = 1;
    rbi_each_object(read_version, &version);
    return version;
}

/* ---- Segments ---- */

struct segment_scan {
    bool (*each)(const struct rbi_segment *segment, void *context);
    void *context;
};

static bool scan_segments(const struct dl_phdr_info *object, void *context)
{
    static const uint32_t types[] = {PT_GNU_RELRO, PT_LOAD};
    const struct segment_scan *scan = context;
    for (size_t type = 0; type < sizeof types / sizeof *types; type++) {
        for (size_t i = 0; i < object->dlpi_phnum; i++) {
            const ElfW(Phdr) *header = &object->dlpi_phdr[i];
            const struct rbi_segment segment = {
                {object->dlpi_addr + header->p_vaddr, header->p_memsz},
                header->p_type == PT_GNU_RELRO || !(header->p_flags & PF_W),
                object};
            if (header->p_type == types[type] && (header->p_flags & PF_R) &&
                scan->each(&segment, scan->context))
                return true;
        }
    }
    return false;
}

bool rbi_each_segment(bool (*each)(const struct rbi_segment *segment, void *context), void *context)
{
    return rbi_each_object(scan_segments, &(struct segment_scan){each, context});
}

static bool take_if_around(const struct rbi_segment *segment, void *context)
{
    struct rbi_segment *sought = context;
    if (sought->extent.start - segment->extent.start >= segment->extent.size)
        return false;
    *sought = (struct rbi_segment){segment->extent, segment->read_only, NULL};
    return true;
}

struct rbi_segment rbi_segment_at(uintptr_t address)
{
    struct rbi_segment sought = {.extent = {address, 0}};
    rbi_each_segment(take_if_around, &sought);
    return sought;
}

static bool fails_to_add(const struct rbi_segment *segment, void *context)
{
    struct rbi_read_only *map = context;
    return segment->read_only && !RBI_PUSH(map->parts, segment->extent);
}

static int by_start(const void *left, const void *right)
{
    const struct rbi_extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

bool rbi_read_only_refresh(struct rbi_read_only *map)
{
    const uint64_t version = rbi_loaded_version();
    if (version == map->version)
        return true;
    map->parts.count = 0;
    map->version = 0;
    if (rbi_each_segment(fails_to_add, map))
        return false;
    qsort(map->parts.items, map->parts.count, sizeof *map->parts.items, by_start);
    map->version = version;
    return true;
}

bool rbi_read_only_overlaps(const struct rbi_read_only *map, uintptr_t start, size_t size)
{
    size_t low = 0;
    for (size_t high = map->parts.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->parts.items[middle].start + map->parts.items[middle].size <= start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->parts.count && map->parts.items[low].start < start + size;
}

/* ---- Libraries, imports and sections, by name ---- */

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

struct library_search {
    const char *prefix, *path;
};

static bool match_library(const struct dl_phdr_info *object, void *context)
{
    struct library_search *search = context;
    const char *slash = strrchr(object->dlpi_name, '/');
    search->path = object->dlpi_name;
    return starts_with(slash ? slash + 1 : object->dlpi_name, search->prefix);
}

void *rbi_loaded_library(const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        struct library_search search = {.prefix = *prefixes};
        if (rbi_each_object(match_library, &search))
            return dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
    }
    return NULL;
}

static const void *dynamic_table(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag != tag)
                continue;
            /* The loader relocates these entries, except where they are read-only. */
            uintptr_t address = entry->d_un.d_ptr;
            return (const void *)(address + (address < object->dlpi_addr ? object->dlpi_addr : 0));
        }
    }
    return NULL;
}

static bool match_import(const struct dl_phdr_info *object, void *context)
{
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    if (!symbols || !names)
        return false;
    /* Word 1 of the old hash table counts all symbols. That of the GNU one counts those that come
     * before the hashed ones, unless none is hashed; then the names bound the table. */
    const uint32_t *hash = dynamic_table(object, DT_HASH);
    if (!hash)
        hash = dynamic_table(object, DT_GNU_HASH);
    size_t count = hash ? hash[1] : 0;
    if (count <= 1 && names > (const char *)symbols)
        count = (size_t)(names - (const char *)symbols) / sizeof *symbols;

    for (size_t i = 1; i < count; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbols[i].st_info) != STB_GLOBAL)
            continue;
        for (const char *const *prefix = context; *prefix; prefix++)
            if (starts_with(names + symbols[i].st_name, *prefix))
                return true;
    }
    return false;
}

bool rbi_program_imports(const char *const *prefixes)
{
    return rbi_each_object(match_import, (void *)prefixes);
}

static bool read_at(int file, uint64_t offset, void *to, size_t size)
{
    return pread(file, to, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const char *name, ElfW(Shdr) * section)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    char found[64];
    size_t length = strlen(name) + 1;
    if (length > sizeof found || !read_at(file, 0, &header, sizeof header) ||
        !read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        if (read_at(file, header.e_shoff + i * sizeof *section, section, sizeof *section) &&
            (section->sh_flags & SHF_ALLOC) &&
            read_at(file, names.sh_offset + section->sh_name, found, length) &&
            memcmp(found, name, length) == 0)
            return true;
    }
    return false;
}

bool rbi_find_section(const struct dl_phdr_info *object, const char *name, uintptr_t *start,
                      size_t *size)
{
    /* /proc/self/exe is the loader if that was run as a command; the kernel then gives no base. */
    const char *program = getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name;
    int file = open(object->dlpi_name[0] ? object->dlpi_name : program, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ElfW(Shdr) section;
    bool found = read_section(file, name, &section);
    close(file);
    if (found) {
        *start = object->dlpi_addr + section.sh_addr;
        *size = section.sh_size;
    }
    return found;
}

static bool match_section(const struct dl_phdr_info *object, void *context)
{
    uintptr_t start;
    size_t size;
    return rbi_find_section(object, context, &start, &size);
}

bool rbi_program_has_section(const char *name)
{
    return rbi_each_object(match_section, (void *)name);
}
