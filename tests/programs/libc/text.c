// <string.h>, <ctype.h>, <stdlib.h> and 128-bit integers, in a kernel and on the host.
// flags: -D_FORTIFY_SOURCE=2
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TRIALS = 200, MOST = 64 };

static int sign(int x) { return (x > 0) - (x < 0); }

static void evaluate(long *out, unsigned seed)
{
    char a[32] = "", b[8] = "", *rest;
    for (int i = 0; i < 7; i++)
        a[i] = "abA 7,"[rand_r(&seed) % 6];
    size_t n = rand_r(&seed) % 7;
    strncpy(b, a + n, 3);
    strcat(a, b);
    memmove(a + 1, a, n);
    *out++ = strlen(a);
    *out++ = sign(strcmp(a, b));
    *out++ = sign(strncasecmp(a, b, n));
    *out++ = sign(memcmp(a, b, n));
    *out++ = strstr(a, b) - a;
    *out++ = strrchr(a, b[0]) - a;
    *out++ = strcspn(a, "7,");
    *out++ = strtok_r(a, " ,", &rest) ? rest - a : -1;

    int c = rand_r(&seed) % 256;
    *out++ = isalpha(c) | isdigit(c) | isspace(c) | ispunct(c) | isupper(c) | isxdigit(c);
    *out++ = toupper(c) + tolower((char)c);
    *out++ = abs(c - 99) + labs(c - 7L) + div(-c, 7).rem + ldiv(c, -3).quot;

    char *copy = strdup(b);
    long *zeros = calloc(n + 1, sizeof *zeros), *aligned = aligned_alloc(256, 256);
    copy = strcat(realloc(copy, 20), "xyz");
    memset(aligned, c, n * sizeof *aligned + 1);
    *out++ = strlen(copy) + copy[0] + zeros[n] + (size_t)aligned % 256 + ((char *)aligned)[n];
    free(copy);
    free(zeros);
    free(aligned);

    __int128 wide = ((__int128)rand_r(&seed) << 90 | rand_r(&seed)) * (c % 2 ? -1 : 1);
    *out++ = wide / ((__int128)(c + 1) << 60);
    *out++ = (unsigned __int128)wide % (0x7654321987654321 + c);
    *out++ = (__int128)(double)wide >> 60;
    *out++ = (unsigned __int128)(float)((unsigned __int128)wide * wide >> 1) >> 70;
}

static long got[TRIALS][MOST];

int main(void)
{
#pragma acc parallel loop copy(got)
    for (int i = 0; i < TRIALS; i++)
        evaluate(got[i], i);
    for (int i = 0; i < TRIALS; i++) {
        long right[MOST] = {0};
        evaluate(right, i);
        for (int r = 0; r < MOST; r++)
            if (got[i][r] != right[r])
                printf("result %d of trial %d is %ld, not %ld\n", r, i, got[i][r], right[r]);
    }
    puts("done");
}
