// Every loop of a serial construct runs in order, whatever level it asks for.
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int n = 200, *a = calloc(n, sizeof *a), odd[2] = {0}, sum = 0;
    struct { long steps; } count = {0};
    #pragma acc serial loop gang vector copy(a[0:n])
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] + 1;
    #pragma acc serial copy(a[0:n], sum)
    {
        #pragma acc loop independent reduction(+:sum, odd, count.steps)
        for (int i = 1; i < n; i++) {
            a[i] += a[i - 1];
            sum += i;
            odd[i & 1]++;
            count.steps += 2;
        }
        #pragma acc loop tile(2, 2) device_type(nvidia) worker
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                a[0]++;
    }
    #pragma acc serial loop reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum++;
    printf("%d %d %d %ld %d\n", a[n - 1], sum, odd[1], count.steps, a[0]);
    return 0;
}
