/* Random sequences of directives on a few structs and arrays: sequences [FIRST COUNT].
 *
 * The model knows only what a programmer does: an array is present while a clause names it or a
 * present struct points at it. The host updates such an array before it reads it, and after it writes.
 * Every value that it reads must be the one that a run with no OpenACC would give.
 *
 * With -DBY_MEMBER, clauses also name the members' arrays, which changes how all structs enter.
 * A sequence that fails is cut down to the steps that matter, and printed. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct rootball_device *rootball_open(const char *name);
const char *rbi_check_table(struct rootball_device *device);

enum { ARRAYS = 5, PAIRS = 2, STEPS = 40, LONG_ARRAY = 20000 };

struct pair { int *u, *v; };
struct owner { struct pair *pair; };

static int n, *arrays[ARRAYS], expected[ARRAYS];
static struct pair *pairs[PAIRS];
static struct owner owners[PAIRS];
static int named[ARRAYS], entered[PAIRS], owned[PAIRS], attached[PAIRS], members[PAIRS][2];
static int regions_of_array[ARRAYS], regions_of_pair[PAIRS];
static bool is_newer_on_device[ARRAYS], is_pool, is_verbose;
static bool is_deep; /* the program relies on inference from its start, so updates go through names */
static unsigned state, step;
static const bool *skipped;

#define SAY(...) (is_verbose ? (printf(__VA_ARGS__), fflush(stdout)) : 0)

/* ---- Directives, each in a function of its own as in a library ---- */

#define LOOP for (int i = 0; i < count; i++)
#define DO(text) _Pragma(#text)
#define OF_ARRAY(name, code) static void name(int *p) { const int count = n; (void)count; code }
#define OF_PAIR(name, code) static void name(struct pair *s) { const int count = n; (void)count; code }

OF_ARRAY(enter_array, DO(acc enter data copyin(p[0:count])))
OF_ARRAY(exit_array, DO(acc exit data copyout(p[0:count])))
OF_ARRAY(send_array, DO(acc update device(p[0:count])))
OF_ARRAY(fetch_array, DO(acc update self(p[0:count])))
OF_ARRAY(add_bare, DO(acc parallel loop) LOOP p[i] += 1;)
OF_ARRAY(add_named, DO(acc parallel loop copy(p[0:count])) LOOP p[i] += 1;)
OF_ARRAY(add_copied_in, DO(acc data copyin(p[0:count])) DO(acc parallel loop) LOOP p[i] += 1;)
OF_PAIR(enter_pair, DO(acc enter data copyin(s[0:1])))
OF_PAIR(exit_pair, DO(acc exit data copyout(s[0:1])))
OF_PAIR(delete_pair, DO(acc exit data delete(s[0:1])))
OF_PAIR(send_pair, DO(acc update device(s[0:1])))
OF_PAIR(fetch_pair, DO(acc update self(s[0:1])))
OF_PAIR(sum_bare, DO(acc parallel loop) LOOP s->u[i] = s->u[i] % 1000 + s->v[i] % 1000;)
OF_PAIR(sum_named, DO(acc parallel loop copy(s[0:1])) LOOP s->u[i] = s->u[i] % 1000 + s->v[i] % 1000;)
OF_PAIR(sum_of_copy, struct pair c = *s; DO(acc parallel loop) LOOP c.u[i] = c.u[i] % 1000 + c.v[i] % 1000;)
OF_PAIR(sum_queued, DO(acc parallel loop async(1)) LOOP s->u[i] = s->u[i] % 1000 + s->v[i] % 1000; DO(acc wait))
OF_PAIR(sum_of_owner, struct owner o = {s}; DO(acc parallel loop) LOOP o.pair->u[i] = o.pair->u[i] % 1000 + o.pair->v[i] % 1000;)
OF_PAIR(sum_of_locals, int *u = s->u; int *v = s->v; DO(acc parallel loop) LOOP u[i] = u[i] % 1000 + v[i] % 1000;)
OF_PAIR(swap_on_device, DO(acc serial) { int *old = s->u; s->u = s->v; s->v = old; })
#ifdef BY_MEMBER
OF_PAIR(enter_members, DO(acc enter data copyin(s->u[0:count], s->v[0:count])))
OF_PAIR(exit_members, DO(acc exit data copyout(s->u[0:count], s->v[0:count])))
#endif

static void enter_owner(struct owner *o) { DO(acc enter data copyin(o[0:1])) }
static void exit_owner(struct owner *o) { DO(acc exit data copyout(o[0:1])) }
static void send_owner(struct owner *o) { DO(acc update device(o[0:1])) }
static void fetch_owner(struct owner *o) { DO(acc update self(o[0:1])) }

/* ---- The model ---- */

static bool is_present(int s) { return entered[s] || owned[s] || regions_of_pair[s]; }

static bool points_at(int s, int a) { return members[s][0] == a || members[s][1] == a; }

static int holders(int a)
{
    int count = named[a] || regions_of_array[a];
    for (int s = 0; s < PAIRS; s++) count += is_present(s) && points_at(s, a);
    return count;
}

static bool needs_own_update(int a) { return !is_deep && (named[a] || regions_of_array[a]); }

static void update_pair(int s, bool sends)
{
    const bool by_owner = is_deep && owned[s] && step % 2;
    SAY("%s_%s s%d\n", sends ? "send" : "fetch", by_owner ? "owner" : "pair", s);
    if (by_owner) (sends ? send_owner : fetch_owner)(&owners[s]);
    else (sends ? send_pair : fetch_pair)(pairs[s]);
}

/* A present struct through which an update reaches the array, or -1. */
static int pair_for(int a, int choice)
{
    const int s = choice % PAIRS;
    return !needs_own_update(a) && is_present(s) && points_at(s, a) ? s : -1;
}

static void fetch(int a, int choice)
{
    const int s = pair_for(a, choice);
    if (!holders(a) || !is_newer_on_device[a]) return;
    s < 0 ? SAY("fetch_array a%d\n", a), fetch_array(arrays[a]) : update_pair(s, false);
    is_newer_on_device[a] = false;
}

static void check(int a, int choice)
{
    fetch(a, choice);
    for (int i = 0; i < n; i++)
        if (arrays[a][i] != expected[a]) {
            SAY("a%d[%d] is %d, not %d\n", a, i, arrays[a][i], expected[a]);
            _exit(1);
        }
}

static void send_whole(int s, int choice)
{
    for (int m = 0; m < 2; m++) check(members[s][m], choice);
    update_pair(s, true);
}

static void write_on_host(int a, int choice)
{
    const int s = pair_for(a, choice);
    for (int m = 0; m < 2; m++) check(s < 0 ? a : members[s][m], choice / PAIRS);
    SAY("the host writes a%d\n", a);
    expected[a] += 7;
    for (int i = 0; i < n; i++) arrays[a][i] = expected[a];
    if (s >= 0) send_whole(s, 0);
    else if (holders(a)) SAY("send_array a%d\n", a), send_array(arrays[a]);
}

/* With no fetch, and with values that the arrays have not had. The other struct may come back first. */
static void overwrite(int s, int choice)
{
    if (!is_present(s)) return;
    SAY("the host overwrites s%d\n", s);
    for (int m = 0; m < 2; m++) {
        const int a = members[s][m];
        expected[a] = 10000 * (int)step + a, is_newer_on_device[a] = false;
        for (int i = 0; i < n; i++) arrays[a][i] = expected[a];
        if (needs_own_update(a)) SAY("send_array a%d\n", a), send_array(arrays[a]);
    }
    if (choice % 2 && is_present(!s) && !points_at(!s, members[s][0]) && !points_at(!s, members[s][1]))
        update_pair(!s, false);
    update_pair(s, true);
}

static void store(int a, int value)
{
    expected[a] = value;
    is_newer_on_device[a] = holders(a);
}

static void settle(void)
{
    for (int a = 0; a < ARRAYS; a++) is_newer_on_device[a] &= holders(a) > 0;
    const char *broken = rbi_check_table(rootball_open(NULL));
    if (broken) SAY("%s\n", broken), _exit(1);
}

static void point(int s, int m, int a)
{
    members[s][m] = a;
    *(m ? &pairs[s]->v : &pairs[s]->u) = arrays[a];
}

/* ---- Steps ---- */

#define CALL_ARRAY(function) (SAY(#function " a%d\n", a), function(arrays[a]))
#define CALL_PAIR(function) (SAY(#function " s%d\n", s), function(pairs[s]))

static void sum(int s, int choice)
{
    const int u = members[s][0], v = members[s][1];
    switch (choice % 6) {
    case 0: CALL_PAIR(sum_bare); break;
    case 1: CALL_PAIR(sum_named); break;
    case 2: CALL_PAIR(sum_queued); break;
    case 3: CALL_PAIR(sum_of_owner); break;
    case 4: CALL_PAIR(sum_of_copy); break;
    default: CALL_PAIR(sum_of_locals);
    }
    store(u, expected[u] % 1000 + expected[v] % 1000);
}

static void leave_pair(int s, int choice)
{
    const bool is_current = !is_newer_on_device[members[s][0]] && !is_newer_on_device[members[s][1]];
    entered[s]--;
    is_current && choice % 2 ? CALL_PAIR(delete_pair) : CALL_PAIR(exit_pair);
}

static void swap_members(int s, int choice)
{
    const int u = members[s][0];
    SAY("the host swaps in s%d\n", s);
    struct pair *pair = pairs[s];
    int *old = pair->u;
    pair->u = pair->v;
    pair->v = old;
    members[s][0] = members[s][1];
    members[s][1] = u;
    if (is_present(s)) sum(s, choice % 4);
}

static void repoint(int s, int a, int choice)
{
    const int m = choice % 2;
    if (points_at(s, a)) return;
    for (int k = 0; k < 2; k++) check(members[s][k], choice / 2);
    check(a, choice / 2);
    SAY("the host points s%d.%c at a%d\n", s, "uv"[m], a);
    point(s, m, a);
    if (is_present(s)) send_whole(s, 0);
}

static void swap_in_kernel(int s)
{
    const int u = members[s][0];
    CALL_PAIR(swap_on_device);
    if (is_present(s)) CALL_PAIR(fetch_pair);
    members[s][0] = members[s][1];
    members[s][1] = u;
}

static void swap_between(int m)
{
    const int first = members[0][m], second = members[1][m];
    if (points_at(0, second) || points_at(1, first)) return;
    for (int a = 0; a < ARRAYS; a++) check(a, m);
    const bool by_launch = step % 2 && !owned[0] && !owned[1];
    SAY("the host swaps %c between the structs\n", "uv"[m]);
    point(0, m, second), point(1, m, first);
    for (int s = 0; s < PAIRS; s++)
        if (is_present(s)) by_launch && is_present(!s) ? sum(s, 0) : CALL_PAIR(send_pair);
}

static void reallocate(int a, int choice)
{
    if (is_pool || named[a] || regions_of_array[a]) return;
    for (int k = 0; k < ARRAYS; k++) check(k, choice / 4);
    SAY("the host reallocates a%d\n", a);
    arrays[a] = realloc(arrays[a], (n + choice % 4 * 40) * sizeof **arrays);
    for (int s = 0; s < PAIRS; s++) point(s, 0, members[s][0]), point(s, 1, members[s][1]);
    for (int s = 0; s < PAIRS; s++)
        if (is_present(s) && points_at(s, a)) SAY("send_pair s%d\n", s), send_pair(pairs[s]);
}

static void take_steps(unsigned count);

static void region_of_array(int a, int choice)
{
    int *p = arrays[a];
    SAY("data copy(a%d) {\n", a);
    DO(acc data copy(p[0:n]))
    regions_of_array[a]++, take_steps(choice % 6), regions_of_array[a]--;
    SAY("}\n");
}

static void region_of_pair(int s, int choice)
{
    struct pair *p = pairs[s];
    SAY("data copy(s%d) {\n", s);
    DO(acc data copy(p[0:1]))
    regions_of_pair[s]++, take_steps(choice % 6), regions_of_pair[s]--;
    SAY("}\n");
}

static void by_owner(int s, bool enters)
{
    SAY("%s_owner s%d\n", enters ? "enter" : "exit", s);
    (enters ? enter_owner : exit_owner)(&owners[s]);
    owned[s] = enters;
}

static void by_member(int s, bool enters)
{
#ifdef BY_MEMBER
    if (enters ? !entered[s] : !attached[s]) return;
    enters ? CALL_PAIR(enter_members) : CALL_PAIR(exit_members);
    attached[s] += enters ? 1 : -1;
    for (int m = 0; m < 2; m++) named[members[s][m]] += enters ? 1 : -1;
#endif
    (void)s, (void)enters;
}

static int named_by_member(int a)
{
    int count = 0;
    for (int s = 0; s < PAIRS; s++) count += points_at(s, a) * attached[s];
    return count;
}

static void take_step(unsigned seed)
{
    const int kind = rand_r(&seed) % 22, a = rand_r(&seed) % ARRAYS, s = rand_r(&seed) % PAIRS,
              choice = rand_r(&seed);
    switch (kind) {
    case 0: CALL_ARRAY(enter_array), named[a]++; break;
    case 1: case 2: if (named[a] > named_by_member(a)) CALL_ARRAY(exit_array), named[a]--; break;
    case 3: CALL_PAIR(enter_pair), entered[s]++; break;
    case 4: if (entered[s] > !!attached[s]) leave_pair(s, choice); break;
    case 5: choice % 2 ? CALL_ARRAY(add_bare) : CALL_ARRAY(add_named), store(a, expected[a] + 1); break;
    case 6: case 7: sum(s, choice); break;
    case 8: write_on_host(a, choice); break;
    case 9: check(a, choice); break;
    case 10: if (!attached[s]) swap_members(s, choice); break;
    case 11: if (!attached[s]) repoint(s, a, choice); break;
    case 12: case 13: by_member(s, kind == 12); break;
    case 14: if (!attached[s]) swap_in_kernel(s); break;
    case 15: if (!attached[0] && !attached[1]) swap_between(s); break;
    case 16: reallocate(a, choice); break;
    case 17: region_of_array(a, choice); break;
    case 18: region_of_pair(s, choice); break;
    case 19: overwrite(s, choice); break;
    case 20:
        if (is_present(s) && !named_by_member(members[s][0]))
            sum(s, 0), SAY("add_copied_in a%d\n", members[s][0]), add_copied_in(arrays[members[s][0]]),
                store(members[s][0], expected[members[s][0]] + 1);
        break;
    default: by_owner(s, !owned[s]);
    }
    settle();
}

static void take_steps(unsigned count)
{
    for (const unsigned end = step + count; step < end && step < STEPS;) {
        const unsigned own = (unsigned)rand_r(&state);
        if (!skipped[step++]) take_step(own);
    }
}

static void lay_out(unsigned seed)
{
    is_pool = seed % 2;
    const bool pairs_touch = seed / 2 % 2;
    n = seed / 4 % 8 ? 8 : LONG_ARRAY;
    SAY("%s of %d, structs %s\n", is_pool ? "slices" : "arrays", n, pairs_touch ? "in an array" : "apart");
    int *pool = is_pool ? malloc(ARRAYS * n * sizeof *pool) : NULL;
    /* A pointer to the first would stand for the whole array. */
    struct pair *all = pairs_touch ? calloc(PAIRS + 1, sizeof *all) : NULL;
    for (int a = 0; a < ARRAYS; a++) {
        arrays[a] = is_pool ? pool + a * n : malloc(n * sizeof **arrays);
        expected[a] = 100 * a;
        for (int i = 0; i < n; i++) arrays[a][i] = expected[a];
    }
    for (int s = 0; s < PAIRS; s++) {
        pairs[s] = pairs_touch ? all + 1 + s : malloc(sizeof **pairs);
        owners[s].pair = pairs[s];
        point(s, 0, 2 * s), point(s, 1, 2 * s + 1);
    }
}

static void run(unsigned seed)
{
    lay_out(state = seed);
    if ((is_deep = seed / 32 % 2)) add_bare(arrays[0]), expected[0]++;
    take_steps(STEPS);
    for (int s = 0; s < PAIRS; s++) {
        while (attached[s]) by_member(s, false);
        while (entered[s]) leave_pair(s, 0);
        if (owned[s]) by_owner(s, false);
    }
    for (int a = 0; a < ARRAYS; a++) {
        for (; named[a]; named[a]--) CALL_ARRAY(exit_array);
        check(a, 0);
    }
}

static bool passes(unsigned seed, const bool *left_out)
{
    int status;
    fflush(stdout);
    if (!fork()) {
        if (!is_verbose) close(STDERR_FILENO);
        skipped = left_out;
        run(seed);
        _exit(0);
    }
    return wait(&status) > 0 && status == 0;
}

int main(int argc, char **argv)
{
    const unsigned first = argc > 2 ? atoi(argv[1]) : 0, count = argc > 2 ? atoi(argv[2]) : 1000;
    unsigned failures = 0;
    for (unsigned seed = first; seed < first + count; seed++) {
        bool left_out[STEPS] = {false};
        if (passes(seed, left_out)) continue;
        for (int k = 0; k < 2 * STEPS; k++) {
            if (left_out[k % STEPS]) continue;
            left_out[k % STEPS] = true;
            left_out[k % STEPS] = !passes(seed, left_out);
        }
        printf("seed %u: ", seed);
        is_verbose = true;
        passes(seed, left_out);
        is_verbose = false;
        if (++failures == 20) break;
    }
    printf("%u failed\n", failures);
    return failures != 0;
}
