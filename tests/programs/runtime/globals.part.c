double scale = 2;
extern int *table;
extern const char *greeting;
int calls, window[1000];

int primes[] = {2, 3, 5}, *smallest = primes;
#pragma acc declare copyin(smallest) link(window)

#pragma acc routine seq
double scaled(double x) { return scale * x; }
#pragma acc routine seq
void count(void) { calls++; }
#pragma acc routine seq
int looked_up(int i) { return table[i] + greeting[1]; }
#pragma acc routine seq
int second_prime(void) { return smallest[1]; }
#pragma acc routine seq
int in_window(int i) { return window[i]; }
