// One member points at a number inside an array of structs, which goes on behind it.
#include <stdio.h>
#include <stdlib.h>

struct cell { double level, *flux; };
struct mesh { struct cell *cells; double *probe; };

int main(void)
{
    struct mesh m = { malloc(10 * sizeof *m.cells), NULL };
    for (int c = 0; c < 10; c++)
        m.cells[c] = (struct cell){ c, calloc(2, sizeof(double)) };
    m.probe = &m.cells[3].level;
    #pragma acc parallel loop copy(m)
    for (int c = 0; c < 10; c++) m.cells[c].flux[1] = *m.probe + c;
    printf("%g\n", m.cells[9].flux[1]);
    return 0;
}
