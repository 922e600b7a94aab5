// Inner loops whose results the code around them needs. On a GPU each lane has its own locals.
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 37, LENGTH = 80 };
struct row { int n, found; double *v; };

#pragma acc routine vector
static double last_square(const double *v, int n)
{
    double squares[LENGTH];
    #pragma acc loop vector // becomes: loop seq
    for (int j = 0; j < n; j++)
        squares[j] = v[j] * v[j];
    return squares[n - 1];
}

static void show(const struct row *rows, double more)
{
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < rows[i].n; j++)
            sum += (j + 1) * rows[i].v[j] + rows[i].found;
    printf("%.0f %.0f\n", sum, more);
}

static void locals(struct row *rows)
{
    double kept[LENGTH];
    #pragma acc parallel loop copy(rows[0:ROWS])
    for (int i = 0; i < ROWS; i++) {
        struct row row = rows[i];
        struct { double v[LENGTH]; } turned;
        double step;
        int found = 0;
        #pragma acc loop // becomes: loop seq
        for (int j = 0; j < row.n; j++)
            turned.v[row.n - 1 - j] = row.v[j];
        #pragma acc loop // becomes: loop
        for (int j = 0; j < row.n; j++) {
            step = j;
            row.v[j] = turned.v[j] + step;
        }
        #pragma acc loop vector // becomes: loop seq
        for (int j = 0; j < row.n; j++)
            if (j == 5)
                found = 1;
        if (i == 3)
            found = 0;
        step = found;
        rows[i].found = step + row.n;
    }
    #pragma acc parallel loop gang worker private(kept) copy(rows[0:ROWS])
    for (int i = 0; i < ROWS; i++) {
        #pragma acc loop vector // becomes: loop seq
        for (int j = 0; j < rows[i].n; j++)
            kept[j] = rows[i].v[j];
        rows[i].v[0] += kept[2 * i] + last_square(rows[i].v, rows[i].n);
    }
    #pragma acc parallel loop gang private(kept) copy(rows[0:ROWS])
    for (int i = 0; i < ROWS; i++) {
        #pragma acc loop vector // becomes: loop vector
        for (int j = 0; j < rows[i].n; j++)
            kept[j] = rows[i].v[j];
        int seen[1] = {0};
        #pragma acc loop vector // becomes: loop seq
        for (int j = 0; j < rows[i].n; j++)
            if (j == 7)
                seen[0] = 1;
        rows[i].v[0] += kept[2 * i] + seen[0];
    }
    show(rows, 0);
}

static void reductions(struct row *rows)
{
    double sum = 1, most = 0;
    int count = 0;
    #pragma acc parallel copyin(rows[0:ROWS]) reduction(+:sum, count) reduction(max:most)
    {
        #pragma acc loop // becomes: loop reduction(+:sum) reduction(max:most)
        for (int i = 0; i < ROWS; i++) {
            sum += rows[i].v[0];
            if (rows[i].v[0] > most)
                most = rows[i].v[0];
        }
        #pragma acc loop gang // becomes: loop gang reduction(+:count)
        for (int i = 0; i < ROWS; i++) {
            count++;
            #pragma acc loop vector // becomes: loop vector reduction(+:count)
            for (int j = 0; j < rows[i].n; j++)
                count++;
        }
    }
    show(rows, sum + most + count);
}

int main(void)
{
    struct row rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
        rows[i] = (struct row){1 + 2 * i, 0, malloc(LENGTH * sizeof(double))};
        for (int j = 0; j < LENGTH; j++)
            rows[i].v[j] = (7 * i + 3 * j) % 11;
    }
    locals(rows);
    reductions(rows);
    return 0;
}
