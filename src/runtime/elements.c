/* Mistakes in an operand, which generated code looks for before it describes that. */
#include "rootball_acc.h"
#include "runtime/support.h"

/* Old programs write copy(v[n]) and mean v[0:n]. To the standard that is the one element v[n], and
 * it usually lies just past the allocation. */
void rootball_acc_check_element(const struct rootball_acc_directive *directive, const char *written,
                                const char *section, const void *base, long index,
                                unsigned long size, unsigned long room)
{
    const bool is_array = room != 0;
    if (!is_array)
        room = rootball_acc_room(base);
    if (!room || !size || index <= 0 || (unsigned long)index < room / size)
        return;
    /* A pointer that is offset, as for counting from 1, may lie in the block before its own. */
    const bool is_count = index > 1 && (unsigned long)index * size == room;
    if (is_array || is_count ||
        !rootball_acc_room((const char *)base + (unsigned long)index * size))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "%s is one element, and lies outside the allocation\n"
                              "  fix: for that many elements, write %s",
                              written, section),
                     &(struct rbi_origin){NULL, directive->file, directive->line});
}

void rootball_acc_refuse_null(const struct rootball_acc_directive *directive, const char *written,
                              const char *pointer)
{
    rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                          "%s is reached through a null pointer%s%s\n"
                          "  fix: give the directive an if clause that tests that pointer",
                          written, pointer ? ": " : "", pointer ? pointer : ""),
                 &(struct rbi_origin){NULL, directive->file, directive->line});
}

void rootball_acc_refuse_second_name(const struct rootball_acc_directive *directive,
                                     const char *reference, const char *other)
{
    rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                          "'%s' and '%s' are one variable, and this construct changes it\n"
                          "  fix: use one of the names, or put both in a copy clause",
                          reference, other),
                 &(struct rbi_origin){NULL, directive->file, directive->line});
}
