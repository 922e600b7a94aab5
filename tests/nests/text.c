/* Chance, strings that last for one nest, and indented lines. */
#include "nests.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

struct nest nest;
static uint64_t state;
static char strings[1 << 20];
static size_t used;

void start_nest(unsigned seed)
{
    nest = (struct nest){.seed = seed};
    state = seed;
    used = 0;
}

/* SplitMix64. */
int below(int limit)
{
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (int)((z ^ z >> 31) % (uint64_t)limit);
}

bool chance(int percent)
{
    return below(100) < percent;
}

const char *pick(const char *const *choices, int count)
{
    return choices[below(count)];
}

const char *text(const char *pattern, ...)
{
    char *start = strings + used;
    va_list arguments;
    va_start(arguments, pattern);
    used += (size_t)vsnprintf(start, sizeof strings - used, pattern, arguments) + 1;
    va_end(arguments);
    if (used >= sizeof strings)
        abort();
    return start;
}

const char *new_name(const char *stem)
{
    return text("%s%d", stem, nest.names++);
}

void line(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    fprintf(nest.out, "%*s", *pattern == '#' ? 0 : 4 * nest.indent, "");
    vfprintf(nest.out, pattern, arguments);
    fputc('\n', nest.out);
    va_end(arguments);
}

void open_block(const char *head)
{
    line("%s%s{", head, *head ? " " : "");
    nest.indent++;
}

void close_block(void)
{
    nest.indent--;
    line("}");
}
