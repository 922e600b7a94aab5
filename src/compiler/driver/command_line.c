/* Sorts the user's arguments. The wrapper's options come out, those of other OpenACC compilers are
 * translated, and all the rest stay the compiler's, in their order and spelling. */
#include "compiler/driver/driver.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Deeper than any build nests response files; one that names itself is left for GCC to refuse. */
enum { MAX_RESPONSE_DEPTH = 8 };

#define OPTIONS_WITH_FREE_VALUES "-o -Xlinker -Xassembler -Xpreprocessor -Xclang -MF -MT -MQ"

struct sorter {
    struct command_line line;
    struct nvidia_options nvidia;
    string_list own;
    size_t taken; /* arguments that did not go to the compiler as they were */
};

string_list split_arguments(const char *text)
{
    const char *at = text;
    string_list words = {0};
    while (*(at += strspn(at, " \t\r\n\v\f"))) {
        struct text word = {0};
        for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1])
                text_append(&word, ++at, 1);
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                text_append(&word, at, 1);
        }
        APPEND(words, text_string(&word));
    }
    return words;
}

/* GCC's own OpenACC stays off, and its offloading with it. Only its choice of a GPU has a use. */
static bool take_gcc_option(const char *argument, string_list *same)
{
    if (!starts_with(argument, "-fopenacc") && !starts_with(argument, "-foffload"))
        return false;
    const char *gpu = strstr(argument, "=sm_");
    unsigned long number = gpu ? strtoul(gpu + strlen("=sm_"), NULL, 10) : 0;
    if (number >= OLDEST_GPU)
        APPEND(*same, format("--gpu=sm_%lu", number));
    return true;
}

static void place_argument(struct sorter *sorter, const char *argument)
{
    if (take_option(&(struct options){0}, argument)) {
        APPEND(sorter->own, argument);
        sorter->taken++;
        return;
    }
    APPEND(sorter->line.for_compiler, argument);
    if (is_one_of(argument, "-c -S") || starts_with(argument, "-save-temps") ||
        is_warning_flag(argument))
        APPEND(sorter->line.for_stages, argument);
}

static void place_all(struct sorter *sorter, const string_list *arguments)
{
    EACH (argument, *arguments)
        place_argument(sorter, *argument);
}

static void sort_arguments(struct sorter *sorter, const string_list *arguments, int depth);

/* A response file stays one, however long, unless it holds options that are not the compiler's. */
static void sort_response_file(struct sorter *sorter, const char *argument, int depth)
{
    struct text contents = {0};
    size_t taken = sorter->taken, before = sorter->line.for_compiler.count;
    if (depth < MAX_RESPONSE_DEPTH && !starts_with(argument, "@/dev/") && !equal(argument, "@-") &&
        read_file(argument + 1, &contents)) {
        string_list words = split_arguments(contents.data);
        sort_arguments(sorter, &words, depth + 1);
    }
    if (sorter->taken == taken) {
        sorter->line.for_compiler.count = before;
        APPEND(sorter->line.for_compiler, argument);
    }
}

static void sort_arguments(struct sorter *sorter, const string_list *arguments, int depth)
{
    for (size_t at = 0; at < arguments->count; at++) {
        const char *argument = arguments->items[at];
        bool has_next = at + 1 < arguments->count;
        string_list same = {0};
        if (has_next &&
            is_one_of(argument, "-tp -gpu -ta --diag_suppress --diag_warning --diag_error"))
            argument = format("%s=%s", argument, arguments->items[++at]);

        if (has_next && is_one_of(argument, OPTIONS_WITH_FREE_VALUES)) {
            APPEND(sorter->line.for_compiler, argument);
            APPEND(sorter->line.for_compiler, arguments->items[++at]);
        } else if (*argument == '@') {
            sort_response_file(sorter, argument, depth);
        } else if (take_gcc_option(argument, &same) ||
                   take_nvidia_option(&sorter->nvidia, argument, &same)) {
            sorter->taken++;
            place_all(sorter, &same);
        } else {
            place_argument(sorter, argument);
        }
    }
}

struct command_line read_command_line(const string_list *arguments)
{
    struct sorter user = {0}, whole = {0};
    sort_arguments(&user, arguments, 0);

    /* What NVIDIA's options imply comes first, so that --acc=sim beside them wins. */
    string_list before = {0}, after = {0};
    settle_nvidia_options(&user.nvidia, &before, &after);
    place_all(&whole, &before);
    add_all(&whole.own, &user.own);
    struct command_line *line = &whole.line;
    add_all(&line->for_compiler, &user.line.for_compiler);
    add_all(&line->for_compiler, &after);
    line->for_stages = user.line.for_stages;
    add_all(&line->for_stages, &whole.own);
    if (contains(&user.own, "--check") && !last_with_prefix(&user.own, "--acc="))
        APPEND(line->for_stages, "--acc=sim");

    EACH (option, line->for_stages)
        take_option(&line->options, *option);
    settle_options(&line->options);
    return *line;
}
