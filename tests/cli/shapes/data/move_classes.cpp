#include "shapes.h"

#include <cassert>

int main()
{
    float data[2] = {4, 5};
    Tree tree;
    tree.child.reset(new Tree);
    tree.child->weights = {6, 7};
    tree.buffers[1] = {2, data};
    rootball_device *sim = rootball_open("sim");
    Tree *there = rootball_copyin(sim, &tree, 1, Tree_shape);
    assert(there && there->last_row() != tree.last_row() && *there->last_row() == 3);
    assert(there->buffers[1].data != data && there->buffers[1].data[1] == 5);
    there->child->weights[1] = -1;
    assert(tree.child->weights[1] == 7 && rootball_copyout(sim, &tree) == ROOTBALL_OK);
    assert(tree.child->weights[1] == -1);
}
