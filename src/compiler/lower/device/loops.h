/* The inside of a kernel or routine in the device's text: loop directives become the markers of
 * kernel/markers.h, with the private and reduction variables that go with them. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_LOOPS_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_LOOPS_H

#include "compiler/analysis/program.h"

/* Generated lines, which go around a construct's statement in this order:
 *
 *     RESULT locals, and what reaches variables by reference
 *     open_gangs
 *         firstprivate variables, explicit or implicit
 *         open_body    STATEMENT    close_body
 *     close_gangs
 *     the stores of the results
 *
 * Each pair balances its braces. The first pair names reduction variables only. */
struct kernel_body {
    const char *open_gangs, *open_body, *close_body, *close_gangs;
};

/* Lowers the loop, atomic and cache directives in a compute construct, and its own loop, private
 * and reduction clauses; not its line. The device's edits must by now spell each use of a capture,
 * those in such clauses too, each as a replacement, and close nothing at the statement's end. */
struct kernel_body lower_kernel_body(struct program *program, const struct directive *construct);

/* Lowers `routine`, and the loop, atomic and cache directives outside constructs, in both texts.
 * Call it before any other pass edits the end of a statement. */
void lower_routines(struct program *program);

#endif
