#include "harness.h"

#include <stdio.h>

enum { SKIP = 77 };

rootball_device *device;

int check_nothing_is_left(void **state)
{
    (void)state;
    if (rootball_stat(device, ROOTBALL_STAT_PRESENT_BYTES) == 0)
        return 0;
    rootball_reset(device);
    return 1;
}

static void silence(rootball_severity severity, const char *message, void *context)
{
    (void)severity;
    (void)message;
    (void)context;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fprintf(stderr, "usage: %s DEVICE\n", argv[0]);
        return EXIT_FAILURE;
    }
    device = rootball_open(argv[1]);
    if (!device)
        return strcmp(argv[1], "sim") == 0 ? EXIT_FAILURE : SKIP;
    rootball_set_logger(silence, NULL);
    return test_plans() + test_random() + test_errors() > 0;
}
