extern int *table;

#pragma acc routine seq
int looked_up(int i) { return table[i]; }
