#pragma acc routine seq
double halve(double x) { return x / 2; }
