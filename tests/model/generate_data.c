/* generate_data deep|standard FIRST COUNT: one file, with a scenario for each of these seeds. */
#include "generate_data.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

int pick(int count)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)count);
}

const char *text(const char *format, ...)
{
    static char texts[64][400];
    static size_t count;
    char *result = texts[count++ % 64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result, sizeof *texts, format, arguments);
    va_end(arguments);
    return result;
}

void line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

/* Some kernels store to every element, some to a few, and some store the value that was there. */
void write_kernel(const char *clauses, const char *first, const char *end, const char *target,
                  const char *source)
{
    line("#pragma acc %s %s", ONE_OF("parallel loop", "parallel loop", "serial", "kernels"),
         clauses);
    line("for (int i = %s; i < %s; i++)", first, end);
    const char *condition = ONE_OF("", "", "if (i % 3 == 1) ");
    if (chance(6))
        line("    %s%s = %s;", condition, target, source);
    else
        line("    %s%s = ((long)%s + 3 * (long)%s + i) %% 100;", condition, target, target, source);
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "deep") != 0 && strcmp(argv[1], "standard") != 0)) {
        (void)fputs("usage: generate_data deep|standard FIRST COUNT\n", stderr);
        return 2;
    }
    const bool is_deep = strcmp(argv[1], "deep") == 0;
    const int first = (int)strtol(argv[2], NULL, 10), count = (int)strtol(argv[3], NULL, 10);
    line("#include \"places.h\"%s", is_deep ? "" : "\n#include <openacc.h>");
    for (int seed = first; seed < first + count; seed++) {
        state = (uint64_t)seed * 0x9e3779b97f4a7c15U;
        line("\n/* ---- %s %d ---- */", argv[1], seed);
        (is_deep ? write_deep : write_standard)(seed);
    }
    line("\nvoid (*const scenarios[])(void) = {");
    for (int seed = first; seed < first + count; seed++)
        line("    scenario_%d,", seed);
    line("};");
    return 0;
}
