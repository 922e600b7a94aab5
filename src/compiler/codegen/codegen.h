/* rootball-codegen's steps, in their order.
 *
 *     at each compilation   unit.c      trims clang's module, and adds it to the host's assembly;
 *                                       see also instances.c, host_instructions.c, host_symbols.c
 *     at the link           program.c   joins the units, and keeps what kernels reach
 *                           dispatch.c  turns calls through pointers into direct ones
 *                           local_copies.c  has a kernel and its functions mean the same global
 *       for each machine    machine.c   schedules, optimises and emits, with the help of
 *                                       refusals.c, globals.c, library.c, instrument.c, guards.c,
 *                                       cuda_functions.c, spaces.c, marks.c and cubins.c
 *                           image.c     describes it all to the runtime
 */
#ifndef ROOTBALL_COMPILER_CODEGEN_CODEGEN_H
#define ROOTBALL_COMPILER_CODEGEN_CODEGEN_H

#include "compiler/codegen/library.h"
#include "compiler/codegen/module.h"
#include "compiler/driver/cuda_objects.h"
#include "compiler/options.h"
#include "compiler/schedule/schedule.h"

#define KERNEL_MARKER "rootball_kernel"

/* An array of what a unit keeps though nothing in it may call it: kernels' entries, functions whose
 * address is taken, and vtables. */
#define KEPT_LIST "rootball.kept"

/* Metadata on a symbol: the name by which the link finds the host's, if that is another. */
#define HOST_NAME_KIND "rootball.host"

/* ---- unit.c ---- */

/* Adds the unit's record to `assembly`, and returns the record. */
struct text pack_unit(LLVMModuleRef module, struct text *assembly, unsigned record_flags);

/* ---- host_symbols.c ---- */

/* For a function's const static whose value is computed, or for its guard: that static. Else null.
 */
LLVMValueRef computed_constant_of(LLVMValueRef symbol);

/* `kept` is what goes into KEPT_LIST. */
void tie_to_host(LLVMModuleRef module, const value_list *kept, struct text *assembly);

/* ---- program.c ---- */

struct device_kernel {
    const char *entry; /* the function's name */
    const char *key, *instance;
};

/* What device code finds through the image's table: a variable, or a function or vtable whose
 * address it uses as a value. */
struct host_symbol {
    const char *name;      /* in the module */
    const char *host_name; /* or null if the host has none that the link can reach */
    bool is_variable;
    bool is_constant;    /* device code has a copy of its own, unless the address matters */
    bool may_be_missing; /* the host's compiler makes it only if host code needs it */
    LLVMTypeRef type;
    LLVMValueRef initial; /* for a variable that may be missing */
    LIST(bool) methods;   /* for a vtable: whether each entry is one */
    size_t size;
};

struct device_program {
    const struct options *options;
    LLVMModuleRef module;
    const struct device_library *library;
    cuda_object_list cuda_objects;
    LIST(struct device_kernel) kernels;
    LIST(struct host_symbol) symbols;
    const char *cpu_features; /* those that all kernels were compiled with */
    bool has_debug_info;
    enum warnings warnings;   /* by the link's flags */
    struct map flags_by_file; /* of kernels, to their units' `struct record_header` */
    const char *kept_files;   /* under -save-temps, how their names begin */
};

/* Fills in the module and all that follows it. The module is null if there is no kernel. False
 * after errors. */
bool join_units(struct device_program *program, const struct text *records);

/* ---- dispatch.c ---- */

/* `targets` has the functions and vtables that pointers may lead to. */
void resolve_indirect_calls(const struct device_program *program, const value_list *targets);

/* ---- local_copies.c ---- */

void settle_local_copies(LLVMModuleRef module, remark_list *remarks);

/* ---- refusals.c ---- */

struct lack {
    const char *problem, *fix; /* "calls 'fopen', which a GPU lacks" */
};

/* Why a GPU cannot run the instruction. The problem is null if it can. */
struct lack what_gpus_lack(const struct device_program *program, LLVMValueRef instruction);

/* Adds an error for each thing that the optimised module still needs and a GPU lacks. */
void find_refusals(const struct device_program *program, remark_list *remarks);

/* An error at the instruction's line, with the calls that lead there from a kernel. */
void refuse_instruction(LLVMValueRef instruction, struct lack lack, remark_list *remarks);

/* The file, and the line, of the innermost of its inlined calls that is in no system header. */
const char *users_line(LLVMValueRef instruction, unsigned *line);

/* ---- cuda_functions.c ---- */

bool is_cuda_function(const struct device_program *program, LLVMValueRef function);
bool calls_cuda_functions(const struct device_program *program);

/* For the host's code beside a GPU's. */
void stop_at_cuda_functions(const struct device_program *program);

/* ---- remarks.c ---- */

/* Prints each once, as a compiler would. False if any is an error. */
bool print_remarks(const struct device_program *program, const remark_list *remarks,
                   bool only_errors);

/* ---- globals.c ---- */

/* The pointer to the table on a CPU, of which each thread has its own. */
#define CPU_TABLE "rootball_table"

struct symbol_use {
    unsigned index; /* among the program's symbols */
    bool is_written;
};

typedef LIST(struct symbol_use) symbol_use_list;

struct built_kernel {
    struct scheduled_kernel code;
    symbol_use_list uses;
};

/* Fills in each kernel's uses, and has the module load those addresses from the table. */
void route_through_table(const struct device_program *program, enum rbi_machine machine,
                         struct built_kernel *kernels, remark_list *remarks);

/* ---- instrument.c ---- */

void check_accesses(LLVMModuleRef module);
void check_recursion(LLVMModuleRef module); /* after inlining */

/* ---- loop_checks.c ---- */

/* Before the scheduler, whose decisions these calls leave as they are. */
void check_loops(LLVMModuleRef module, LLVMTargetMachineRef target);

/* After it: the checker reads what was stored, so from now on no store may pass them. */
void order_loop_checks(LLVMModuleRef module);

/* ---- host_instructions.c ---- */

/* Replaces the common x86 intrinsics with code for any machine. */
void expand_host_instructions(LLVMModuleRef module);

/* ---- numbers.c ---- */

/* For a unit whose unions or integers may hold pointers. */
void keep_numbers_and_pointers_apart(LLVMModuleRef module);

/* At the link, for the integers that one unit reads and another casts. */
void heed_other_units_casts(LLVMModuleRef module);

/* ---- guards.c ---- */

void guard_accesses(LLVMModuleRef module);

/* Tells the runtime what kernels allocate and free. */
void guard_heap(LLVMModuleRef module);

/* ---- spaces.c ---- */

/* For a GPU, once the module is optimised. */
void name_address_spaces(LLVMModuleRef module);

/* ---- marks.c ---- */

void mark_stores(LLVMModuleRef module, enum rbi_machine machine, LLVMTargetMachineRef target);

/* ---- machine.c ---- */

struct built_machine {
    struct built_kernel *kernels; /* in the program's order, or null if it was not built */
    unsigned image_flags;
    struct gpu_code {
        struct text ptx;
        LIST(struct text) cubins;
    } gpu[2]; /* the second marks its stores */
};

enum build_goal {
    BUILD_CODE,     /* for the machine that the options ask for */
    BUILD_FALLBACK, /* for the host, beside that */
    BUILD_REFUSALS, /* no code, only to learn what a GPU would refuse */
    BUILD_REMARKS   /* no code, only the schedule's remarks */
};

/* Uses the program's module up. A CPU's code goes to `object_path`. False after errors. */
bool build_machine(const struct device_program *program, enum rbi_machine machine,
                   enum build_goal goal, const char *object_path, struct built_machine *built);

/* ---- targets.c ---- */

LLVMTargetMachineRef open_target(const struct device_program *program, enum rbi_machine machine);
void retarget(LLVMModuleRef module, LLVMTargetMachineRef target);
void write_object(LLVMModuleRef module, LLVMTargetMachineRef target, const char *path);
struct text write_ptx(LLVMModuleRef module, LLVMTargetMachineRef target);

/* ---- cubins.c ---- */

void make_cubins(const struct options *options, struct gpu_code *codes, size_t count);

/* ---- image.c ---- */

/* `machines` is by enum rbi_machine. */
void write_image(const struct device_program *program, const struct built_machine *machines,
                 const char *object_path);

#endif
