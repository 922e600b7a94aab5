/* ROOTBALL_TRACE: the Trace Event format's JSON array, written as the program runs. Viewers accept
 * it without its last bracket, so a crash loses only the newest events. */
#include "insight/parts.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* The buffer is not stdio's, which a forked child would flush a second time. */
enum { BUFFERED = 16384 };

static const char setting[] = "ROOTBALL_TRACE";
static FILE *file;
static rbi_text buffer;
static int process;

static void flush(void)
{
    (void)fputs(rbi_text_string(&buffer), file);
    (void)fflush(file);
    buffer.count = 0;
}

static void add_string(const char *key, const char *value)
{
    rbi_text_add(&buffer, "\"%s\":\"", key);
    rbi_text_quote(&buffer, RBI_JSON, value);
    rbi_text_add(&buffer, "\"");
}

static void add_microseconds(const char *key, uint64_t nanoseconds)
{
    rbi_text_add(&buffer, "\"%s\":%" PRIu64 ".%03" PRIu64 ",", key, nanoseconds / 1000,
                 nanoseconds % 1000);
}

void rbi_timeline_open(const char *path)
{
    if (!(file = rbi_open_output(setting, path)))
        return;
    process = getpid();
    rbi_text_add(&buffer, "[{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{",
                 process);
    add_string("name", program_invocation_short_name);
    rbi_text_add(&buffer, "}}");
    flush();
}

void rbi_timeline_add(const struct rbi_interval *span)
{
    if (!file)
        return;
    rbi_text_add(&buffer, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%ld,", process, span->thread);
    add_microseconds("ts", span->began);
    add_microseconds("dur", span->ended - span->began);
    add_string("name", span->name);
    rbi_text_add(&buffer, ",");
    add_string("cat", span->action);
    rbi_text_add(&buffer, ",\"args\":{\"blocks\":%" PRIu64 ",\"bytes\":%" PRIu64 ",", span->blocks,
                 span->bytes);
    add_string("line", span->place);
    rbi_text_add(&buffer, ",");
    add_string("device", span->device);
    rbi_text_add(&buffer, "}}");
    if (buffer.count >= BUFFERED)
        flush();
}

void rbi_timeline_close(void)
{
    if (!file)
        return;
    rbi_text_add(&buffer, "]\n");
    flush();
    rbi_close_output(setting, file);
    file = NULL;
}
