/* --info at the link: the verdict on each pointer member, from the notes of all units. It settles
 * who uses what as the runtime does when the units register (runtime/units.c). */
#include "compiler/driver/driver.h"
#include "compiler/member_notes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct note {
    enum member_note kind;
    char *key, *text, *cause;
};

typedef LIST(struct note) note_list;

static note_list read_notes(const struct text *section)
{
    note_list notes = {0};
    char *rest = copy_text(section->data, section->length);
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct note note = {.kind = (enum member_note)strsep(&line, "\t")[0]};
        note.key = strsep(&line, "\t");
        note.text = strsep(&line, "\t");
        note.cause = line;
        if (line)
            APPEND(notes, note);
    }
    return notes;
}

/* From each key that is used to a reason. */
static struct map find_reasons(const note_list *notes)
{
    struct map reasons = {0};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        EACH (note, *notes) {
            if (map_get(&reasons, note->key) ||
                !(note->kind == NOTE_USED ||
                  (note->kind == NOTE_USED_IF && map_get(&reasons, note->cause))))
                continue;
            map_put(&reasons, note->key, note->text);
            has_grown = true;
        }
    }
    return reasons;
}

static const char *struct_of(const char *key)
{
    return copy_text(key, strcspn(key, "."));
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void tell_of_members(const struct text *section)
{
    const note_list notes = read_notes(section);
    struct map reasons = find_reasons(&notes), of_interest = {0};
    EACH (note, notes)
        if (note->kind == NOTE_SETTLED || map_get(&reasons, note->key))
            set_add(&of_interest, struct_of(note->key));

    string_list lines = {0};
    EACH (note, notes) {
        const char *reason = map_get(&reasons, note->key);
        if (note->kind == NOTE_SETTLED)
            add_once(&lines, format("%s: %s", note->key, note->text));
        else if (note->kind == NOTE_INFERRED && reason)
            add_once(&lines, format("%s: %s: %s", note->key, note->text, reason));
        else if (note->kind == NOTE_INFERRED && map_get(&of_interest, struct_of(note->key)))
            add_once(&lines, format("%s: left behind: no device code uses it", note->key));
    }
    if (!lines.count) {
        fputs("rootball-cc: note: no member is followed: no device code uses one\n", stderr);
        return;
    }
    qsort(lines.items, lines.count, sizeof *lines.items, by_text);
    fputs("rootball-cc: note: the pointer members of the whole program\n", stderr);
    EACH (line, lines)
        fprintf(stderr, "  %s%s\n", **line == '.' ? "(unnamed)" : "", *line);
    fputs("  those of any other struct are left behind: no device code uses it\n", stderr);
}
