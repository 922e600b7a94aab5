/* Until the markers are written, a kernel is the sequential program. */
#include "compiler/lower/loops.h"

struct kernel_body lower_kernel_body(struct program *program, const struct directive *construct)
{
    (void)program, (void)construct;
    return (struct kernel_body){"", "", "", ""};
}
