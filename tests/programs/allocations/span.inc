#include "span.h"

void try_span(const char *what, long *begin, long count)
{
    struct span s = { begin, begin + count };
    long length = 0, wrong = 0;
    for (long i = 0; i < count; i++) begin[i] = i + 1;
    #pragma acc serial copy(s, length)
    for (long *at = s.end; at != s.begin; length++) *--at *= 2;
    for (long i = 0; i < count; i++) wrong += begin[i] != 2 * (i + 1);
    printf("%s: %s\n", what, length == count && !wrong ? "ok" : "WRONG");
}

void try_text(const char *what, const char *text, int size)
{
    struct { const char *text; } s = { text };
    int sum = 0;
    #pragma acc serial copyin(s) copy(sum)
    for (int i = 0; i < size; i++) sum += s.text[i];
    for (int i = 0; i < size; i++) sum -= text[i];
    printf("%s: %s\n", what, sum == 0 ? "ok" : "WRONG");
}
