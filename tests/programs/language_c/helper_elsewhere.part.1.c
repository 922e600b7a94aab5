struct table { double *x, *y; };
double second(const struct table *table, int i);

static double first(const struct table *table, int i) { return table->x[i]; }
double lookup(const struct table *table, int i) { return first(table, i) + second(table, i); }

#pragma acc routine seq
int unrelated_one(void) { return 1; }
