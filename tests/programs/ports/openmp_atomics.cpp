// A kernel calls helpers that were written for OpenMP's threads. Their atomics hold on the device.
// modes: sim check multicore gpu
#include <cstdio>

template <class T> static void add(T &total, T more) {
#pragma omp atomic
    total += more;
}

static int take_ticket(int &next) {
    int ticket;
#pragma omp atomic capture
    { ticket = next; next += 1; }
    return ticket;
}

struct Tallies { double weight; unsigned long count; int next; };

int main() {
    enum { N = 20000 };
    static int taken[N];
    Tallies tallies = {0, 0, 0};
#pragma omp parallel for
    for (int i = 0; i < N; i++) taken[i] = 0;
#pragma acc parallel loop copy(tallies, taken)
    for (int i = 0; i < N; i++) {
        add(tallies.weight, 0.5 * i);
        add(tallies.count, 3ul);
        taken[take_ticket(tallies.next)] = 1;
    }
    int tickets = 0;
    for (int i = 0; i < N; i++) tickets += taken[i];
    std::printf("%.1f %lu %d %d\n", tallies.weight, tallies.count, tallies.next, tickets);
}
