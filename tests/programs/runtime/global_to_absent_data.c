// Another file's function follows a global pointer whose data no clause names.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

extern int *table;
#pragma acc routine seq
int looked_up(int i);

int main(void)
{
    int value = 0;
    table = calloc(4, sizeof *table);
    #pragma acc serial copy(value)
    value = looked_up(2);
    printf("%d\n", value);
}
