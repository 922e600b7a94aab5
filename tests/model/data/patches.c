/* Random steps on a ring of patches that enter one by one: patches [FIRST COUNT].
 *
 * Each patch has two buffers with ghost cells, perhaps in one pool, and a link to the next patch. The
 * host swaps and replaces buffers with no update, and overwrites them with no fetch. Every value that
 * it reads must be the one that a run with no OpenACC would give.
 *
 * With -DBY_MEMBER, clauses also name the buffers. A run that fails is cut down, and printed. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 6, MOST_PATCHES = 300, ACTIVE = 3, STEPS = 30 };

struct patch { long *u, *v; struct patch *next; };

static struct patch *patches[MOST_PATCHES];
static struct state { long u, v; } expected[MOST_PATCHES];
static int count, ghosts;
static long *pool, stamp;
static bool trades, is_verbose, skipped[STEPS];

#define SAY(...) (is_verbose ? (printf(__VA_ARGS__), fflush(stdout)) : 0)
#define DO(text) _Pragma(#text)
#define LOOP for (int i = -g; i < N + g; i++)
#define OF_PATCH(name, code) static void name(struct patch *p) { const int g = ghosts; (void)g; code }
#define CALL(function, k) (SAY(#function " %d\n", k), function(patches[k]))

OF_PATCH(enter, DO(acc enter data copyin(p[0:1])))
OF_PATCH(copy_out, DO(acc exit data copyout(p[0:1])))
OF_PATCH(discard, DO(acc exit data delete(p[0:1])))
OF_PATCH(send, DO(acc update device(p[0:1])))
OF_PATCH(fetch, DO(acc update self(p[0:1])))
OF_PATCH(add_to_u, DO(acc parallel loop) LOOP p->u[i] += 1;)
OF_PATCH(add_to_v, DO(acc parallel loop present(p[0:1])) LOOP p->v[i] += 10;)
OF_PATCH(pull, DO(acc parallel loop) LOOP p->v[i] = p->next->u[i] + 100;)
OF_PATCH(add_bare, long *u = p->u; DO(acc parallel loop) LOOP u[i] += 1;)
#ifdef BY_MEMBER
OF_PATCH(add_named, DO(acc parallel loop copy(p->u[-g:N + 2 * g])) LOOP p->u[i] += 1;)
#else
#define add_named add_to_u
#define BY_MEMBER 0
#endif

/* The host never writes a value that a buffer has had. */
static long fill(long *buffer)
{
    stamp += 1000000;
    for (int i = -ghosts; i < N + ghosts; i++) buffer[i] = stamp;
    return stamp;
}

static long *allocate(void)
{
    const int size = N + 2 * ghosts;
    return (pool ? (pool += size) - size : (long *)malloc(size * sizeof(long))) + ghosts;
}

static void require(const long *buffer, long value)
{
    for (int i = -ghosts; i < N + ghosts; i++)
        if (buffer[i] != value) SAY("element %d is %ld, not %ld\n", i, buffer[i], value), _exit(1);
}

static void check(int k)
{
    require(patches[k]->u, expected[k].u);
    require(patches[k]->v, expected[k].v);
}

static void swap_own(int k)
{
    struct patch *p = patches[k];
    long *old = p->u;
    SAY("the host swaps in %d\n", k);
    p->u = p->v, p->v = old;
    expected[k] = (struct state){expected[k].v, expected[k].u};
}

static void swap_between(int k, int other)
{
    long *old = patches[k]->u, value = expected[k].u;
    SAY("the host swaps u of %d and %d\n", k, other);
    patches[k]->u = patches[other]->u, patches[other]->u = old;
    expected[k].u = expected[other].u, expected[other].u = value;
}

/* As a move assignment does. */
static void take_from_temporary(int k)
{
    struct patch *p = malloc(sizeof *p);
    *p = (struct patch){allocate(), allocate(), NULL};
    SAY("%d takes over a temporary's u\n", k);
    expected[k].u = fill(p->u) + 1, fill(p->v);
    enter(p), add_to_u(p);
    patches[k]->u = p->u;
    discard(p);
}

static void use_old_buffer(int k)
{
    const int g = ghosts;
    long *old = patches[k]->v, value = expected[k].v;
    SAY("the host replaces v of %d, and a kernel uses the old one\n", k);
    expected[k].v = fill(patches[k]->v = allocate());
    DO(acc parallel loop)
    LOOP old[i] += 5;
    require(old, value + 5);
    CALL(send, k);
}

static void take_step(unsigned seed)
{
    const int k = rand_r(&seed) % ACTIVE, other = rand_r(&seed) % ACTIVE;
    switch (rand_r(&seed) % 13) {
    case 0: CALL(add_to_u, k), expected[k].u += 1; break;
    case 1: CALL(add_to_v, k), expected[k].v += 10; break;
    case 2: CALL(pull, k), expected[k].v = expected[(k + 1) % count].u + 100; break;
    case 3: CALL(add_bare, k), expected[k].u += 1; break;
    case 4: CALL(add_named, k), expected[k].u += 1; break;
    case 5: case 6: swap_own(k); break;
    case 7: if (trades) swap_between(k, other); break;
    case 8: CALL(fetch, k), check(k); break;
    case 9:
        for (int each = 0; trades && each < ACTIVE; each++) CALL(fetch, each);
        SAY("the host overwrites %d\n", k);
        expected[k].u = fill(patches[k]->u), expected[k].v = fill(patches[k]->v);
        CALL(send, k);
        break;
    case 10: if (trades) take_from_temporary(k); break;
    case 11: if (!pool || !(trades || BY_MEMBER)) CALL(fetch, k), use_old_buffer(k); break;
    default: CALL(copy_out, k), check(k), CALL(enter, k);
    }
}

static void run(unsigned seed)
{
    unsigned state = seed;
    count = (int[]){ACTIVE, ACTIVE, 20, MOST_PATCHES}[seed % 4];
    pool = seed / 4 % 2 ? calloc(2 * (count + STEPS) * (N + 4), sizeof *pool) : NULL;
    ghosts = seed / 8 % 2 * 2;
    const bool is_linked_first = seed / 16 % 2;
    trades = seed / 32 % 2;
    SAY("%d patches, %s, %d ghost cells\n", count, pool ? "in a pool" : "apart", ghosts);
    for (int k = 0; k < count; k++) {
        patches[k] = malloc(sizeof **patches);
        *patches[k] = (struct patch){allocate(), allocate(), NULL};
        expected[k].u = fill(patches[k]->u), expected[k].v = fill(patches[k]->v);
    }
    for (int k = 0; k < count && !is_linked_first; k++) enter(patches[k]);
    for (int k = 0; k < count; k++) patches[k]->next = patches[(k + 1) % count];
    SAY("they are linked %s they enter\n", is_linked_first ? "before" : "after");
    for (int k = 0; k < count; k++) (is_linked_first ? enter : send)(patches[k]);
    for (int step = 0; step < STEPS; step++) {
        const unsigned own = (unsigned)rand_r(&state);
        if (!skipped[step]) take_step(own);
    }
    SAY("all leave\n");
    for (int k = 0; k < count; k++) copy_out(patches[k]);
    for (int k = 0; k < count; k++) check(k);
}

static bool fails(unsigned seed, bool shows)
{
    int status;
    fflush(stdout);
    if (!fork()) {
        if (!(is_verbose = shows)) close(STDERR_FILENO);
        run(seed);
        _exit(0);
    }
    wait(&status);
    return status;
}

int main(int argc, char **argv)
{
    const unsigned first = argc > 2 ? atoi(argv[1]) : 0, runs = argc > 2 ? atoi(argv[2]) : 64;
    int failures = 0;
    for (unsigned seed = first; seed < first + runs; seed++) {
        if (!fails(seed, false)) continue;
        failures++;
        for (int step = STEPS; step--;) skipped[step] = true, skipped[step] = fails(seed, false);
        printf("\nseed %u:\n", seed);
        fails(seed, true);
        for (int step = 0; step < STEPS; step++) skipped[step] = false;
    }
    printf("%d failed\n", failures);
    return failures != 0;
}
