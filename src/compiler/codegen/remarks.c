/* Remarks in the form of the wrapper's other diagnostics, with the user's line and a caret. */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/record.h"
#include "compiler/syntax/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Either the link or the file's own compilation may have asked for silence, or for errors. */
static enum warnings warnings_for(const struct device_program *program, const char *file)
{
    const struct record_header *unit = file ? map_get(&program->flags_by_file, file) : NULL;
    uint64_t flags = unit ? unit->flags : 0;
    if (program->warnings == WARNINGS_SILENT || flags & RECORD_SILENT)
        return WARNINGS_SILENT;
    return flags & RECORD_WARNINGS_FATAL ? WARNINGS_FATAL : program->warnings;
}

/* Null if the file cannot be read from here. */
static struct source *source_named(const char *file)
{
    static struct map sources;
    struct source *source = map_get(&sources, file);
    struct text text = {0};
    struct stat status;
    if (!source && stat(file, &status) == 0 && S_ISREG(status.st_mode) && read_file(file, &text))
        map_put(&sources, file, source = read_source(text.data, text.length, file));
    return source;
}

static const struct source_line *find_line(const struct source *source, unsigned number)
{
    EACH (line, source->lines)
        if (line->number == number)
            return line;
    return NULL;
}

static void print_remark(const struct remark *remark, enum severity severity)
{
    static const char *const labels[] = {"note", "warning", "error"};
    struct source *source = remark->file ? source_named(remark->file) : NULL;
    const struct source_line *line = source ? find_line(source, remark->line) : NULL;
    if (!line) {
        fprintf(stderr, "%s: %s: %s\n",
                remark->file ? format("%s:%u", remark->file, remark->line) : "rootball-cc",
                labels[severity], remark->text);
        return;
    }
    /* The column is one of the rewritten text, so it counts only if a token starts there. */
    size_t offset = line->start + (remark->column ? remark->column - 1 : 0);
    if (offset >= line->start + strcspn(source->text + line->start, "\n") ||
        token(source, token_at(source, offset))->start != offset)
        offset = token(source, token_at(source, line->start))->start;
    source->messages = (struct text){0};
    report(source, severity, offset, remark->text);
    fputs(text_string(&source->messages), stderr);
}

/* A warning ends its first line with the option that governs it. */
static struct remark with_option(struct remark remark, bool is_error)
{
    int headline = (int)strcspn(remark.text, "\n");
    if (remark.kind == REMARK_WARNING)
        remark.text = format("%.*s [-W%s" WARNING_NAME "]%s", headline, remark.text,
                             is_error ? "error=" : "", remark.text + headline);
    return remark;
}

static int by_place(const void *left, const void *right)
{
    const struct remark *a = *(const struct remark *const *)left;
    const struct remark *b = *(const struct remark *const *)right;
    int order = strcmp(a->file ? a->file : "", b->file ? b->file : "");
    if (order == 0)
        order = (a->line > b->line) - (a->line < b->line);
    return order ? order : (a > b) - (a < b);
}

bool print_remarks(const struct device_program *program, const remark_list *remarks,
                   bool only_errors)
{
    LIST(const struct remark *) sorted = {0};
    EACH (remark, *remarks)
        if (remark->kind == REMARK_ERROR ||
            (!only_errors && (remark->kind == REMARK_INFO
                                  ? program->options->info
                                  : warnings_for(program, remark->file) != WARNINGS_SILENT)))
            APPEND(sorted, remark);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, by_place);

    bool is_fine = true;
    struct map printed = {0};
    EACH (each, sorted) {
        const struct remark *remark = *each;
        /* The instances of a template, and the variants of a kernel, repeat one another. */
        const char *key =
            format("%s:%u:%s", remark->file ? remark->file : "", remark->line, remark->text);
        if (map_get(&printed, key))
            continue;
        map_put(&printed, key, &printed);
        bool is_error =
            remark->kind == REMARK_ERROR || (remark->kind == REMARK_WARNING &&
                                             warnings_for(program, remark->file) == WARNINGS_FATAL);
        struct remark shown = with_option(*remark, is_error);
        print_remark(&shown, is_error                      ? SEVERITY_ERROR
                             : remark->kind == REMARK_INFO ? SEVERITY_NOTE
                                                           : SEVERITY_WARNING);
        is_fine = is_fine && !is_error;
    }
    return is_fine;
}
