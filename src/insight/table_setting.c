/* ROOTBALL_TABLE: when the present table is printed. */
#include "insight/parts.h"

#include <stdlib.h>
#include <string.h>

/* A wrapped directive is over only when the next begins, and some failed verbs are retried. */
static _Thread_local struct {
    rootball_device *device;
    struct rbi_origin line;
    bool failed;
} due;

/* A file is meant by its whole path, or by the end of it. */
static bool names_line(const char *word, size_t length, const struct rbi_origin *origin)
{
    const char *colon = memrchr(word, ':', length);
    if (!colon || !origin->file || strtol(colon + 1, NULL, 10) != origin->line)
        return false;
    size_t given = (size_t)(colon - word), whole = strlen(origin->file);
    return given <= whole && strncmp(origin->file + whole - given, word, given) == 0 &&
           (given == whole || origin->file[whole - given - 1] == '/');
}

static bool is_word(const char *word, size_t length, const char *which)
{
    return length == strlen(which) && strncmp(word, which, length) == 0;
}

#define EACH_WORD(word, length, list)                                                              \
    for (const char *word = (list); (length = strcspn(word, ",")) || *word;                        \
         word += length + !!word[length])

static bool table_wanted(const char *event, const struct rbi_origin *origin)
{
    size_t length;
    EACH_WORD(word, length, rbi_wanted.table)
    {
        if (event ? is_word(word, length, event) : names_line(word, length, origin))
            return true;
    }
    return false;
}

void rbi_check_table_setting(void)
{
    size_t length;
    EACH_WORD(word, length, rbi_wanted.table)
    {
        const char *colon = memrchr(word, ':', length);
        size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
        if (!is_word(word, length, "exit") && !is_word(word, length, "error") &&
            (!digits || colon + 1 + digits != word + length))
            rbi_log(ROOTBALL_SEVERITY_WARNING,
                    "ROOTBALL_TABLE: \"%.*s\" is not exit, error or FILE:LINE", (int)length, word);
    }
}

static void log_tables(const char *when)
{
    for (rootball_device *device = rbi_device_next(NULL); device; device = rbi_device_next(device))
        if (rbi_table_is_free(device))
            rbi_log_table(device, when);
}

void rbi_log_due_table(void)
{
    if (!due.device)
        return;
    rbi_text when = {0};
    rbi_text_add(&when, " after %s:%d", due.line.file, due.line.line);
    rbi_log_table(due.device, rbi_text_string(&when));
    RBI_RELEASE(when);
    due.device = NULL;
}

void rbi_note_line(rootball_device *device, const struct rbi_origin *origin)
{
    if (table_wanted(NULL, origin)) {
        due.device = device;
        due.line = *origin;
    }
}

void rbi_insight_failed(void)
{
    due.failed = false;
    if (rbi_wanted.any && table_wanted("error", NULL))
        log_tables(" at the error");
}

void rbi_note_failure(bool failed)
{
    due.failed = failed;
}

void rbi_log_last_tables(void)
{
    rbi_log_due_table();
    if (due.failed)
        rbi_insight_failed();
    if (table_wanted("exit", NULL))
        log_tables(" at exit");
}
