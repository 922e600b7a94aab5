// The C++ face of pickling: vectors and unique pointers.
#include "rootball_pickle.h"

#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <memory>
#include <vector>

extern "C" {
#include <cmocka.h>
}

namespace
{

struct branch {
    std::vector<double> leaves;
    std::vector<branch> twigs;
    std::unique_ptr<branch> graft;
};

ROOTBALL_SHAPE(branch_shape, branch, b)
{
    ROOTBALL_VECTOR(b->leaves);                      // NOLINT(bugprone-sizeof-container)
    ROOTBALL_VECTOR_OBJECTS(b->twigs, branch_shape); // NOLINT(bugprone-sizeof-container)
    ROOTBALL_UNIQUE_PTR(b->graft, branch_shape);
}

void containers_return_without_spare_capacity(void ** /*state*/)
{
    branch tree;
    tree.leaves.reserve(100);
    tree.leaves.assign({1, 2, 3});
    tree.twigs.resize(2);
    tree.twigs[0].leaves.reserve(10);
    tree.twigs[1].graft.reset(new branch);
    tree.twigs[1].graft->leaves.push_back(7);

    void *image = nullptr;
    size_t size = 0;
    const branch *copy = nullptr;
    assert_int_equal(rootball_pickle(&tree, 1, branch_shape, &image, &size), ROOTBALL_OK);
    assert_int_equal(rootball_unpickle(image, size, &copy, nullptr, branch_shape), ROOTBALL_OK);
    std::free(image);

    assert_true(copy->leaves == tree.leaves && copy->leaves.data() != tree.leaves.data());
    assert_int_equal(copy->leaves.capacity(), 3);
    assert_int_equal(copy->twigs.size(), 2);
    assert_int_equal(copy->twigs[0].leaves.capacity(), 0);
    assert_true(!copy->graft && copy->twigs[1].graft->leaves.at(0) == 7);
    assert_int_equal(rootball_free_unpickled(copy), ROOTBALL_OK);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {cmocka_unit_test(containers_return_without_spare_capacity)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
