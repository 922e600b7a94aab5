/* Options are matched whole, never by prefix as getopt_long would: all others are GCC's. */
#include "compiler/options.h"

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

bool take_option(struct options *options, const char *argument)
{
    if (starts_with(argument, "--acc="))
        options->target = find_target(argument + strlen("--acc="));
    else if (equal(argument, "--acc"))
        die("--acc needs a target: --acc=gpu, sim, managed or multicore");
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
