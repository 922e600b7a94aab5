struct table { double *x, *y; };

double second(const struct table *table, int i) { return table->y[i]; }

#pragma acc routine seq
int unrelated_two(void) { return 2; }
