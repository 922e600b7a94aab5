/* Macros in directives. A compiler expands macros only in pragmas that it knows: GCC in most of
 * OpenACC's, and clang in none. So those of `#pragma acc shape(p[0:N])` take another pass: over a
 * file with nothing but the unit's #define and #undef lines, and the directives among them as
 * ordinary text. */
#include "compiler/driver/driver.h"
#include "compiler/syntax/source.h"

#include <string.h>

#define LINE_TAG "rootball_declaration_"

/* The length of "#pragma acc" or "#pragma rootball" if the compiler left this line as it was, else
 * 0. */
static size_t unexpanded_prefix(const char *line, bool knows_openacc)
{
    static const char openacc[] = "#pragma acc ";
    if (starts_with(line, "#pragma rootball"))
        return strlen("#pragma rootball");
    if (!starts_with(line, openacc))
        return 0;
    const char *name = line + strlen(openacc);
    bool is_unknown = is_one_of(copy_text(name, strcspn(name, " (\n")), "shape init shutdown set");
    return is_unknown || !knows_openacc ? strlen("#pragma acc") : 0;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

/* A member or a variable is named in the code as well; a macro is gone from there. */
static bool may_use_macros(const struct text *text, bool knows_openacc)
{
    const char *pragma = strstr(text->data, "#pragma ");
    while (pragma && !unexpanded_prefix(pragma, knows_openacc))
        pragma = strstr(pragma + 1, "#pragma ");
    if (!pragma || !knows_openacc)
        return pragma != NULL;
    const struct source *source = read_source(text->data, text->length, "");
    struct map in_code = {0};
    string_list wanted = {0};
    bool in_declaration = false;
    for (size_t at = 1; at < source->tokens.count; at++) {
        const struct token *next = token(source, at);
        if (next->kind == TOKEN_PRAGMA || next->kind == TOKEN_PRAGMA_END)
            in_declaration = unexpanded_prefix(source->text + next->start, true) != 0;
        if (next->kind != TOKEN_WORD || line_at(source, next->start)->file->is_system)
            continue;
        if (!in_declaration)
            map_put(&in_code, token_text(source, at), &in_code);
        else if (!token_in(source, at,
                           "acc rootball shape exclude deviceptr alias input init_needed"))
            APPEND(wanted, token_text(source, at));
    }
    EACH (word, wanted)
        if (!map_get(&in_code, *word))
            return true;
    return false;
}

static struct text run_preprocessor(const string_list *command)
{
    struct text output = {0};
    const char *path = temporary_file(".i");
    if (run_command(command, path, "/dev/null") != 0 || !read_file(path, &output))
        die("cannot expand the macros in a directive");
    return output;
}

static const char *write_macro_file(const string_list *preprocess, bool knows_openacc)
{
    string_list command = {0};
    add_all(&command, preprocess);
    add_words(&command, "-dD");
    struct text listing = run_preprocessor(&command), macros = {0};
    for (const char *line = listing.data; *line; line = next_line(line)) {
        size_t prefix = unexpanded_prefix(line, knows_openacc);
        if (prefix)
            text_add(&macros, LINE_TAG);
        if (prefix || starts_with(line, "#define ") || starts_with(line, "#undef "))
            text_append(&macros, line + prefix, (size_t)(next_line(line) - line) - prefix);
    }
    const char *path = temporary_file(".c");
    must_write(path, &macros);
    return path;
}

struct text expand_directives(struct text preprocessed, const string_list *preprocess)
{
    bool knows_openacc = contains(preprocess, "-fopenacc");
    if (!may_use_macros(&preprocessed, knows_openacc))
        return preprocessed;
    string_list command = {0};
    APPEND(command, preprocess->items[0]);
    add_words(&command, contains(preprocess, "-cc1") ? "-cc1" : "-nostdinc");
    add_words(&command, "-E -P -undef -w");
    APPEND(command, write_macro_file(preprocess, knows_openacc));
    const char *expanded = run_preprocessor(&command).data;

    struct text result = {0};
    for (const char *line = preprocessed.data; *line; line = next_line(line)) {
        size_t prefix = unexpanded_prefix(line, knows_openacc);
        const char *tag = prefix ? strstr(expanded, LINE_TAG) : NULL;
        if (tag) {
            expanded = tag + strlen(LINE_TAG);
            text_append(&result, line, prefix);
            text_append(&result, expanded, (size_t)(next_line(expanded) - expanded));
        } else {
            text_append(&result, line, (size_t)(next_line(line) - line));
        }
    }
    return result;
}
