/* Reads the environment once, against the rows of settings.def. */
#include "base/settings.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "ROOTBALL_"

static const struct rbi_setting_row rows[] = {
#define SETTING(name, type, fallback, choices, meaning)                                            \
    {PREFIX #name, RBI_TYPE_##type, fallback, choices, meaning},
#include "base/settings.def"
#undef SETTING
};

static const char *texts[RBI_SETTING_COUNT];
static uint64_t numbers[RBI_SETTING_COUNT];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static bool parse_choice(const char *choices, const char *text, uint64_t *number)
{
    for (*number = 0; *choices; ++*number) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && !strncasecmp(choices, text, length))
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool parse_number(const char *text, bool with_unit, uint64_t *number)
{
    static const char units[] = "KMGT";
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return false;
    const char *unit = with_unit && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!unit)
        return !*end;
    uint64_t scale = UINT64_C(1) << (10 * (unit - units + 1));
    return (!end[1] || !strcasecmp(end + 1, "B") || !strcasecmp(end + 1, "iB")) &&
           !__builtin_mul_overflow(*number, scale, number);
}

static bool parse(const struct rbi_setting_row *row, const char *text, uint64_t *number)
{
    if (row->type == RBI_TYPE_CHOICE)
        return parse_choice(row->choices, text, number);
    return row->type == RBI_TYPE_TEXT || parse_number(text, row->type == RBI_TYPE_SIZE, number);
}

enum { NAME_MAX_LENGTH = 48 };

static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[NAME_MAX_LENGTH + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (toupper((unsigned char)typed[i - 1]) != *name);
            size_t shifted = RBI_MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = RBI_MIN(replaced, shifted);
        }
    }
    return row[length];
}

/* Other ROOTBALL_ names, such as a module system's ROOTBALL_ROOT, are not ours to complain of. */
static void suggest(const char *variable)
{
    size_t length = strcspn(variable, "="), best = 3;
    const char *nearest = NULL;
    for (size_t i = 0; i < RBI_SETTING_COUNT && length <= NAME_MAX_LENGTH; i++) {
        if (!strncmp(variable, rows[i].name, length) && !rows[i].name[length])
            return;
        size_t distance = edit_distance(variable, length, rows[i].name);
        if (distance < best && 3 * distance <= strlen(rows[i].name) - strlen(PREFIX) + 1) {
            best = distance;
            nearest = rows[i].name;
        }
    }
    if (nearest)
        rbi_log(ROOTBALL_SEVERITY_WARNING, "there is no setting %.*s; did you mean %s?",
                (int)length, variable, nearest);
}

const char *rbi_setting_given(enum rbi_setting setting)
{
    /* What NVIDIA's and PGI's compilers call them. */
    static const char *const others[RBI_SETTING_COUNT][2] = {
        [RBI_SETTING_TIMES] = {"NV_ACC_TIME", "PGI_ACC_TIME"},
        [RBI_SETTING_NOTIFY] = {"NV_ACC_NOTIFY", "PGI_ACC_NOTIFY"}};
    const char *text = getenv(rows[setting].name);
    for (size_t i = 0; i < 2 && !text && others[setting][i]; i++)
        text = getenv(others[setting][i]);
    return text;
}

static void read_environment(void)
{
    static const char *const expected[] = {"", "a whole number", "a size such as 512M or 2G", ""};
    for (size_t i = 0; i < RBI_SETTING_COUNT; i++) {
        const struct rbi_setting_row *row = &rows[i];
        const char *text = rbi_setting_given((enum rbi_setting)i);
        if (text && *text && !parse(row, text, &numbers[i])) {
            rbi_log(ROOTBALL_SEVERITY_WARNING, "%s=%s is not %s%s; using %s", row->name, text,
                    expected[row->type], row->choices, row->fallback);
            text = NULL;
        }
        texts[i] = text && *text ? text : row->fallback;
        parse(row, texts[i], &numbers[i]);
    }
    for (char **variable = environ; variable && *variable; variable++)
        if (!strncmp(*variable, PREFIX, strlen(PREFIX)))
            suggest(*variable);
}

const struct rbi_setting_row *rbi_setting_row(enum rbi_setting setting)
{
    return &rows[setting];
}

const char *rbi_setting_text(enum rbi_setting setting)
{
    pthread_once(&once, read_environment);
    return texts[setting];
}

uint64_t rbi_setting_number(enum rbi_setting setting)
{
    pthread_once(&once, read_environment);
    return numbers[setting];
}
