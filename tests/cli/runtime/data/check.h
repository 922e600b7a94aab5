#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (void)printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition))

/* value, value + 1, ... */
static inline int *counting(int n, int value)
{
    int *p = (int *)malloc(n * sizeof *p);
    for (int i = 0; i < n; i++)
        p[i] = value + i;
    return p;
}
