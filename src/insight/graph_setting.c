/* ROOTBALL_GRAPH: which structures are drawn, and the file that holds them all. */
#include "insight/parts.h"

#include "base/hash.h"

#include <pthread.h>

enum { MOST_PICTURES = 32 }; /* more would not be readable */

/* A structure's newest picture replaces its older one. The file is whole after each. */
void rbi_insight_draw(rootball_device *device, const struct rbi_request *request)
{
    static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
    static struct rbi_map lines_seen;
    static struct rbi_request roots[MOST_PICTURES];
    static rbi_text bodies[MOST_PICTURES];
    static size_t count;
    if (!rbi_wanted.any || !*rbi_wanted.graph || !request->shape ||
        request->shape == rootball_plain)
        return;
    const struct rbi_origin *origin = &request->origin;
    pthread_mutex_lock(&drawing);
    uintptr_t *seen = rbi_map_put(&lines_seen, (uintptr_t)origin->text | !origin->text,
                                  (uintptr_t)origin->file + (uintptr_t)origin->line);
    size_t number = 0;
    while (number < count &&
           (roots[number].host != request->host || roots[number].size != request->size))
        number++;
    rbi_text body = {0};
    if (seen && !(*seen)++ && number < MOST_PICTURES &&
        !rbi_conclude(rbi_draw_structure(device, request, number, &body), origin)) {
        RBI_RELEASE(bodies[number]);
        bodies[number] = body;
        roots[number] = *request;
        count += number == count;
        FILE *file = rbi_open_output("ROOTBALL_GRAPH", rbi_wanted.graph);
        if (file) {
            rbi_write_picture(file, bodies, count);
            rbi_close_output("ROOTBALL_GRAPH", file);
        }
    }
    pthread_mutex_unlock(&drawing);
}
