/* Small copies go to the device in batches, and a full one is on its way while the next fills. Here
 * later calls rewrite, read and reuse bytes of every age, so of all those batches. */
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 12000, LENGTH = 5 };

static void fill(int *row, int value)
{
    for (int k = 0; k < LENGTH; k++)
        row[k] = value + k;
}

int main(void)
{
    int **rows = malloc(ROWS * sizeof *rows);
    for (int i = 0; i < ROWS; i++)
        fill(rows[i] = malloc(LENGTH * sizeof(int)), i);
    #pragma acc enter data copyin(rows[0:ROWS])
    int misread = 0;
    for (int i = 0; i < ROWS; i++) {
        #pragma acc enter data copyin(rows[i][0:LENGTH])
        int *older = rows[i - i * 7 % 2500 * (i >= 2500)];
        if (i % 3 == 0) {
            older[1] += i;
            #pragma acc update device(older[1:1])
        }
        if (i % 3001 == 3000) {
            int *row = rows[i - 2000];
            const int sent = row[1];
            row[1] = -1;
            #pragma acc update self(row[0:LENGTH])
            misread += row[1] != sent;
        }
        if (i % 5 == 0) {
            const int k = i / 2;
            #pragma acc exit data delete(rows[k][0:LENGTH])
            fill(rows[k], -i);
            #pragma acc enter data copyin(rows[k][0:LENGTH])
        }
    }
    long on_host = 0, on_device = 0;
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < LENGTH; k++)
            on_host += (long)rows[i][k] * (i + k);
    #pragma acc parallel loop present(rows[0:ROWS]) reduction(+:on_device)
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < LENGTH; k++)
            on_device += (long)rows[i][k] * (i + k);
    printf("%d misread; the sums differ by %ld\n", misread, on_host - on_device);
}
