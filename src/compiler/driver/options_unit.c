/* Linked into a program or shared library, to tell the runtime the wrapper's options. It is built
 * once for each value of UNIT_OPTIONS. */
#include "rootball_acc.h"

static const struct rootball_acc_unit unit = {
    .abi = ROOTBALL_ACC_ABI, .options = UNIT_OPTIONS, .file = "the link command"};

__attribute__((constructor(101))) static void register_unit(void)
{
    rootball_acc_register(&unit);
}

__attribute__((destructor(101))) static void unregister_unit(void)
{
    rootball_acc_unregister(&unit);
}
