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

static void add_edit(struct edits *edits, size_t start, size_t end, enum side side,
                     const char *text)
{
    APPEND(edits->list, (struct edit){start, end, edits->list.count, side, text});
}

void insert_before(struct edits *edits, size_t index, const char *text)
{
    size_t offset = token(edits->source, index)->start;
    add_edit(edits, offset, offset, BEFORE_TOKEN, text);
}

void insert_after(struct edits *edits, size_t index, const char *text)
{
    size_t offset = token(edits->source, index)->end;
    add_edit(edits, offset, offset, AFTER_TOKEN, text);
}

void replace_span(struct edits *edits, struct span span, const char *text)
{
    add_edit(edits, token(edits->source, span.first)->start,
             token(edits->source, span.end - 1)->end, IN_PLACE, text);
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
    size_t offset = token(edits->source, index)->start;
    EACH (edit, edits->list)
        if (edit->start <= offset && offset < edit->end)
            return true;
    return false;
}

const char *edited_text(const struct edits *edits, struct span span)
{
    const struct source *source = edits->source;
    struct text out = {0};
    for (size_t at = span.first, copied = 0; at < span.end; at++) {
        const struct token *each = token(source, at);
        if (each->start < copied)
            continue;
        text_add(&out, "%s",
                 at > span.first && token(source, at - 1)->end < each->start ? " " : "");
        const struct edit *replacement = NULL;
        EACH (edit, edits->list) {
            if (edit->start == each->start && edit->side == BEFORE_TOKEN)
                text_add(&out, "%s", edit->text);
            if (edit->start == each->start && edit->side == IN_PLACE &&
                (!replacement || edit->end >= replacement->end))
                replacement = edit;
        }
        text_add(&out, "%s", replacement ? replacement->text : token_text(source, at));
        copied = replacement ? replacement->end : each->end;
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
        /* What GCC says about a directive is for the user to see. */
        mark_line(out, line, starts_with(text, "#pragma acc") ? line->flags : " 3");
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
