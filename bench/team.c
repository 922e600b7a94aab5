/* The threads start once and sleep between jobs. */
#include "team.h"

#include "table.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* As for ROOTBALL_THREADS=0. */
enum { USUAL_LIMIT = 16 };

static struct {
    pthread_barrier_t barrier;
    void (*job)(int thread, void *context);
    void *context;
    size_t units;
    atomic_size_t next;
} team;

int team_size(void)
{
    const char *setting = getenv("ROOTBALL_THREADS");
    long wanted = setting ? strtol(setting, NULL, 10) : 0;
    if (wanted > 0)
        return wanted < TEAM_LIMIT ? (int)wanted : TEAM_LIMIT;
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < USUAL_LIMIT ? count : USUAL_LIMIT;
}

static void join_in(int thread)
{
    pthread_barrier_wait(&team.barrier);
    team.job(thread, team.context);
    pthread_barrier_wait(&team.barrier);
}

static void *serve(void *number)
{
    for (;;)
        join_in(*(const int *)number);
    return NULL;
}

static void start(void)
{
    static int numbers[TEAM_LIMIT];
    pthread_barrier_init(&team.barrier, NULL, (unsigned)team_size());
    for (int i = 1; i < team_size(); i++) {
        pthread_t thread;
        numbers[i] = i;
        if (pthread_create(&thread, NULL, serve, &numbers[i]) != 0)
            bench_fail("cannot start a thread");
        pthread_detach(thread);
    }
}

void team_run(size_t units, void (*job)(int thread, void *context), void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    team.job = job;
    team.context = context;
    team.units = units;
    atomic_store(&team.next, 0);
    if (units > 1)
        join_in(0);
    else
        job(0, context);
}

bool team_claim(size_t *unit)
{
    *unit = atomic_fetch_add_explicit(&team.next, 1, memory_order_relaxed);
    return *unit < team.units;
}
