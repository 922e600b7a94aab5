// No kernel names these members, yet their data gets there: in a list, or by reference.
#include <cstdio>
#include <memory>
#include <vector>

struct node { double *u; node *child[2]; };

static node *grow(int depth)
{
    node *made = new node{new double[2]{1.0 * depth, 1}, {}};
    for (int k = 0; k < 2 && depth; k++) made->child[k] = grow(depth - 1);
    return made;
}

static void gather(node *at, std::vector<node *> &leaves)
{
    if (!at->child[0]) return leaves.push_back(at);
    for (node *each : at->child) gather(each, leaves);
}

static double sum(const node *at) { return at ? at->u[1] + sum(at->child[0]) + sum(at->child[1]) : 0; }

static void leaves_of_a_tree()
{
    node *root = grow(11);
    #pragma acc data copy(root[0:1])
    for (int step = 0; step < 3; step++) {
        std::vector<node *> leaves;
        gather(root, leaves);
        #pragma acc parallel loop copyin(leaves)
        for (size_t k = 0; k < leaves.size(); k++) leaves[k]->u[1] *= 2;
        #pragma acc update self(root[0:1])
        printf("tree %g\n", sum(root));
    }
}

struct mesh { std::vector<double> density, energy; };
struct stage { std::vector<double> &field; };

template <class Body> static void for_all(int n, Body body)
{
    #pragma acc parallel loop
    for (int i = 0; i < n; i++) body(i);
}

static void containers_by_reference()
{
    mesh m{{1, 2}, {3, 4}};
    stage s{m.density};
    #pragma acc data copy(m)
    {
        #pragma acc parallel loop copyin(s)
        for (int i = 0; i < 2; i++) s.field[i] += 10;
        auto &energy = m.energy;
        for_all(2, [&](int i) { energy[i] *= 3; });
    }
    printf("mesh %g %g\n", m.density[1], m.energy[1]);
}

struct patch {
    std::vector<double> values{5, 6};
    void step()
    {
        #pragma acc parallel loop
        for (int i = 0; i < 2; i++) values[i] *= 2;
    }
    void show()
    {
        #pragma acc update self(values.data()[0:2])
        printf("patch %g\n", values[1]);
    }
};

static void objects_behind_owners()
{
    struct { std::vector<std::unique_ptr<patch>> patches; } level;
    for (int k = 0; k < 2; k++) level.patches.emplace_back(new patch);
    #pragma acc data copy(level)
    for (auto &each : level.patches) each->step(), each->show();
}

int main()
{
    containers_by_reference();
    objects_behind_owners();
    leaves_of_a_tree();
}
