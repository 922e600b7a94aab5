struct grid { double *direct, *called, *passed, *unused; };
double first(const struct grid *grid);

void step(struct grid *grid, double *values)
{
    #pragma acc serial present(values[0:1])
    values[0] = 2;
    #pragma acc serial present(grid[0:1])
    {
        double value = first(grid);
        value += 1;
        grid->direct[0] = value;
    }
}
