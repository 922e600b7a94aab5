void scale(double *values, int n, double by)
{
#pragma acc parallel loop present(values[0:n])
    for (int i = 0; i < n; i++)
        values[i] *= by;
}
