/* Prints the rows of the table in docs/profiling.md. */
#include "base/settings.h"

#include <stdio.h>

static void print_values(const struct rbi_setting_row *row)
{
    static const char *const types[] = {"text", "number", "size", ""};
    fputs(types[row->type], stdout);
    for (const char *letter = row->choices; *letter; letter++)
        *letter == '|' ? fputs(", ", stdout) : putchar(*letter);
}

int main(void)
{
    for (int i = 0; i < RBI_SETTING_COUNT; i++) {
        const struct rbi_setting_row *row = rbi_setting_row((enum rbi_setting)i);
        printf("| `%s` | ", row->name);
        print_values(row);
        printf(" | %s | %s |\n", row->fallback[0] ? row->fallback : "unset", row->meaning);
    }
}
