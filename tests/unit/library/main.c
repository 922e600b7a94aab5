/* library_tests DEVICE SUITE... [-- PATTERN]: runs suites, or some of their tests, on one device.
 */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, EXIT_SKIP = 77 };

extern const struct suite structures_suite, rules_suite, updates_suite, errors_suite, model_suite,
    cxx_suite, scale_suite, threads_suite, faults_suite;

static const struct suite *const suites[] = {&structures_suite, &rules_suite,   &updates_suite,
                                             &errors_suite,     &model_suite,   &cxx_suite,
                                             &scale_suite,      &threads_suite, &faults_suite};

static int usage(void)
{
    (void)fputs("usage: library_tests DEVICE SUITE... [-- PATTERN]\nsuites:", stderr);
    for (size_t i = 0; i < COUNT_OF(suites); i++)
        (void)fprintf(stderr, " %s", suites[i]->name);
    (void)fputs("\n", stderr);
    return EXIT_USAGE;
}

static int run(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(suites); i++)
        if (strcmp(name, suites[i]->name) == 0)
            return _cmocka_run_group_tests(name, suites[i]->tests, suites[i]->count, NULL, NULL);
    return usage();
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[argc - 2], "--") == 0) {
        cmocka_set_test_filter(argv[argc - 1]);
        argc -= 2;
    }
    if (argc < 3)
        return usage();
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    device = rootball_open(argv[1]);
    if (!device)
        return rootball_last_status() == ROOTBALL_ERROR_NO_DEVICE && getenv("TEST_NEEDS_GPU")
                   ? EXIT_SKIP
                   : 1;
    printf("on %s, %s\n", rootball_device_name(device), rootball_device_description(device));
    take_log();
    int failures = 0;
    for (int i = 2; i < argc; i++)
        failures += run(argv[i]) != 0;
    return failures != 0;
}
