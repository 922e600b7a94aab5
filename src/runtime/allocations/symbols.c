/* The extents of globals that no unit lists, from the symbol tables of the loaded files. A file is
 * read when a pointer first leads into it, which in most programs is never. */
#include "runtime/runtime.h"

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
    RBI_VECTOR(struct rbi_acc_object) variables;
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

bool rbi_acc_search_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                            struct rbi_acc_object *object)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (objects[middle].extent.start <= address)
            low = middle + 1;
        else
            count = middle;
    }
    if (!low || address - objects[low - 1].extent.start > objects[low - 1].extent.size)
        return false;
    *object = objects[low - 1];
    return true;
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
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
            sections[i].sh_link < header->e_shnum)
            add_table(symbols, file, &sections[i], &sections[sections[i].sh_link]);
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

bool rbi_acc_find_symbol(struct rbi_acc_symbols *symbols, uintptr_t address,
                         struct rbi_acc_object *object)
{
    if (!__atomic_load_n(&symbols->read, __ATOMIC_ACQUIRE)) {
        pthread_mutex_lock(&lock);
        if (!symbols->read)
            read_file(symbols);
        __atomic_store_n(&symbols->read, true, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&lock);
    }
    return rbi_acc_search_objects(symbols->variables.items, symbols->variables.count, address,
                                  object);
}
