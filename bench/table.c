/* The command line, and rows as tab-separated lines: work, step, method, value, unit, bytes, note.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "table.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_RUNS = 7, MOST_RUNS = 1000 };

static char **patterns;
static int pattern_count;
static const char *methods;

static int parse_runs(const char *text)
{
    char *end = NULL;
    long runs = strtol(text, &end, 10);
    if (*end || runs < 1 || runs > MOST_RUNS)
        bench_fail("--runs takes a number from 1 to %d, not \"%s\"", MOST_RUNS, text);
    return (int)runs;
}

struct bench_options bench_start(int argc, char **argv)
{
    static const struct option known[] = {{"full", no_argument, NULL, 'f'},
                                          {"quick", no_argument, NULL, 'q'},
                                          {"runs", required_argument, NULL, 'r'},
                                          {"methods", required_argument, NULL, 'm'},
                                          {NULL, 0, NULL, 0}};
    struct bench_options options = {false, false, DEFAULT_RUNS};
    for (int option = 0; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'f')
            options.full = true;
        else if (option == 'q')
            options.quick = true;
        else if (option == 'r')
            options.runs = parse_runs(optarg);
        else if (option == 'm')
            methods = optarg;
        else
            bench_fail("usage: [--full] [--quick] [--runs=N] [--methods=PATTERN,...] [WORK]...");
    }
    patterns = argv + optind;
    pattern_count = argc - optind;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    return options;
}

bool bench_names(const char *work)
{
    for (int i = 0; i < pattern_count; i++)
        if (fnmatch(patterns[i], work, 0) == 0)
            return true;
    return false;
}

bool bench_wants(const char *work)
{
    return pattern_count == 0 || bench_names(work);
}

bool bench_wants_method(const char *method)
{
    for (const char *rest = methods; rest && *rest; rest += *rest == ',') {
        char pattern[128];
        int length = (int)strcspn(rest, ",");
        (void)snprintf(pattern, sizeof pattern, "*%.*s*", length, rest);
        if (fnmatch(pattern, method, FNM_CASEFOLD) == 0)
            return true;
        rest += length;
    }
    return !methods;
}

double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

void bench_row(const char *work, const char *step, const char *method, double seconds, size_t bytes,
               const char *note)
{
    printf("%s\t%s\t%s\t%.9g\ts\t%zu\t%s\n", work, step, method, seconds, bytes, note ? note : "");
}

void bench_size_row(const char *work, const char *step, const char *method, size_t bytes)
{
    printf("%s\t%s\t%s\t%zu\tB\t0\t\n", work, step, method, bytes);
}

void bench_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

void bench_fail(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "bench: %s\n", message);
    exit(EXIT_FAILURE);
}
