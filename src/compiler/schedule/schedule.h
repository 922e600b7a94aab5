/* Turns kernels that are sequential code with markers (kernel/markers.h) into code for many
 * threads. This is all that the rest of the compiler sees of the folder. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_SCHEDULE_H
#define ROOTBALL_COMPILER_SCHEDULE_SCHEDULE_H

#include "compiler/support.h"
#include "kernel/image.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

struct scheduled_kernel {
    LLVMValueRef entry; /* given: the function that calls rootball_kernel. It is used up. */
    /* The names of the external functions that take its place, or null. They are kernels on a GPU,
     * and rbi_cpu_kernel functions elsewhere. */
    const char *variants[RBI_VARIANTS];
    struct text schedule; /* the bytes for rbi_kernel_code.schedule */
};

enum remark_kind {
    REMARK_INFO, /* for --info: what became of a loop */
    REMARK_WARNING,
    REMARK_ERROR
};

struct remark {
    enum remark_kind kind;
    const char *file, *text;
    unsigned line, column;
};

typedef LIST(struct remark) remark_list;

/* `module` is unoptimised, has line tables and the names of its values, is already retargeted to
 * `target`, and holds only what the kernels reach, with internal linkage for all but the entries.
 * kernel/team.c, compiled for the machine, is linked in, with its rootball_team_* functions
 * external. Library functions such as sqrt, fmax and printf are still declarations or intrinsics,
 * and globals still have their symbols.
 *
 * Afterwards no marker is left, and the module is ready for LLVM's optimiser. */
void schedule_kernels(LLVMModuleRef module, LLVMTargetMachineRef target, enum rbi_machine machine,
                      struct scheduled_kernel *kernels, size_t count, remark_list *remarks);

#endif
