struct shape { int kind; };

struct shape *make_polygon(double *sides);

#pragma acc routine seq
double perimeter(const struct shape *shape);
