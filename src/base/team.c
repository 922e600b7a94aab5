/* A job is open from when it is posted until its caller has done its own share. Threads join while
 * it is open, so a thread that wakes late delays nobody. One job runs at a time; a second caller
 * works alone. */
#include "base/team.h"
#include "base/host.h"
#include "base/settings.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_THREADS = 16, /* enough to fill the bus */

    PAUSES = 2048,
    YIELDS = 1024, /* under a millisecond, which bridges the serial steps of one transfer */
    JOINED_MASK = 0xff,
    OPEN = 0x100,
    THREADS_SHIFT = 9,
    JOB_SHIFT = 16
};

static struct {
    atomic_flag busy;
    unsigned started;
    void (*work)(void *, unsigned);
    void *context;
    _Alignas(64) atomic_uint state; /* job number, threads wanted, OPEN, threads at work */
    _Alignas(64) atomic_uint posted;
    atomic_uint sleepers;
} team;

uint64_t rbi_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

bool rbi_spin(unsigned *spins)
{
    if (++*spins > PAUSES)
        sched_yield();
#ifdef __x86_64__
    else
        __builtin_ia32_pause();
#endif
    return *spins < PAUSES + YIELDS;
}

unsigned rbi_team_size(void)
{
    uint64_t asked = rbi_setting_number(RBI_SETTING_THREADS);
    if (asked)
        return (unsigned)RBI_MIN(asked, RBI_MAX_THREADS);
    /* It runs one thread at a time, and takes a thread that never ends for a leak. */
    if (rbi_host_is_valgrind())
        return 1;
    cpu_set_t mask;
    long cores =
        sched_getaffinity(0, sizeof mask, &mask) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&mask);
    return (unsigned)RBI_MAX(1, RBI_MIN(cores, DEFAULT_THREADS));
}

static void await_job(unsigned seen)
{
    for (unsigned spins = 0; atomic_load(&team.posted) == seen;) {
        if (rbi_spin(&spins))
            continue;
        team.sleepers++;
        syscall(SYS_futex, &team.posted, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        team.sleepers--;
    }
}

static bool join(unsigned worker)
{
    unsigned state = atomic_load(&team.state);
    while ((state & OPEN) && worker < (state >> THREADS_SHIFT & 0x7f))
        if (atomic_compare_exchange_weak(&team.state, &state, state + 1))
            return true;
    return false;
}

static void *serve(void *argument)
{
    unsigned worker = (unsigned)(uintptr_t)argument;
    for (;;) {
        unsigned seen = atomic_load(&team.posted);
        if (join(worker)) {
            seen = atomic_load(&team.state) >> JOB_SHIFT;
            team.work(team.context, worker);
            team.state--;
        }
        await_job(seen);
    }
    return NULL;
}

static void forget_threads(void)
{
    team.started = 0;
    team.state = team.posted = team.sleepers = 0;
    atomic_flag_clear(&team.busy);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}

/* If a thread cannot be started, the others do its share. */
static void start_threads(unsigned threads)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    /* The program's signals are for its own threads; faults must still be delivered. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    while (team.started + 1 < threads &&
           !pthread_create(&thread, NULL, serve, (void *)(uintptr_t)(team.started + 1))) {
        pthread_detach(thread);
        team.started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void rbi_team_run(unsigned threads, void (*work)(void *context, unsigned worker), void *context)
{
    if (threads <= 1 || atomic_flag_test_and_set(&team.busy)) {
        work(context, 0);
        return;
    }
    team.work = work;
    team.context = context;
    unsigned job = (atomic_load(&team.posted) + 1) & 0xffff;
    team.state = job << JOB_SHIFT | threads << THREADS_SHIFT | OPEN;
    team.posted = job;
    if (team.sleepers)
        syscall(SYS_futex, &team.posted, FUTEX_WAKE_PRIVATE, RBI_MAX_THREADS, NULL, NULL, 0);
    if (team.started + 1 < threads)
        start_threads(threads);

    work(context, 0);

    team.state &= ~(unsigned)OPEN;
    for (unsigned spins = 0; team.state & JOINED_MASK;)
        rbi_spin(&spins);
    atomic_flag_clear(&team.busy);
}
