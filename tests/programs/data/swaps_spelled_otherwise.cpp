// The host exchanges buffers late in long arrays, in many spellings, and updates nothing. Each
// spelling has its own types, so that none is noticed for another's sake.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

enum { N = 3000, LATE = N - 7 };

static double *number(double value) { return new double[1]{value}; }
static void trade(double **a, double **b) { double *t = *a; *a = *b; *b = t; }
static void turn(double *&a, double *&b) { double *t = a; a = b; b = t; }
struct field { double *values; };

#define TRY(name, members, start, now, next, exchange)                       \
    struct name { members; };                                                \
    static void try_##name()                                                 \
    {                                                                        \
        name *all = new name[N], &p = all[LATE];                             \
        double *spare = number(5), *t, *u;                                   \
        (void)spare, (void)t, (void)u;                                       \
        for (int i = 0; i < N; i++) { start; }                               \
        _Pragma("acc data copy(all[0:N])")                                   \
        for (int step = 0; step < 3; step++) {                               \
            _Pragma("acc parallel loop")                                     \
            for (int i = 0; i < N; i++) all[i].next[0] += 2 * all[i].now[0]; \
            exchange;                                                        \
        }                                                                    \
        printf(#name ": %g %g\n", p.now[0], p.next[0]);                      \
    }
#define PAIR(name, exchange) \
    TRY(name, double *a; double *b, all[i].a = number(i); all[i].b = number(1), a, b, exchange)

PAIR(by_addresses, trade(&p.a, &p.b))
PAIR(by_references, turn(p.a, p.b))
PAIR(by_memcpy, memcpy(&t, &p.a, sizeof t); memcpy(&p.a, &p.b, sizeof t); memcpy(&p.b, &t, sizeof t))
PAIR(by_braces, p = (by_braces{p.b, p.a}))
PAIR(by_exchange, p.a = std::exchange(p.b, p.a))
PAIR(by_tie, (std::tie(p.a, p.b) = std::make_tuple(+p.b, +p.a)))
PAIR(by_two_locals, t = p.a; u = p.b; p.a = u; p.b = t)
PAIR(by_choice, t = p.a; p.a = step < 9 ? p.b : p.a; p.b = step < 9 ? t : p.b)
PAIR(with_spare, t = p.a; p.a = spare; spare = t)
PAIR(by_swap_with_spare, std::swap(p.a, spare))
TRY(by_moves, std::vector<double> a; std::vector<double> b, all[i].a.push_back(i); all[i].b.push_back(1),
    a, b, auto old = std::move(p.a); p.a = std::move(p.b); p.b = std::move(old))
TRY(of_structs, field a; field b, all[i].a.values = number(i); all[i].b.values = number(1),
    a.values, b.values, field old = p.a; p.a = p.b; p.b = old)

int main()
{
    try_by_addresses();
    try_by_references();
    try_by_memcpy();
    try_by_braces();
    try_by_exchange();
    try_by_tie();
    try_by_two_locals();
    try_by_choice();
    try_with_spare();
    try_by_swap_with_spare();
    try_by_moves();
    try_of_structs();
}
