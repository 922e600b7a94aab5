// Another file binds a reference to a member that the construct names too.
struct Clock { double step, time; };

double advance(Clock *clock, double &time)
{
    double seen;
#pragma acc kernels
    { time += clock->step; seen = clock->time; }
    return seen;
}
