struct shape { int kind; };

struct shape *make_polygon(double *sides);
struct shape *make_star(double *tips);
double corners(const struct shape *shape); /* no routine, but its file has device code */

#pragma acc routine seq
double perimeter(const struct shape *shape);
