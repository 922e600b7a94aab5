/* Recursion that would run off the end of the kernel's stack, and crash with no word. */
#include "check/places.h"
#include "check/queues.h"
#include "check/report.h"

/* Room for the report. What is used by then is three times the most that a GPU's thread can have.
 */
enum { STACK_TO_SPARE = 512 << 10 };

static void word_overflow(struct rbi_message *message, const void *caller)
{
    rbi_say(message,
            "%s: a kernel recursed deeper than a GPU's stack allows\n  the kernel is at %s"
            "\n  fix: see that the recursion ends; if it does, write it as a loop",
            rbi_own_place(caller).text, rbi_place_of_origin(&rbi_checked.kernel->origin).text);
}

/* Before each call that may be recursive. */
RBI_SHARED void rootball_check_stack(void)
{
    if (!rbi_checked.kernel ||
        rbi_acc_kernel_owns((uintptr_t)__builtin_frame_address(0) - STACK_TO_SPARE))
        return;
    rbi_report_worded(word_overflow, RBI_CALLER);
    rbi_stop_program();
}
