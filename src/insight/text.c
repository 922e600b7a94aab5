/* Text for people, JSON and DOT. */
#include "insight/text.h"

#include "insight/insight.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* The length of the UTF-8 character here, or 0 if there is none. */
static int character_length(const unsigned char *at)
{
    int length = *at < 0x80 ? 1 : *at < 0xc2 || *at > 0xf4 ? 0 : 2 + (*at >= 0xe0) + (*at >= 0xf0);
    for (int i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

/* Stray bytes are taken for Latin-1, since both formats must be valid UTF-8. */
void rbi_text_quote(rbi_text *text, enum rbi_syntax syntax, const char *raw)
{
    for (const unsigned char *at = (const unsigned char *)raw; *at;) {
        int length = character_length(at);
        if (*at == '"' || *at == '\\')
            rbi_text_add(text, "\\%c", *at);
        else if (*at == '&' && syntax == RBI_DOT)
            rbi_text_add(text, "&amp;");
        else if (*at < ' ')
            rbi_text_add(text, " ");
        else if (!length)
            rbi_text_add(text, "%c%c", 0xc0 | *at >> 6, 0x80 | (*at & 0x3f));
        else
            rbi_text_add(text, "%.*s", length, at);
        at += RBI_MAX(length, 1);
    }
}

struct rbi_words rbi_count_words(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct rbi_words words = {{0}};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            words.text[at++] = ',';
        words.text[at++] = digits[i];
    }
    return words;
}

/* In whole numbers, since the program's locale may write fractions with a comma. */
struct rbi_words rbi_size_words(uint64_t bytes)
{
    struct rbi_words words;
    const char *prefix = "kMGTPE";
    uint64_t tenths = (bytes + 50) / 100;
    for (; tenths >= 10000; prefix++)
        tenths = (tenths + 500) / 1000;
    if (bytes < 1000)
        (void)snprintf(words.text, sizeof words.text, "%" PRIu64 " B", bytes);
    else
        (void)snprintf(words.text, sizeof words.text, "%" PRIu64 ".%" PRIu64 " %cB", tenths / 10,
                       tenths % 10, *prefix);
    return words;
}

void rbi_fold_path(char *path)
{
    char *to = path;
    for (const char *from = path; *from;) {
        size_t digits = *from == '[' ? strspn(from + 1, "-0123456789") : 0;
        *to++ = *from++;
        from += from[digits] == ']' ? digits : 0;
    }
    *to = '\0';
}

FILE *rbi_open_output(const char *setting, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = *name ? strrchr(name + 1, '.') : NULL;
    const char *extension = dot ? dot : path + strlen(path);
    rbi_text own = {0};
    if (rbi_rank() < 0 || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        rbi_text_add(&own, "%s", path);
    else
        rbi_text_add(&own, "%.*s.%d%s", (int)(extension - path), path, rbi_rank(), extension);
    FILE *file = fopen(rbi_text_string(&own), "we");
    if (!file)
        rbi_log(ROOTBALL_SEVERITY_WARNING, "%s: cannot write %s: %s", setting,
                rbi_text_string(&own), strerror(errno));
    RBI_RELEASE(own);
    return file;
}

void rbi_close_output(const char *setting, FILE *file)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        rbi_log(ROOTBALL_SEVERITY_WARNING, "%s: the file is incomplete: %s", setting,
                strerror(errno));
}
