/* How a program adds rows to the benchmark's table.
 *
 * bench/run starts every program in the build's bench/programs folder with its own arguments, and
 * joins their rows. Rows with the same work and step stand together, even from different programs,
 * and each is shown as a ratio to the first of them whose method starts with "rootball".
 * A file bench/NAME.cmake builds a program into ${BENCH_PROGRAMS}, with ${BENCH_TABLE_SOURCE}, and
 * adds it to the dependencies of the target bench_programs. */
#ifndef ROOTBALL_BENCH_TABLE_H
#define ROOTBALL_BENCH_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bench_options {
    bool full;  /* --full: slow peers run at full size too, and the largest works run */
    bool quick; /* --quick: tiny sizes, to check that all works */
    int runs;   /* --runs=N: how many timings a median is taken from */
};

/* Reads the command line, or exits with a usage message. */
struct bench_options bench_start(int argc, char **argv);

/* Whether the command line selects this work, or this method (--methods=PATTERN,...). */
bool bench_wants(const char *work);
bool bench_wants_method(const char *method);

/* Whether the command line has a pattern for this work: for those that do not run by default. */
bool bench_names(const char *work);

/* In seconds. */
double bench_now(void);
double bench_median(double *samples, size_t count);

/* A time, for moving `bytes` (or 0). `note` may be NULL; it says so if the time is scaled. */
void bench_row(const char *work, const char *step, const char *method, double seconds, size_t bytes,
               const char *note);
void bench_size_row(const char *work, const char *step, const char *method, size_t bytes);

/* A line under the table: the hardware, or what was skipped and why. */
void bench_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the program, and fails the benchmark. */
void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

#ifdef __cplusplus
}
#endif

#endif
