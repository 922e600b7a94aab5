/* `rootball info`: the devices that a program would find here, or why not, and the settings. */
#include "tool/info.h"

#include "base/settings.h"
#include "device/devices.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: rootball info [--has DEVICE]\n"
                            "\n"
                            "Lists devices and settings. With --has it prints nothing, and exits\n"
                            "with 0 if DEVICE, such as cuda or sim:1, can be opened, or else 1.\n";

/* Only the first line of the reason: the fixes speak to a program's author. */
static void print_refusal(const char *name)
{
    const char *reason = rbi_cause();
    printf("  %-11s - %.*s\n", name, (int)strcspn(reason, "\n"), reason);
}

static void print_kind(const char *kind)
{
    int count = 0;
    if (rbi_count_devices(kind, &count) != ROOTBALL_OK) {
        print_refusal(kind);
        return;
    }
    for (int number = 0; number < count; number++) {
        char name[32];
        rootball_device *device;
        snprintf(name, sizeof name, "%s:%d", kind, number);
        if (rbi_open(name, &device) == ROOTBALL_OK)
            printf("  %-11s %s\n", name, rootball_device_description(device));
        else
            print_refusal(name);
    }
}

static void print_setting(enum rbi_setting setting)
{
    const struct rbi_setting_row *row = rbi_setting_row(setting);
    const char *value = rbi_setting_text(setting);
    printf("  %s=%s", row->name, value);
    if (strcmp(value, row->fallback) != 0)
        printf("  (default: %s)", row->fallback[0] ? row->fallback : "unset");
    printf("\n      %s", row->meaning);
    if (row->choices[0])
        printf(" [%s]", row->choices);
    putchar('\n');
}

static void print_all(void)
{
    printf("Rootball %s\n\nDevices (openacc and openmp as GCC's runtime sees them)\n",
           rootball_version());
    for (size_t i = 0; rbi_kind_name(i); i++)
        print_kind(rbi_kind_name(i));
    printf("\nSettings\n");
    for (int setting = 0; setting < RBI_SETTING_COUNT; setting++)
        print_setting((enum rbi_setting)setting);
}

int rbi_info_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"has", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'}, {0}};
    const char *wanted = NULL;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option != 'd') {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : RBI_EXIT_USAGE;
        }
        wanted = optarg;
    }
    if (optind < argc) {
        fprintf(stderr, "rootball info: unexpected argument \"%s\"\n%s", argv[optind], usage);
        return RBI_EXIT_USAGE;
    }

    dlopen("libgomp.so.1", RTLD_LAZY); /* as a program built with -fopenacc would have */
    rootball_device *device;
    if (wanted)
        return rbi_open(wanted, &device) == ROOTBALL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    print_all();
    return EXIT_SUCCESS;
}
