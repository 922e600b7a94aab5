/* Carets under the user's own text. Preprocessing joins lines and squeezes spaces, so a token is
 * found again in the original by counting how often its spelling came before it on the line. If a
 * macro made the token, the expanded line is shown. */
#include "compiler/syntax/source.h"

#include <string.h>
#include <sys/stat.h>

struct excerpt {
    const char *line; /* up to a newline */
    unsigned number;
    size_t column; /* in bytes, from 0 */
};

static const char *original_line(const struct source_line *line)
{
    struct stat status;
    struct text contents = {0};
    if (stat(line->file->name, &status) != 0 || !S_ISREG(status.st_mode) ||
        !read_file(line->file->name, &contents))
        return NULL;
    const char *at = contents.data + (starts_with(contents.data, "\xEF\xBB\xBF") ? 3 : 0);
    for (unsigned number = 1; at && number < line->number; number++) {
        at = strchr(at, '\n');
        at = at ? at + 1 : NULL;
    }
    return at;
}

static bool is_continued(const char *line, const char *newline)
{
    while (newline > line && strchr(" \t\r", newline[-1]))
        newline--;
    return newline > line && newline[-1] == '\\';
}

static void find_in_original(const struct source_line *line, const char *spelling, size_t earlier,
                             struct excerpt *excerpt)
{
    const char *start = original_line(line);
    unsigned number = line->number;
    for (const char *at = start; at && *at; at++) {
        if (starts_with(at, spelling) && earlier-- == 0) {
            *excerpt = (struct excerpt){start, number, (size_t)(at - start)};
            return;
        }
        if (*at != '\n')
            continue;
        if (!is_continued(start, at))
            return;
        start = at + 1;
        number++;
    }
}

static struct excerpt find_excerpt(const struct source *source, size_t offset)
{
    const struct source_line *line = line_at(source, offset);
    struct excerpt excerpt = {source->text + line->start, line->number, offset - line->start};
    size_t index = token_at(source, offset);
    if (token(source, index)->start != offset || token(source, index)->kind == TOKEN_END)
        return excerpt;
    const char *spelling = token_text(source, index);
    size_t earlier = 0;
    for (size_t at = line->start; at < offset; at++)
        earlier += starts_with(source->text + at, spelling);
    find_in_original(line, spelling, earlier, &excerpt);
    return excerpt;
}

/* As GCC counts: a tab moves to the next multiple of 8, and a UTF-8 sequence is one column. */
static size_t append_columns(struct text *shown, const char *line, size_t length)
{
    size_t columns = 0;
    bool in_sequence = false;
    for (const char *at = line; at < line + length; at++) {
        size_t spaces = *at == '\t' ? 8 - columns % 8 : 0;
        bool continues = in_sequence && (*at & 0xC0) == 0x80;
        text_append(shown, spaces ? "        " : at, spaces ? spaces : 1);
        columns += spaces ? spaces : !continues;
        in_sequence = continues || (*at & 0xC0) == 0xC0;
    }
    return columns;
}

void report(struct source *source, enum severity severity, size_t offset, const char *message)
{
    static const char *const labels[] = {"note", "warning", "error"};
    /* Each instance of a template, and each of the two texts, may lead to a fault again. */
    if (severity == SEVERITY_ERROR &&
        !set_add(&source->reported, format("%zu %s", offset, message)))
        return;
    struct excerpt excerpt = find_excerpt(source, offset);
    struct text shown = {0}, before = {0};
    append_columns(&shown, excerpt.line, strcspn(excerpt.line, "\r\n"));
    size_t column = append_columns(&before, excerpt.line, excerpt.column);
    size_t headline = strcspn(message, "\n");
    text_add(&source->messages, "%s:%u:%zu: %s: %.*s\n%5u | %s\n      | %*s^%s\n",
             line_at(source, offset)->file->name, excerpt.number, column + 1, labels[severity],
             (int)headline, message, excerpt.number, text_string(&shown), (int)column, "",
             message + headline);
    source->errors += severity == SEVERITY_ERROR;
}

bool error_at(struct source *source, size_t index, const char *message)
{
    /* The end of a line has no spelling to point at. */
    if (token(source, index)->kind == TOKEN_PRAGMA_END)
        index--;
    report(source, SEVERITY_ERROR, token(source, index)->start, message);
    return false;
}
