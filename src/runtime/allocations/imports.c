/* Rebinds imported functions in the offset tables of loaded objects.
 *
 * Symbol interposition needs this library to come first in the search order. It does not when a
 * plain program loads a wrapped library, or under a sanitizer or a preloaded allocator; and
 * Valgrind replaces every function that is called malloc. */
#include "base/loaded.h"
#include "runtime/allocations/heap.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT, DATA_SLOT = R_X86_64_64 };
#elif defined(__aarch64__)
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    ADDRESS_SLOT = R_AARCH64_GLOB_DAT,
    DATA_SLOT = R_AARCH64_ABS64
};
#else
#error "the OpenACC runtime knows the relocations of x86-64 and AArch64 only"
#endif

void __tsan_init(void) __attribute__((weak));

struct rebinding {
    const void *inside;
    rbi_import_chooser *choose;
};

static const Elf64_Phdr *segment_of(const struct dl_phdr_info *object, uint32_t type, uintptr_t at)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!at || at - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz))
            return segment;
    }
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    const Elf64_Phdr *segment = segment_of(object, PT_DYNAMIC, 0);
    if (!segment)
        return 0;
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(object->dlpi_addr + segment->p_vaddr);
         entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries only where the dynamic section is writable. */
static const void *dynamic_address(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    const uintptr_t value = dynamic_value(object, tag);
    return (const void *)(value && value < object->dlpi_addr ? object->dlpi_addr + value : value);
}

static void write_slot(const struct dl_phdr_info *object, void **slot, void *function)
{
    const uintptr_t page_size = (uintptr_t)getpagesize();
    const uintptr_t page = (uintptr_t)slot & -page_size;
    const Elf64_Phdr *load = segment_of(object, PT_LOAD, (uintptr_t)slot);
    const Elf64_Phdr *relro = segment_of(object, PT_GNU_RELRO, (uintptr_t)slot);
    /* The loader protects whole pages only. */
    const bool sealed =
        relro && page + page_size <= object->dlpi_addr + relro->p_vaddr + relro->p_memsz;
    if (*slot == function || !load || !(load->p_flags & PF_W))
        return;
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, function, __ATOMIC_RELAXED);
    if (sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static void rebind_table(const struct dl_phdr_info *object, const struct rebinding *rebinding,
                         Elf64_Sxword table_tag, Elf64_Sxword size_tag)
{
    const Elf64_Rela *table = dynamic_address(object, table_tag);
    const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    const size_t count = table ? dynamic_value(object, size_tag) / sizeof *table : 0;
    for (size_t i = 0; symbols && names && i < count; i++) {
        const uint64_t type = ELF64_R_TYPE(table[i].r_info);
        if ((type != CALL_SLOT && type != ADDRESS_SLOT && type != DATA_SLOT) || table[i].r_addend)
            continue;
        const char *name = names + symbols[ELF64_R_SYM(table[i].r_info)].st_name;
        void **slot = (void **)(object->dlpi_addr + table[i].r_offset);
        void *function = rebinding->choose(name, *slot);
        /* A variable that started as `free` may hold something else by now. */
        if (function && (type != DATA_SLOT || *slot == dlsym(RTLD_DEFAULT, name)))
            write_slot(object, slot, function);
    }
}

static bool is_left_alone(const char *path)
{
    static const char *const names[] = {
        "librootball.so", "librootball-acc.so", "libgomp.so",      "libasan.so",
        "libtsan.so",     "liblsan.so",         "libubsan.so",     "vgpreload_",
        "ld-linux",       "libjemalloc",        "libtcmalloc",     "libmimalloc",
        "libcuda.so",     "libnvidia-",         "libgomp-plugin-", "librootball-check"};
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    /* libc allocates while ThreadSanitizer sets up a thread, when no lock can be taken yet. */
    if (__tsan_init && strncmp(name, "libc.so", strlen("libc.so")) == 0)
        return true;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(name, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static bool rebind_object(const struct dl_phdr_info *object, void *context)
{
    const struct rebinding *rebinding = context;
    if (rebinding->inside ? !segment_of(object, PT_LOAD, (uintptr_t)rebinding->inside)
                          : is_left_alone(object->dlpi_name))
        return false;
    rebind_table(object, rebinding, DT_JMPREL, DT_PLTRELSZ);
    rebind_table(object, rebinding, DT_RELA, DT_RELASZ);
    return false;
}

void rbi_rebind_imports(const void *inside, rbi_import_chooser *choose)
{
    struct rebinding rebinding = {inside, choose};
    rbi_each_object(rebind_object, &rebinding);
}

static struct link_map *object_defining(void *address)
{
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    struct link_map *object = NULL;
    if (!address || !dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) ||
        (symbol && symbol->st_shndx == SHN_UNDEF))
        return NULL;
    dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP);
    return object;
}

void *rbi_first_definition(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    if (object_defining(found))
        return found;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        void *handle = *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (!handle)
            continue;
        found = dlsym(handle, name);
        dlclose(handle);
        if (object_defining(found) == object)
            return found;
    }
    return NULL;
}

bool rbi_is_own_address(const void *address)
{
    static const char here;
    Dl_info found, own;
    return dladdr(address, &found) && dladdr(&here, &own) && found.dli_fbase == own.dli_fbase;
}
