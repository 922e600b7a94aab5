/* Each thread keeps its latest failure. Everything that is said goes through one logger, and a
 * warning that repeats is said once and counted. */
#include "base/hash.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define TEXT_OF(token) #token
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

enum { MESSAGE_MAX = 4096, REMEMBERED_WARNINGS = 256, SUMMARY_MAX = 160 };

/* A call may recover from a step's failure, so the program sees only those that end one. */
static _Thread_local char cause[MESSAGE_MAX], last_error[MESSAGE_MAX];
static _Thread_local rootball_status last_status;

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static rootball_logger *program_logger;
static void *program_context;
static struct warning {
    uint64_t hash, count;
    char summary[SUMMARY_MAX];
} warnings[REMEMBERED_WARNINGS];

const char *rootball_version(void)
{
    return VERSION_TEXT(ROOTBALL_VERSION_MAJOR, ROOTBALL_VERSION_MINOR, ROOTBALL_VERSION_PATCH);
}

rootball_status rootball_last_status(void)
{
    return last_status;
}

const char *rootball_last_error(void)
{
    return last_error;
}

void rootball_set_logger(rootball_logger *logger, void *context)
{
    pthread_mutex_lock(&log_lock);
    program_logger = logger;
    program_context = context;
    pthread_mutex_unlock(&log_lock);
}

rootball_status rbi_fail(rootball_status status, const char *format, ...)
{
    char message[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(cause, message, strlen(message) + 1);
    return status;
}

const char *rbi_cause(void)
{
    return cause;
}

rootball_status rbi_conclude(rootball_status status, const struct rbi_origin *origin)
{
    if (status == ROOTBALL_OK)
        return status;
    if (origin && origin->file)
        rbi_fail(status, "%s:%d: %s", origin->file, origin->line, cause);
    memcpy(last_error, cause, strlen(cause) + 1);
    rbi_log(ROOTBALL_SEVERITY_ERROR, "%s", last_error);
    return last_status = status;
}

int rbi_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && *value >= '0' && *value <= '9')
            return (int)strtol(value, NULL, 10);
    }
    return -1;
}

static bool is_repeat(const char *text)
{
    uint64_t hash = rbi_hash((const unsigned char *)text, strlen(text));
    for (struct warning *warning = warnings; warning < warnings + REMEMBERED_WARNINGS; warning++) {
        if (!warning->count) {
            warning->hash = hash;
            (void)snprintf(warning->summary, SUMMARY_MAX, "%.*s", (int)strcspn(text, "\n"), text);
        }
        if (warning->hash == hash)
            return warning->count++ > 0;
    }
    return false;
}

static void deliver(rootball_severity severity, const char *message)
{
    pthread_mutex_lock(&log_lock);
    bool repeat = severity == ROOTBALL_SEVERITY_WARNING && is_repeat(strchr(message, ':') + 2);
    rootball_logger *logger = program_logger;
    void *context = program_context;
    pthread_mutex_unlock(&log_lock);
    if (repeat)
        return;
    if (logger)
        logger(severity, message, context);
    else
        (void)fprintf(stderr, "%s\n", message);
}

void rbi_log(rootball_severity severity, const char *format, ...)
{
    static const char *const labels[] = {"note", "warning", "error"};
    char message[MESSAGE_MAX];
    int rank = rbi_rank();
    size_t head = (size_t)(rank < 0 ? snprintf(message, 64, "rootball: %s: ", labels[severity])
                                    : snprintf(message, 64, "rootball[rank %d]: %s: ", rank,
                                               labels[severity]));
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message + head, sizeof message - head, format, arguments);
    va_end(arguments);

    size_t size = head + (size_t)RBI_MAX(length, 0) + 1;
    char *whole = size > sizeof message ? rbi_alloc(size) : NULL;
    if (whole) {
        memcpy(whole, message, head);
        va_start(arguments, format);
        (void)vsnprintf(whole + head, size - head, format, arguments);
        va_end(arguments);
    }
    deliver(severity, whole ? whole : message);
    rbi_free(whole, size);
}

__attribute__((destructor)) static void log_repeats(void)
{
    for (const struct warning *warning = warnings; warning < warnings + REMEMBERED_WARNINGS;
         warning++)
        if (warning->count > 1)
            rbi_log(ROOTBALL_SEVERITY_NOTE, "%llu times in all: %s",
                    (unsigned long long)warning->count, warning->summary);
}

void rbi_abort(const char *condition, const char *file, int line)
{
    rbi_log(ROOTBALL_SEVERITY_ERROR, "internal error at %s:%d: %s does not hold", file, line,
            condition);
    abort();
}
