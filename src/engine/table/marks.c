/* A window's bitmap of marks. marks.h has the idea. */
#include "engine/table/marks.h"

bool rbi_marks_open(struct rbi_window *window)
{
    return window->marks || (window->marks = rbi_alloc_zeroed(sizeof *window->marks));
}

void rbi_marks_set(struct rbi_marks *marks, size_t start, size_t end)
{
    for (size_t word = start / RBI_LINE; word * RBI_LINE < end; word++)
        rbi_marks_add(marks, word, rbi_mark_mask(word, start, end));
}

void rbi_marks_clear(struct rbi_marks **bitmap, size_t start, size_t end)
{
    struct rbi_marks *marks = *bitmap;
    if (!marks)
        return;
    for (size_t word = start / RBI_LINE; word * RBI_LINE < end; word++) {
        const uint64_t before = marks->words[word];
        marks->words[word] = before & ~rbi_mark_mask(word, start, end);
        marks->words_in_use -= before && !marks->words[word];
    }
    if (!marks->words_in_use) {
        rbi_free(marks, sizeof *marks);
        *bitmap = NULL;
    }
}

bool rbi_table_has_marks(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    for (uintptr_t base = rbi_window_base(start); base < end; base += RBI_WINDOW) {
        const struct rbi_window *window = rbi_table_window(table, base);
        const size_t stop = RBI_MIN(end - base, RBI_WINDOW);
        if (window && rbi_marks_next(window->marks, RBI_MAX(start, base) - base, stop, true) < stop)
            return true;
    }
    return false;
}

void rbi_granules_leave(struct rbi_tracking *tracking, struct rbi_placement *placement)
{
    placement->has_marks = false;
    for (uint64_t number = placement->low >> RBI_GRANULE_BITS;
         number <= (placement->high - 1) >> RBI_GRANULE_BITS; number++) {
        struct rbi_granule *granule = rbi_granule(tracking, number);
        RBI_ASSERT(granule->users);
        /* If it cannot be listed, it only stays longer. */
        if (!--granule->users)
            (void)RBI_PUSH(tracking->unused, number);
    }
}
