/* The text of the program's lines, read from the files that its debug information names. */
#include "check/lines.h"

#include <stdio.h>
#include <stdlib.h>

char *rbi_read_line(const struct rbi_line *line)
{
    char *path, *text = NULL;
    size_t capacity = 0;
    bool is_whole = *line->file == '/';
    if (asprintf(&path, "%s/%s", is_whole ? "" : rbi_folder_of(line), line->file + is_whole) < 0)
        return NULL;
    FILE *file = fopen(path, "re");
    for (int number = 0; file && number < line->number && getline(&text, &capacity, file) > 0;)
        number++;
    if (file)
        (void)fclose(file);
    free(path);
    return text;
}

char *rbi_source_of(const void *return_address)
{
    struct rbi_place place;
    struct rbi_line line = rbi_find_line(return_address, &place);
    return line.file ? rbi_read_line(&line) : NULL;
}

char *rbi_source_at(const struct rbi_origin *origin, const void *near)
{
    struct rbi_place place;
    struct rbi_line line = rbi_find_line(near, &place);
    line.file = line.unit ? origin->file : NULL;
    line.number = origin->line;
    return line.file ? rbi_read_line(&line) : NULL;
}
