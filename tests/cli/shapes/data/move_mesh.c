/* Valid as C, C++ and CUDA. The sim device's memory is the process's, so this plays the kernel. */
#include "shapes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define MOVED(path) assert(there->path != mesh.path && *there->path == *mesh.path)

int main(void)
{
    static double flux[2] = {1, 2}, based[3] = {0, 3, 4}, constants[2] = {5, 6}, history[1];
    static int row[COLUMNS] = {7, 8, 9}, *rows[2] = {row, NULL}, numbers[1] = {10};
    static float weights[1] = {11};
    static char bytes[4] = "abc";
    static struct link second = {13, NULL}, first = {12, &second};
    static cell one = {2, flux, based, flux + 1, constants, rows};
    static struct mesh mesh;
    mesh.count = mesh.tag = mesh.extra.length = 1;
    mesh.cells = &one;
    mesh.spare[1] = one;
    mesh.first = &first;
    mesh.tail = (struct tail *)malloc(sizeof *mesh.tail + 2 * sizeof(int));
    mesh.tail->count = 2;
    mesh.tail->items[0] = mesh.tail->items[1] = 14;
    mesh.name = "mesh";
    mesh.log = stderr;
    mesh.bytes = bytes;
    mesh.history = history;
    mesh.extra.weights = weights;
    mesh.numbers = numbers;

    rootball_device *sim = rootball_open("sim");
    struct mesh *there = rootball_copyin(sim, &mesh, 1, mesh_shape);
    assert(there);
    MOVED(cells->flux);
    MOVED(cells->rows[0]);
    MOVED(spare[1].constants);
    MOVED(name);
    MOVED(extra.weights);
    MOVED(numbers);
    assert(there->cells->cursor == there->cells->flux + 1);
    assert(there->cells->one_based != based && there->cells->one_based[2] == 4);
    assert(there->first->next != &second && there->first->next->value == 13);
    assert(there->tail != mesh.tail && there->tail->items[1] == 14);
    assert(there->bytes != bytes && memcmp(there->bytes, "abc", 4) == 0);
    assert(there->log == stderr && there->history == history && !there->cells->rows[1]);
    there->cells->rows[0][2] = -1;
    there->cells->constants[0] = -1;
    assert(row[2] == 9 && rootball_copyout(sim, &mesh) == ROOTBALL_OK);
    assert(row[2] == -1 && constants[0] == 5 && mesh.cells == &one);

    mesh.tag = 0;
    mesh.number = 12345;
    there = rootball_copyin(sim, &mesh, 1, mesh_shape);
    assert(there && there->number == 12345 && rootball_delete(sim, &mesh) == ROOTBALL_OK);
    free(mesh.tail);
    return 0;
}
