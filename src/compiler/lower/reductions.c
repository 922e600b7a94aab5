/* Until the markers are written, only what a reduction clause names is a result. */
#include "compiler/lower/reductions.h"
#include "compiler/analysis/schedule.h"

enum sharing sharing_of(struct program *program, const struct directive *construct,
                        const struct variable *variable)
{
    return variable->type.form != FORM_ARRAY && variable->type.form != FORM_POINTER &&
                   is_reduced_within(program, construct, variable->name)
               ? SHARING_RESULT
               : SHARING_PLAIN;
}

bool is_private_use(struct program *program, const struct directive *construct,
                    const struct variable *variable, size_t index)
{
    (void)program, (void)construct, (void)variable, (void)index;
    return false;
}
