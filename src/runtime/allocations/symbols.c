/* The extents of globals that no unit lists, from the symbol tables of the loaded files. A file is
 * read when a pointer first leads into it, which in most programs is never. */
#include "runtime/allocations/statics.h"

#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct rbi_acc_symbols {
    struct rbi_acc_symbols *next;
    uintptr_t base;
    bool read;
    bool has_full_table; /* it is not stripped */
    RBI_VECTOR(struct rbi_acc_object) variables;
    RBI_VECTOR(struct rbi_extent) sections; /* those of data */
    char path[];
};

struct file {
    const char *bytes;
    size_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_acc_symbols *all;

static int compare_objects(const void *left, const void *right)
{
    const struct rbi_extent *a = &((const struct rbi_acc_object *)left)->extent;
    const struct rbi_extent *b = &((const struct rbi_acc_object *)right)->extent;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

void rbi_acc_sort_objects(struct rbi_acc_object *objects, size_t count)
{
    if (count)
        qsort(objects, count, sizeof *objects, compare_objects);
}

static size_t count_starting_by(const struct rbi_acc_object *objects, size_t count,
                                uintptr_t address)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (objects[middle].extent.start <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

bool rbi_acc_search_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                            struct rbi_acc_object *object)
{
    const size_t low = count_starting_by(objects, count, address);
    if (!low || address - objects[low - 1].extent.start > objects[low - 1].extent.size)
        return false;
    *object = objects[low - 1];
    return true;
}

void rbi_acc_exclude(struct rbi_extent known, uintptr_t address, struct rbi_extent *extent)
{
    uintptr_t low = extent->start, high = extent->start + extent->size;
    if (known.start + known.size <= address)
        low = RBI_MAX(low, known.start + known.size);
    else if (known.start > address)
        high = RBI_MIN(high, known.start);
    *extent = (struct rbi_extent){low, high - low};
}

void rbi_acc_exclude_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                             struct rbi_extent *extent)
{
    const size_t next = count_starting_by(objects, count, address);
    if (next)
        rbi_acc_exclude(objects[next - 1].extent, address, extent);
    if (next < count)
        rbi_acc_exclude(objects[next].extent, address, extent);
}

struct rbi_acc_symbols *rbi_acc_symbols_of(const char *path, uintptr_t base)
{
    if (!*path)
        path = "/proc/self/exe";
    pthread_mutex_lock(&lock);
    struct rbi_acc_symbols *symbols = all;
    while (symbols && (symbols->base != base || strcmp(symbols->path, path) != 0))
        symbols = symbols->next;
    if (!symbols) {
        const size_t size = strlen(path) + 1;
        symbols = rbi_acc_resize(NULL, 1, sizeof *symbols + size);
        *symbols = (struct rbi_acc_symbols){.next = all, .base = base};
        memcpy(symbols->path, path, size);
        all = symbols;
    }
    pthread_mutex_unlock(&lock);
    return symbols;
}

static const void *part_of(struct file file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static void add_table(struct rbi_acc_symbols *symbols, struct file file, const Elf64_Shdr *table,
                      const Elf64_Shdr *strings)
{
    const Elf64_Sym *entries = part_of(file, table->sh_offset, table->sh_size);
    const char *names = part_of(file, strings->sh_offset, strings->sh_size);
    for (size_t i = 0; entries && names && i < table->sh_size / sizeof *entries; i++) {
        const Elf64_Sym *entry = &entries[i];
        if (ELF64_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_size &&
            entry->st_shndx != SHN_UNDEF && entry->st_name < strings->sh_size)
            *RBI_APPEND(symbols->variables) =
                (struct rbi_acc_object){{symbols->base + entry->st_value, entry->st_size},
                                        RBI_ACC_GLOBAL,
                                        names + entry->st_name};
    }
}

static void add_tables(struct rbi_acc_symbols *symbols, struct file file)
{
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Shdr *sections = part_of(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const uint64_t kind = sections[i].sh_flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_TLS);
        if (kind == SHF_ALLOC)
            *RBI_APPEND(symbols->sections) =
                (struct rbi_extent){symbols->base + sections[i].sh_addr, sections[i].sh_size};
        symbols->has_full_table |= sections[i].sh_type == SHT_SYMTAB;
        if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
            sections[i].sh_link < header->e_shnum)
            add_table(symbols, file, &sections[i], &sections[sections[i].sh_link]);
    }
    rbi_acc_sort_objects(symbols->variables.items, symbols->variables.count);
}

/* The file stays mapped, for the names. */
static void read_file(struct rbi_acc_symbols *symbols)
{
    const int descriptor = open(symbols->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return;
    if (fstat(descriptor, &status) == 0) {
        const size_t size = (size_t)status.st_size;
        const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes != MAP_FAILED)
            add_tables(symbols, (struct file){bytes, size});
    }
    close(descriptor);
}

static void read_once(struct rbi_acc_symbols *symbols)
{
    if (__atomic_load_n(&symbols->read, __ATOMIC_ACQUIRE))
        return;
    pthread_mutex_lock(&lock);
    if (!symbols->read)
        read_file(symbols);
    __atomic_store_n(&symbols->read, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

bool rbi_acc_find_symbol(struct rbi_acc_symbols *symbols, uintptr_t address,
                         struct rbi_acc_object *object)
{
    read_once(symbols);
    return rbi_acc_search_objects(symbols->variables.items, symbols->variables.count, address,
                                  object);
}

bool rbi_acc_find_between_symbols(struct rbi_acc_symbols *symbols, uintptr_t address,
                                  bool read_only, struct rbi_extent *extent)
{
    read_once(symbols);
    if (symbols->has_full_table && !read_only)
        return false; /* it is padding */
    const struct rbi_extent *around = NULL;
    for (size_t i = 0; i < symbols->sections.count; i++) {
        const struct rbi_extent *section = &symbols->sections.items[i];
        if (address - section->start <= section->size &&
            (!around || section->start > around->start))
            around = section;
    }
    if (!around)
        return false;
    *extent = *around;
    rbi_acc_exclude_objects(symbols->variables.items, symbols->variables.count, address, extent);
    return true;
}
