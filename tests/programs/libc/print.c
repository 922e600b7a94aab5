// printf's conversions, in order with the host's own output.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    char name[] = "shared";
    printf("before\n");
#pragma acc serial copyin(name)
    {
        char own[4] = {'o', 'w', 'm' + argc};
        printf("%d %c %hd %ld %llu %#x %o|%5d|%-5d|%05d %%\n", -argc, 'x', (short)3, -4L << 40, 5ULL << 60, 255, 8, 1, 2, 3);
        printf("%f %.3e %g %8.2f %a\n", 1.5f * argc, 12345.678, 1e-7, -2.0, 1.0);
        printf("%s %s %.3s %8s|\n", "literal", name, name, own);
        printf("%zu %td %jd %hhd %lf\n", (size_t)argc << 40, (ptrdiff_t)-2, (intmax_t)3, 257, 0.5);
        printf("%*d|%.*f|%-*.*s|\n", 4, argc, 2, 3.14159, 5, 2, name);
        printf("no arguments\n");
        puts(name);
        putchar('!');
        putchar('\n');
    }
    printf("after\n");
}
