/* Preprocessing drops the comments that -Wimplicit-fallthrough listens to, which would turn a clean
 * -Wextra -Werror build into a failing one. They are looked up in the source and put back. */
#include "compiler/lower/passes.h"

#include <string.h>

/* Such a comment stands on the label's line, or close above it. */
enum { LINES_ABOVE = 3 };

static const string_list *lines_of(struct map *files, const char *path)
{
    string_list *lines = map_get(files, path);
    if (lines)
        return lines;
    lines = allocate(sizeof *lines);
    map_put(files, path, lines);
    struct text contents = {0};
    if (starts_with(path, "/dev/") || equal(path, "-") || !read_file(path, &contents))
        return lines;
    for (char *rest = contents.data, *line; (line = strsep(&rest, "\n"));)
        APPEND(*lines, line);
    return lines;
}

static bool says_fall_through(const char *line)
{
    const char *comment = strchr(line, '/');
    const char *fall = comment ? strcasestr(comment, "fall") : NULL;
    return fall && strcasestr(fall, "thr");
}

void restore_fallthrough_comments(struct program *program)
{
    const struct source *source = program->source;
    struct map files = {0};
    for (size_t at = 1; at < source->tokens.count; at++) {
        if (!token_in(source, at, "case default") || !token_in(source, at - 1, "; } :"))
            continue;
        const struct source_line *line = line_at(source, token(source, at)->start);
        if (line->file->is_system)
            continue;
        const string_list *lines = lines_of(&files, line->file->name);
        unsigned earliest = line_at(source, token(source, at - 1)->start)->number;
        if (earliest + LINES_ABOVE < line->number)
            earliest = line->number - LINES_ABOVE;
        for (unsigned number = earliest; number <= line->number; number++)
            if (number >= 1 && number <= lines->count &&
                says_fall_through(lines->items[number - 1]))
                insert_before(&program->edits, at, "/* FALLTHRU */ ");
    }
}
