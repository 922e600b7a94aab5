/* Handling a refusal, sending messages elsewhere, and finding a member that a shape forgot. */
#include "recipe.h"

#include <rootball.h>

#include <string.h>

struct zone {
    int n;
    int *ids;
    double *masses;
};

static ROOTBALL_SHAPE(ids_shape, struct zone, z)
{
    ROOTBALL_ARRAY(z->ids, z->n);
}

static ROOTBALL_SHAPE(zone_shape, struct zone, z)
{
    ROOTBALL_ARRAY(z->ids, z->n);
    ROOTBALL_ARRAY(z->masses, z->n);
}

static void log_to_file(rootball_severity severity, const char *message, void *file)
{
    if (severity != ROOTBALL_SEVERITY_NOTE)
        (void)fprintf(file, "%s\n", message);
}

int main(void)
{
    rootball_set_logger(log_to_file, stdout);
    rootball_device *device = ROOTBALL_DEFAULT;
    struct zone zones[] = {{1, (int[]){7}, (double[]){0.5}}, {1, (int[]){8}, NULL}};

    EXPECT(!rootball_copyin(device, zones, 2, zone_shape));
    EXPECT(rootball_last_status() == ROOTBALL_ERROR_SHAPE);
    EXPECT(strstr(rootball_last_error(), "zones[1].masses"));

    EXPECT(rootball_copyin(device, zones, 1, ids_shape));
    EXPECT(rootball_verify(device, zones, 1, zone_shape) == ROOTBALL_ERROR_POINTERS);
    EXPECT(strstr(rootball_last_error(), "masses"));
    EXPECT(rootball_delete(device, zones) == ROOTBALL_OK);
    return 0;
}
