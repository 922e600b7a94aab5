// A function follows a global pointer whose data no clause names.
#include <stdio.h>
#include <stdlib.h>

static int *table;

static int looked_up(int i) { return table[i]; }

int main(void)
{
    int value = 0;
    table = calloc(4, sizeof *table);
    #pragma acc serial copy(value)
    value = looked_up(2);
    printf("%d\n", value);
}
