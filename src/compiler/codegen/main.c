/* rootball-codegen: the part of the wrapper that loads LLVM. */
#include "compiler/support.h"

int main(void)
{
    die("rootball-codegen is for rootball-cc to run");
}
