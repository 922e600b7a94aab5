/* Looks at the loaded ELF objects. Which runtimes are loaded says little about where a program's
 * kernels run, as every program with OpenMP threads has libgomp; what the program imports from
 * them says more. */
#include "device/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

struct library_search {
    const char *prefix, *path;
};

static int match_library(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    const char *slash = strrchr(object->dlpi_name, '/');
    search->path = object->dlpi_name;
    return starts_with(slash ? slash + 1 : object->dlpi_name, search->prefix);
}

void *rbi_loaded_library(const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        struct library_search search = {.prefix = *prefixes};
        if (dl_iterate_phdr(match_library, &search))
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

static int match_import(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    if (!symbols || !names)
        return 0;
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
                return 1;
    }
    return 0;
}

bool rbi_program_imports(const char *const *prefixes)
{
    return dl_iterate_phdr(match_import, (void *)prefixes) != 0;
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

static int match_section(struct dl_phdr_info *object, size_t size, void *context)
{
    uintptr_t start;
    return rbi_find_section(object, context, &start, &size);
}

bool rbi_program_has_section(const char *name)
{
    return dl_iterate_phdr(match_section, (void *)name) != 0;
}
