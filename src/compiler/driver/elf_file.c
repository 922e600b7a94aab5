#include "compiler/driver/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int file, uint64_t offset, void *to, size_t size)
{
    return pread(file, to, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section_header(int file, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *to)
{
    return read_at(file, header->e_shoff + index * sizeof *to, to, sizeof *to);
}

struct text read_section(const char *path, const char *wanted)
{
    struct text contents = {0};
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    const size_t name_size = strlen(wanted) + 1;
    char *name = allocate(name_size);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return contents;
    bool is_elf = read_at(file, 0, &header, sizeof header) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64 &&
                  read_section_header(file, &header, header.e_shstrndx, &names);
    for (size_t at = 0; is_elf && at < header.e_shnum; at++) {
        if (!read_section_header(file, &header, at, &section) ||
            !read_at(file, names.sh_offset + section.sh_name, name, name_size) ||
            memcmp(name, wanted, name_size) != 0)
            continue;
        contents = (struct text){allocate(section.sh_size), section.sh_size, section.sh_size};
        if (!read_at(file, section.sh_offset, contents.data, contents.length))
            die("cannot read the section %s of %s", wanted, path);
    }
    close(file);
    return contents;
}

void read_symbols(const char *path, string_list *defined, string_list *undefined)
{
    const struct text table = read_section(path, ".symtab"), names = read_section(path, ".strtab");
    Elf64_Sym symbol;
    for (size_t at = 0; at + sizeof symbol <= table.length; at += sizeof symbol) {
        memcpy(&symbol, table.data + at, sizeof symbol);
        if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || symbol.st_name >= names.length)
            continue;
        const char *name = names.data + symbol.st_name;
        string_list *list = symbol.st_shndx == SHN_UNDEF ? undefined : defined;
        APPEND(*list, copy_text(name, strnlen(name, names.length - symbol.st_name)));
    }
}
