/* Compiles the device's text with clang, to unoptimised IR for the host's triple.
 *
 * The text is a whole unit that was written for another compiler, and clang makes no IR if it has
 * any error. So what clang refuses is cut out, and it tries again. A statement gives way to a call
 * that names the error, which the link reports if a kernel gets there. */
#include "compiler/codegen/record.h"
#include "compiler/driver/driver.h"
#include "compiler/syntax/enclosure.h"
#include "compiler/syntax/for_clang.h"

#include <stdlib.h>
#include <string.h>

/* A lost declaration makes errors of its uses. After a few rounds of that, whole bodies go. */
enum { STATEMENT_ROUNDS = 4, MOST_ROUNDS = 12 };

/* -O2 is for lifetime markers, TBAA and the bodies of C's inline functions; no pass runs. */
#define CLANG_FLAGS                                                                                \
    "-c -emit-llvm -O2 -Xclang -disable-llvm-passes -fPIC -fno-semantic-interposition "            \
    "-nostdlibinc -Ulinux -Uunix -D__MM_MALLOC_H -fno-discard-value-names -fno-math-errno "        \
    "-ffp-contract=fast -fno-stack-protector -fno-asynchronous-unwind-tables "                     \
    "-fno-color-diagnostics "                                                                      \
    "-fno-caret-diagnostics -ftemplate-backtrace-limit=0"

/* Valgrind 3.19 gives up on clang's DWARF 5. Tuned for gdb, it would describe each call, on which
 * LLVM's back end for the GPU crashes. */
#define DEBUG_FLAGS "-fdebug-default-version=4 -Xclang -debugger-tuning=sce"

/* The first two give the class of each virtual call. */
#define CXX_FLAGS                                                                                  \
    "-Xclang -flto-unit -Xclang -fwhole-program-vtables -Xclang -mno-constructor-aliases"

/* A kernel's entry has the first, and its body the second. */
#define KERNEL_WORDS "rootball_kernel rootball_argument"

struct device_text {
    const char *path;
    struct source *source;
    string_list command;
};

struct cut {
    struct span span;
    const char *replacement;
};

typedef LIST(struct cut) cut_list;

/* The header of clang's that has what this one of GCC's has. Most cannot be included alone. */
static const char *clang_header_for(const struct source_file *file)
{
    const char *name = basename(file->name);
    if (is_one_of(name, "mmintrin.h xmmintrin.h emmintrin.h pmmintrin.h tmmintrin.h smmintrin.h "
                        "wmmintrin.h popcntintrin.h"))
        return name;
    return is_one_of(name, "avxintrin.h ia32intrin.h") ? "x86intrin.h" : NULL;
}

/* clang's own vector intrinsics are mostly plain vector code, which a GPU can run. So its headers
 * take the place of those that the text was made with. */
static struct text with_clangs_intrinsics(const struct source *source, const char *text)
{
    struct text out = {0};
    size_t copied = 0;
    string_list included = {0};
    EACH (line, source->lines) {
        if (!is_intrinsics_header(line->file))
            continue;
        text_append(&out, text + copied, line->start - copied);
        copied = line->start + strcspn(text + line->start, "\n");
        const char *header = clang_header_for(line->file);
        if (header && !contains(&included, header)) {
            APPEND(included, header);
            text_add(&out, "#include <%s>", header);
        }
    }
    text_append(&out, text + copied, source->length - copied);
    return out;
}

/* The offset that a line of clang's diagnostics points at, or 0 if it is about another file. */
static size_t diagnostic_offset(const struct device_text *device, const size_t *line_starts,
                                size_t line_count, const char *diagnostic)
{
    if (!starts_with(diagnostic, device->path) || diagnostic[strlen(device->path)] != ':')
        return 0;
    char *after;
    size_t line = strtoul(diagnostic + strlen(device->path) + 1, &after, 10);
    size_t column = *after == ':' ? strtoul(after + 1, NULL, 10) : 0;
    return line && line <= line_count && column ? line_starts[line - 1] + column - 1 : 0;
}

struct fault {
    const char *message;
    LIST(size_t) offsets; /* the error's, then those of the instantiations that led to it */
};

typedef LIST(struct fault) fault_list;

static fault_list read_faults(const struct device_text *device, char *diagnostics)
{
    LIST(size_t) starts = {0};
    const char *text = device->source->text;
    for (const char *line = text; line; line = strchr(line, '\n'), line += line != NULL)
        APPEND(starts, (size_t)(line - text));

    fault_list faults = {0};
    for (const char *line; (line = strsep(&diagnostics, "\n"));) {
        const char *error = strstr(line, " error: ");
        if (error)
            APPEND(faults, (struct fault){.message = error + strlen(" error: ")});
        size_t offset = diagnostic_offset(device, starts.items, starts.count, line);
        if (faults.count && offset && (error || strstr(line, " note: in instantiation of ")))
            APPEND(faults.items[faults.count - 1].offsets, offset);
    }
    return faults;
}

/* A statement that asked for a faulty instance is a smaller loss than the template. Nothing is cut
 * for a fault that is a kernel's own. */
static void choose_cut(const struct source *source, const struct fault *fault, bool takes_bodies,
                       cut_list *cuts)
{
    struct enclosure chosen = {0};
    EACH (offset, fault->offsets) {
        struct enclosure found =
            find_enclosure(source, token_at(source, *offset), KERNEL_WORDS, takes_bodies);
        if (offset == fault->offsets.items || found.kind != ENCLOSURE_DECLARATION)
            chosen = found;
        if (found.kind != ENCLOSURE_DECLARATION)
            break;
    }
    /* A lost declaration leaves its reason too, for whoever reads the text after -save-temps. */
    const char *reason = quoted(fault->message);
    if (chosen.kind == ENCLOSURE_STATEMENTS)
        APPEND(*cuts, (struct cut){chosen.span, format(UNREADABLE_MARKER "(%s);", reason)});
    else if (chosen.kind == ENCLOSURE_DECLARATION)
        APPEND(*cuts, (struct cut){chosen.span, format("_Static_assert(1, %s);", reason)});
}

static int by_start(const void *left, const void *right)
{
    const struct cut *a = left, *b = right;
    if (a->span.first != b->span.first)
        return a->span.first < b->span.first ? -1 : 1;
    return (a->span.end < b->span.end) - (a->span.end > b->span.end);
}

static struct text apply_cuts(const struct source *source, cut_list *cuts)
{
    char *text = copy_text(source->text, source->length);
    struct text out = {0};
    size_t copied = 0, end = 0;
    qsort(cuts->items, cuts->count, sizeof *cuts->items, by_start);
    EACH (cut, *cuts) {
        if (cut->span.first < end)
            continue;
        end = cut->span.end;
        size_t start = token(source, cut->span.first)->start;
        blank_tokens(source, text, cut->span);
        text_append(&out, text + copied, start - copied);
        text_add(&out, "%s", cut->replacement);
        copied = start;
    }
    text_append(&out, text + copied, source->length - copied);
    return out;
}

static bool cut_faults(struct device_text *device, char *diagnostics, bool takes_bodies)
{
    struct text text = must_read(device->path);
    device->source = read_source(text.data, text.length, device->path);
    fault_list faults = read_faults(device, diagnostics);
    cut_list cuts = {0};
    EACH (fault, faults)
        choose_cut(device->source, fault, takes_bodies, &cuts);
    if (!cuts.count)
        return false;
    text = apply_cuts(device->source, &cuts);
    must_write(device->path, &text);
    return true;
}

/* Landing pads cost time, but without them clang makes no code for a kernel that only a handler
 * leads to. */
static bool catches_exceptions(const struct source *source)
{
    for (size_t at = 1; at < source->tokens.count; at++)
        if (token_is(source, at, "catch") &&
            !line_at(source, token(source, at)->start)->file->is_system)
            return true;
    return false;
}

/* A kernel may call code that was written for OpenMP's threads, whose atomics must then hold. Its
 * other directives are the host's. Returns whether any is left. */
static bool keep_openmp_atomics(const struct source *source, char *text)
{
    bool has_atomic = false;
    for (size_t at = 1; at < source->tokens.count; at++) {
        if (token(source, at)->kind != TOKEN_PRAGMA || !token_is(source, at + 1, "omp"))
            continue;
        struct span line = {at, at};
        while (token(source, line.end)->kind != TOKEN_PRAGMA_END)
            line.end++;
        if (token_is(source, at + 2, "atomic"))
            has_atomic = true;
        else
            blank_tokens(source, text, line);
    }
    return has_atomic;
}

/* Before C++20, libstdc++ leaves most of std::string to its binary, which a GPU does not have. */
static void instantiate_strings(const struct source *source, char *text)
{
    for (size_t at = 1; at < source->tokens.count; at++) {
        const struct span declaration = {at, at + 8};
        if (token_is(source, at, "extern") && token_is(source, at + 3, "basic_string") &&
            equal(span_text(source, declaration), "extern template class basic_string<char>;"))
            blank_tokens(source, text, declaration);
    }
}

static void prepare(struct device_text *device, bool is_cxx, const string_list *flags,
                    const char *bitcode_path)
{
    struct text text = must_read(device->path);
    const struct source *source = read_source(text.data, text.length, device->path);
    text = (struct text){0};
    text_add(&text, "%s void " UNREADABLE_MARKER "(const char *);\n", is_cxx ? "extern \"C\"" : "");
    char *mended = text_for_clang(source);
    instantiate_strings(source, mended);
    const bool needs_openmp = keep_openmp_atomics(source, mended);
    struct text rest = with_clangs_intrinsics(source, mended);
    text_append(&text, rest.data, rest.length);
    must_write(device->path, &text);

    string_list *command = &device->command, mends = flags_for_clang(source, is_cxx);
    APPEND(*command, CLANG_PATH);
    add_words(command, CLANG_FLAGS " " DEBUG_FLAGS);
    add_words(command, is_cxx ? CXX_FLAGS : "-fblocks");
    if (is_cxx && !catches_exceptions(source))
        APPEND(*command, "-fignore-exceptions");
    if (needs_openmp)
        APPEND(*command, "-fopenmp");
    add_all(command, flags);
    add_all(command, &mends);
    /* The name of a temporary file would make each build differ. */
    APPEND(*command, format("-ffile-prefix-map=%s=%s", device->path, source->main_file->name));
    APPEND(*command, device->path);
    APPEND(*command, "-o");
    APPEND(*command, bitcode_path);
}

bool compile_device_text(const char *text_path, bool is_cxx, const string_list *flags,
                         const char *bitcode_path, struct text *messages)
{
    struct device_text device = {.path = text_path};
    prepare(&device, is_cxx, flags, bitcode_path);
    const char *diagnostics = temporary_file(".txt");
    string_list attempt = {0};
    add_all(&attempt, &device.command);
    add_words(&attempt, "-Xclang -fno-diagnostics-use-presumed-location");
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (run_command(&attempt, NULL, diagnostics) == 0)
            return true;
        if (!cut_faults(&device, must_read(diagnostics).data, round >= STATEMENT_ROUNDS))
            break;
    }
    /* Once more, for the user's files and lines. */
    if (run_command(&device.command, NULL, diagnostics) == 0)
        return true;
    text_add(messages,
             "%srootball-cc: error: clang, which compiles the kernels, refuses this code\n"
             "  fix: write kernels in standard C or C++, without GCC's extensions\n",
             must_read(diagnostics).data);
    return false;
}
