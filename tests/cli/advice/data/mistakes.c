/* A line that ends in a comment gets a warning that holds the comment's text. Others get none. */
#include <math.h>
struct totals { double energy; };

double sums(int n, double *a, double (*b)[8], struct totals *all)
{
    double sum = 0, product = 1, most = 0, least = 0, t;
    int count = 0;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        sum += a[i];
        product = a[i] * product;
        most = fmax(most, a[i]);
        if (a[i] < least)
            least = a[i];
        if (a[i] > 0) count++;
        all->energy += a[i];
    }
#pragma acc parallel loop gang
    for (int i = 0; i < n; i++) {
        double row = 0;
#pragma acc loop vector
        for (int j = 0; j < 8; j++)
            row += b[i][j];
        a[i] = row;
    }
#pragma acc parallel loop reduction(+ : sum) copy(count)
    for (int i = 0; i < n; i++) {
        t = 0;
        for (int j = 0; j < 8; j++)
            t += b[i][j];
        sum += t;
#pragma acc atomic
        count++;
        if (!i) all->energy++;
        if (n > 1 && n - 1 == i) most += 1;
    }
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        sum += a[i]; // say 'seq'
        b[i][0] = sum;
        a[0] += 1; // acc atomic
        b[i][1] = a[0];
    }
#pragma acc kernels
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum + product + most + least + count;
}

double scale = 2, declared = 3;
#pragma acc declare copyin(declared)
static const double table[2] = {1, 2};

static double scaled(double x)
{
    x += declared + table[x > 0];
    return x * scale; 
}

void routines(int n, double *a)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
#pragma acc routine seq // move it to file scope
        a[i] = scaled(a[i]);
    }
}

void forgotten_construct(int n, double *a)
{
#pragma acc data copy(a[0 : n])
#pragma acc loop // write 'parallel loop'
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
