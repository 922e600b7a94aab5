// The library's side: pictures, the table and verification. argv[1] is the picture's file.
#include <rootball.h>
#include <stdlib.h>

struct material { double density; const char *name; };
struct probe { struct probe *next; double *samples; };
struct cell { int n; double *flux; int **rows; struct material *material; void *log; };
struct mesh { int count; struct cell *cells; struct probe *probes; };

static ROOTBALL_SHAPE(material_shape, struct material, m) { ROOTBALL_STRING(m->name); }
static ROOTBALL_SHAPE(probe_shape, struct probe, p)
{
    ROOTBALL_OBJECT(p->next, probe_shape);
    ROOTBALL_ARRAY(p->samples, 64);
}
static ROOTBALL_SHAPE(cell_shape, struct cell, c)
{
    ROOTBALL_ARRAY(c->flux, c->n);
    ROOTBALL_TABLE(c->rows, 4, 16);
    ROOTBALL_OBJECT(c->material, material_shape);
    ROOTBALL_KEEP(c->log);
}
static ROOTBALL_SHAPE(mesh_shape, struct mesh, m)
{
    ROOTBALL_OBJECTS(m->cells, m->count, cell_shape);
    ROOTBALL_OBJECT(m->probes, probe_shape);
}

int main(int argc, char **argv)
{
    struct material materials[] = {{1, "water"}, {8, "steel"}, {2, "sand"}};
    int count = atoi(argv[2]);
    struct mesh mesh = {count, calloc(count, sizeof(struct cell)), NULL};
    for (int i = 0; i < count; i++) {
        struct cell *c = &mesh.cells[i];
        *c = (struct cell){8 + i % 9, NULL, malloc(4 * sizeof(int *)), &materials[i % 3], argv};
        c->flux = calloc(c->n, sizeof(double));
        for (int r = 0; r < 4; r++)
            c->rows[r] = calloc(16, sizeof(int));
    }
    for (int i = 0; i < 40; i++) {
        struct probe *probe = malloc(sizeof *probe);
        *probe = (struct probe){mesh.probes, calloc(64, sizeof(double))};
        mesh.probes = probe;
    }
    rootball_device *sim = rootball_open("sim");
    struct mesh *on_device = rootball_copyin(sim, &mesh, 1, mesh_shape);
    for (int i = 0; i < 3; i++)
        rootball_update_device(sim, &mesh, 1, mesh_shape);

    // As a kernel might, which stores pointers that it was given as bits.
    for (int i = 17; i < 20; i++)
        on_device->cells[i].rows[1] = mesh.cells[i].rows[1];
    rootball_status drawn = rootball_draw(sim, &mesh, 1, mesh_shape, argv[1]);
    if (argc > 3 && (rootball_log_table(sim) || !rootball_delete(sim, argv)))
        return 99;
    rootball_copyout(sim, &mesh);
    return drawn;
}
