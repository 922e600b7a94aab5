/* Macros in shape declarations. GCC expands macros only in pragmas that it knows, so those of
 * `#pragma acc shape(p[0:N])` take another pass: over a file with nothing but the unit's #define
 * and #undef lines, and the declarations among them as ordinary text. */
#include "compiler/driver/driver.h"
#include "compiler/syntax/source.h"

#include <string.h>

#define LINE_TAG "rootball_declaration_"

/* The length of "#pragma acc" or "#pragma rootball" if this line declares a shape, else 0. */
static size_t declaration_prefix(const char *line)
{
    if (starts_with(line, "#pragma rootball"))
        return strlen("#pragma rootball");
    return starts_with(line, "#pragma acc shape") ? strlen("#pragma acc") : 0;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

/* A member or a variable is named in the code as well; a macro is gone from there. */
static bool may_use_macros(const struct text *text)
{
    if (!strstr(text->data, "#pragma rootball") && !strstr(text->data, "#pragma acc shape"))
        return false;
    const struct source *source = read_source(text->data, text->length, "");
    struct map in_code = {0};
    string_list wanted = {0};
    bool in_declaration = false;
    for (size_t at = 1; at < source->tokens.count; at++) {
        const struct token *next = token(source, at);
        if (next->kind == TOKEN_PRAGMA || next->kind == TOKEN_PRAGMA_END)
            in_declaration = declaration_prefix(source->text + next->start) != 0;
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
        die("cannot expand the macros in a shape declaration");
    return output;
}

static const char *write_macro_file(const string_list *preprocess)
{
    string_list command = {0};
    add_all(&command, preprocess);
    add_words(&command, "-dD");
    struct text listing = run_preprocessor(&command), macros = {0};
    for (const char *line = listing.data; *line; line = next_line(line)) {
        size_t prefix = declaration_prefix(line);
        if (prefix)
            text_add(&macros, LINE_TAG);
        if (prefix || starts_with(line, "#define ") || starts_with(line, "#undef "))
            text_append(&macros, line + prefix, (size_t)(next_line(line) - line) - prefix);
    }
    const char *path = temporary_file(".c");
    if (!write_file(path, text_string(&macros), macros.length))
        die("cannot write %s", path);
    return path;
}

struct text expand_declarations(struct text preprocessed, const string_list *preprocess)
{
    if (!may_use_macros(&preprocessed))
        return preprocessed;
    string_list command = {0};
    APPEND(command, preprocess->items[0]);
    add_words(&command, "-E -P -undef -nostdinc -w");
    APPEND(command, write_macro_file(preprocess));
    const char *expanded = run_preprocessor(&command).data;

    struct text result = {0};
    for (const char *line = preprocessed.data; *line; line = next_line(line)) {
        size_t prefix = declaration_prefix(line);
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
