/* Options are matched whole, never by prefix as getopt_long would: all others are GCC's. */
#include "compiler/options.h"

#include <stdlib.h>
#include <string.h>

/* In the order of enum target. */
static const char *const target_names[] = {"gpu", "sim", "managed", "multicore"};

static enum target find_target(const char *name)
{
    for (size_t target = 0; target < COUNT_OF(target_names); target++)
        if (equal(name, target_names[target]))
            return (enum target)target;
    die("no target \"%s\"; --acc= takes gpu, sim, managed or multicore", name);
}

static unsigned find_gpu(const char *name)
{
    const char *digits = starts_with(name, "sm_") ? name + strlen("sm_") : "";
    size_t length = strspn(digits, "0123456789");
    unsigned number = length <= 3 && !digits[length] ? (unsigned)strtoul(digits, NULL, 10) : 0;
    if (number < OLDEST_GPU)
        die("no GPU \"%s\"; --gpu= takes sm_%d or a later one, such as sm_80 or sm_90", name,
            OLDEST_GPU);
    return number;
}

bool take_option(struct options *options, const char *argument)
{
    if (starts_with(argument, "--acc="))
        options->target = find_target(argument + strlen("--acc="));
    else if (equal(argument, "--acc"))
        die("--acc needs a target: --acc=gpu, sim, managed or multicore");
    else if (starts_with(argument, "--gpu="))
        options->gpu = find_gpu(argument + strlen("--gpu="));
    else if (equal(argument, "--fast-kernel-math"))
        options->fast_math = true;
    else if (equal(argument, "--check"))
        options->check = true;
    else if (equal(argument, "--shallow"))
        options->shallow = true;
    else if (equal(argument, "--info"))
        options->info = true;
    else if (equal(argument, "--show-source"))
        options->show_source = true;
    else
        return false;
    return true;
}

void settle_options(struct options *options)
{
    if (!options->check)
        return;
    if (options->target == TARGET_MANAGED || options->target == TARGET_MULTICORE)
        die("--check runs on the sim device, and cannot be combined with --acc=%s",
            target_names[options->target]);
    options->target = TARGET_SIM;
}

bool is_warning_flag(const char *flag)
{
    return is_one_of(flag, "-w -Werror -Wno-error -W" WARNING_NAME " -Wno-" WARNING_NAME
                           " -Werror=" WARNING_NAME " -Wno-error=" WARNING_NAME);
}

enum warnings read_warning_flags(const string_list *flags)
{
    bool all_are_errors = false, is_off = false;
    const char *own_choice = NULL;
    EACH (flag, *flags) {
        if (is_one_of(*flag, "-Werror -Wno-error"))
            all_are_errors = equal(*flag, "-Werror");
        if (is_one_of(*flag, "-Werror=" WARNING_NAME " -Wno-error=" WARNING_NAME))
            own_choice = *flag;
        if (is_one_of(*flag, "-W" WARNING_NAME " -Wno-" WARNING_NAME " -Werror=" WARNING_NAME))
            is_off = equal(*flag, "-Wno-" WARNING_NAME);
    }
    if (is_off || contains(flags, "-w"))
        return WARNINGS_SILENT;
    bool is_error = own_choice ? starts_with(own_choice, "-Werror") : all_are_errors;
    return is_error ? WARNINGS_FATAL : WARNINGS_SHOWN;
}
