// An update of one structure leads into another's data, which the host has not touched.
#include <cstdio>
#include <vector>

struct particle {
    double x, v;
};
struct cell {
    std::vector<particle *> members;
};
struct grid {
    double *u;
};
struct solver {
    grid *on;
    double dt;
};
struct heater {
    double *u, dt;
};
struct system {
    particle *all, **active;
    int count;
};

static void cell_lists()
{
    std::vector<particle> particles(12, {1, 0});
    std::vector<cell> cells(3);
#pragma acc data copy(particles) copyin(cells)
    for (int step = 0; step < 3; step++) {
        for (cell &each : cells)
            each.members.clear();
        for (int i = 0; i < 12; i++)
            cells[(i + step) % 3].members.push_back(&particles[i]);
#pragma acc update device(cells)
#pragma acc parallel loop
        for (int k = 0; k < 3; k++)
            for (particle *member : cells[k].members)
                member->x += k + 1;
    }
    std::printf("%g\n", particles[4].x);
}

static void active_list()
{
    struct system s = {new particle[12](), new particle *[12](), 0};
#pragma acc data copy(s)
    for (int step = 0; step < 4; step++) {
        s.count = 0;
        for (int i = step % 3; i < 12; i += 3)
            s.active[s.count++] = &s.all[i];
#pragma acc update device(s.count, s.active[0:s.count])
#pragma acc parallel loop
        for (int i = 0; i < s.count; i++)
            s.active[i]->x += 1;
#pragma acc parallel loop
        for (int i = 0; i < 12; i++)
            s.all[i].v += s.all[i].x;
    }
    std::printf("%g %g\n", s.all[0].x, s.all[0].v);
}

static void shared_grid()
{
    grid g = {new double[8]()};
    solver first = {&g, 1}, second = {&g, 8};
#pragma acc data copy(first) copyin(second)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            first.on->u[i] += second.dt + second.on->u[i];
        second.dt /= 2;
#pragma acc update device(second)
    }
    std::printf("%g\n", g.u[3]);
}

static void view_of_vector()
{
    std::vector<double> u(8);
    heater h = {u.data(), 2};
#pragma acc data copy(u) copyin(h)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            h.u[i] += h.dt;
        h.dt += 1;
#pragma acc update device(h)
    }
    std::printf("%g\n", u[3]);
}

int main()
{
    cell_lists();
    active_list();
    shared_grid();
    view_of_vector();
}
