/* Sorts the edits and splices them in. */
#include "compiler/syntax/edits.h"

#include <stdlib.h>
#include <string.h>

/* Of edits at one offset: what ends the token before comes first. */
enum side { AFTER_TOKEN, BEFORE_TOKEN, IN_PLACE };

struct edit {
    size_t start, end, order;
    enum side side;
    const char *text;
};

/* What edited_text() and is_replaced() ask of a token, so that they need not search. */
struct token_edits {
    const char *before, *after, *replacement;
    size_t replaced_until;
    bool is_replaced;
};

static struct token_edits *add_edit(struct edits *edits, struct span span, enum side side,
                                    const char *text)
{
    size_t start = token(edits->source, span.first)->start;
    size_t end = token(edits->source, span.end - 1)->end;
    APPEND(edits->list,
           (struct edit){side == AFTER_TOKEN ? end : start, side == BEFORE_TOKEN ? start : end,
                         edits->list.count, side, text});
    if (!edits->by_token)
        edits->by_token = allocate(edits->source->tokens.count * sizeof *edits->by_token);
    return &edits->by_token[span.first];
}

static const char *joined(const char *earlier, const char *text)
{
    return earlier ? format("%s%s", earlier, text) : text;
}

void insert_before(struct edits *edits, size_t index, const char *text)
{
    struct token_edits *at = add_edit(edits, (struct span){index, index + 1}, BEFORE_TOKEN, text);
    at->before = joined(at->before, text);
}

void insert_after(struct edits *edits, size_t index, const char *text)
{
    struct token_edits *at = add_edit(edits, (struct span){index, index + 1}, AFTER_TOKEN, text);
    at->after = joined(at->after, text);
}

void replace_span(struct edits *edits, struct span span, const char *text)
{
    struct token_edits *first = add_edit(edits, span, IN_PLACE, text);
    if (span.end >= first->replaced_until) {
        first->replacement = text;
        first->replaced_until = span.end;
    }
    for (size_t at = span.first; at < span.end; at++)
        edits->by_token[at].is_replaced = true;
}

static int by_place(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->side != b->side)
        return a->side < b->side ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    int earlier = (a->order > b->order) - (a->order < b->order);
    return a->side == IN_PLACE ? -earlier : earlier;
}

bool is_replaced(const struct edits *edits, size_t index)
{
    return edits->by_token && edits->by_token[index].is_replaced;
}

const char *edited_text(const struct edits *edits, struct span span)
{
    const struct source *source = edits->source;
    if (!edits->by_token)
        return span_text(source, span);
    struct text out = {0};
    for (size_t at = span.first; at < span.end;) {
        const struct token_edits *each = &edits->by_token[at];
        bool is_spaced = at > span.first && token(source, at - 1)->end < token(source, at)->start;
        text_add(&out, "%s%s%s", is_spaced ? " " : "", each->before ? each->before : "",
                 each->replacement ? each->replacement : token_text(source, at));
        at = each->replacement ? each->replaced_until : at + 1;
        const char *after = edits->by_token[at - 1].after;
        text_add(&out, "%s", after && at < span.end ? after : "");
    }
    return text_string(&out);
}

static void mark_line(struct text *out, const struct source_line *line, const char *flags)
{
    bool at_start = !out->length || out->data[out->length - 1] == '\n';
    text_add(out, "%s# %u %s%s\n", at_start ? "" : "\n", line->number, line->file->literal, flags);
}

static void add_generated(struct text *out, const struct source_line *line, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n") + 1;
        mark_line(out, line, " 3");
        text_append(out, text, length);
        text += length;
    }
}

static void splice(const struct source *source, const struct edit *edit, struct text *out)
{
    const struct source_line *line = line_at(source, edit->start);
    const struct source_line *resumed = line_at(source, edit->end);
    bool is_generated = ends_with(edit->text, "\n");
    if (is_generated)
        add_generated(out, line, edit->text);
    else
        text_append(out, edit->text, strlen(edit->text));
    if (!is_generated && resumed == line)
        return;
    mark_line(out, resumed, resumed->flags);
    if (source->text[edit->end] != '\n')
        text_add(out, "%*s", (int)(edit->end - resumed->start), "");
}

/* GCC takes the unit's name and directory from the first two markers, so the prologue follows. */
static size_t after_opening_markers(const struct source *source)
{
    size_t offset = 0;
    for (int marker = 0; marker < 2 && starts_with(source->text + offset, "# "); marker++) {
        size_t length = strcspn(source->text + offset, "\n");
        if (marker == 0 || ends_with(copy_text(source->text + offset, length), "//\""))
            offset += length + 1;
    }
    return offset < source->length ? offset : 0;
}

struct text apply_edits(struct edits *edits)
{
    const struct source *source = edits->source;
    const char *main_marker = format("# 1 %s\n", source->main_file->literal);
    struct text out = {0};
    size_t copied = after_opening_markers(source);
    text_add(&out, "%s", copied ? copy_text(source->text, copied) : main_marker);
    if (edits->prologue.length)
        text_add(&out, "# 1 \"<rootball>\" 3\n%s\n%s", edits->prologue.data, main_marker);
    if (edits->list.count)
        qsort(edits->list.items, edits->list.count, sizeof(struct edit), by_place);
    EACH (edit, edits->list) {
        if (edit->start < copied)
            continue;
        text_append(&out, source->text + copied, edit->start - copied);
        splice(source, edit, &out);
        copied = edit->end;
    }
    text_append(&out, source->text + copied, source->length - copied);
    if (edits->epilogue.length)
        text_add(&out, "\n# 1 \"<rootball>\" 3\n%s", edits->epilogue.data);
    return out;
}
