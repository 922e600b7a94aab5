/* A launch: finds the kernel, turns the arguments into what it takes, and hands it to the executor
 * of its machine. This is on the path of every compute construct, so it allocates nothing. */
#include "runtime/clauses.h"
#include "runtime/events.h"
#include "runtime/launch/globals.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

static size_t padded(size_t size)
{
    return (size + RBI_STAGED_ALIGNMENT - 1) / RBI_STAGED_ALIGNMENT * RBI_STAGED_ALIGNMENT;
}

static void stage(struct rbi_run *run, const struct rootball_acc_argument *given,
                  struct rootball_acc_result *pointers)
{
    const bool is_result = given->kind == ROOTBALL_ACC_RESULT;
    size_t *used = is_result ? &run->results_size : &run->copies_size;
    run->staged[run->staged_count++] = (struct rbi_staged){(void *)(uintptr_t)given->value,
                                                           given->size, *used, is_result, pointers};
    *used += padded(given->size);
}

/* The device's copy of an argument's variable, or NULL if no byte of it is there. Bytes that were
 * only carried along may be out of date, so those enter as a `copy` would have them. */
static void *device_copy(struct rbi_acc_job *job, const struct rootball_acc_argument *given)
{
    uintptr_t address;
    const enum rbi_presence presence =
        rbi_acc_find(job->device, (uintptr_t)given->value, given->size, 0, &address);
    if (presence == RBI_ABSENT || presence == RBI_NAMED)
        return presence == RBI_NAMED ? (void *)address : NULL;
    const struct rootball_acc_item item = {
        .clause = given->kind == ROOTBALL_ACC_RESULT ? ROOTBALL_ACC_COPY : ROOTBALL_ACC_COPYIN,
        .flags = ROOTBALL_ACC_SHALLOW,
        .text = given->name,
        .base = given->value,
        .size = given->size};
    return (void *)rbi_acc_enter_unlisted(job, &item);
}

/* `job` is NULL on the host. Returns the room that the values of CURRENT arguments need; for those,
 * pointers[i].from is the device's copy, if there is one. */
static size_t take_arguments(struct rbi_run *run, struct rbi_acc_job *job,
                             struct rootball_acc_result *pointers)
{
    size_t room = 0;
    for (size_t i = 0; i < run->launch->argument_count; i++) {
        const struct rootball_acc_argument *given = &run->launch->arguments[i];
        struct rbi_argument *argument = &run->arguments[i];
        *argument = (struct rbi_argument){given->value, given->size, given->host};
        if (given->kind == ROOTBALL_ACC_VALUE)
            continue;
        void *copy = job && given->kind != ROOTBALL_ACC_COPIED ? device_copy(job, given) : NULL;
        pointers[i] =
            (struct rootball_acc_result){copy ? copy : (void *)(uintptr_t)given->value, copy};
        if (given->kind == ROOTBALL_ACC_CURRENT) {
            room += copy ? padded(given->size) : 0;
            continue;
        }
        *argument = (struct rbi_argument){
            &pointers[i], given->kind == ROOTBALL_ACC_RESULT ? sizeof *pointers : sizeof(void *),
            NULL};
        if (job && !copy)
            stage(run, given, &pointers[i]);
    }
    return room;
}

static void read_current_values(struct rbi_run *run, const struct rootball_acc_result *pointers,
                                char *values)
{
    for (size_t i = 0; i < run->launch->argument_count; i++) {
        struct rbi_argument *argument = &run->arguments[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): set for this kind */
        if (run->launch->arguments[i].kind != ROOTBALL_ACC_CURRENT || !pointers[i].from)
            continue;
        if ((run->accelerator->context ? rbi_read_gpu : rbi_read_sim)(
                run, (uintptr_t)pointers[i].from, values, argument->size))
            argument->bytes = values;
        values += padded(argument->size);
    }
}

static void execute(struct rbi_run *run, const struct rbi_acc_launch *event)
{
    bool is_fault = false;
    RBI_ACC_TELL(launching, event);
    const rootball_status status =
        run->accelerator->context ? rbi_run_on_gpu(run, &is_fault) : rbi_run_on_sim(run);
    rbi_end_launch(event->device, event->queue == RBI_NO_QUEUE);
    if (status != ROOTBALL_OK)
        rbi_acc_stop_launch(status, is_fault ? NULL : run->origin, is_fault ? event : NULL);
    RBI_ACC_TELL(launched, event);
}

/* An item's address is that of its base, and an argument may lie further in. */
static void offset_addresses(const struct rbi_run *run,
                             const struct rootball_acc_directive *directive)
{
    for (size_t i = 0; i < run->launch->argument_count; i++) {
        const struct rootball_acc_argument *given = &run->launch->arguments[i];
        const size_t item =
            ((uintptr_t)given->value - (uintptr_t)directive->addresses) / sizeof(void *);
        if (item < directive->item_count)
            directive->addresses[item] =
                (void *)((uintptr_t)directive->addresses[item] + (uintptr_t)given->host -
                         (uintptr_t)directive->items[item].base);
    }
}

/* Arguments and globals may have to enter. Returns what take_arguments does. */
static size_t settle_addresses(struct rbi_run *run, struct rbi_acc_job *job,
                               struct rootball_acc_result *pointers)
{
    for (;;) {
        const uint64_t moves = rbi_move_count(job->device);
        run->staged_count = run->copies_size = run->results_size = 0;
        const size_t room = take_arguments(run, job, pointers);
        rbi_find_globals(run, job);
        if (!rbi_acc_follow_moves(job, moves))
            return room;
        offset_addresses(run, job->directive);
    }
}

static void run_on_device(struct rbi_run *run, struct rbi_acc_job *job,
                          struct rootball_acc_result *pointers)
{
    const size_t room = settle_addresses(run, job, pointers);
    _Alignas(16) char values[room + 1];
    if (job->queue == RBI_NO_QUEUE)
        rbi_acc_drain_queues(job->thread);
    if (run->image->flags & RBI_IMAGE_CALLS_CUDA) { /* nvcc's code marks no store */
        rbi_acc_require(rbi_before_kernel(job->device), run->origin);
        rbi_after_kernel(job->device);
    }
    rbi_acc_begin_launch(job->thread, &run->marks, run->origin);
    run->queue = rbi_accelerator_queue(run->accelerator, job->queue);
    if (room)
        read_current_values(run, pointers, values);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the arguments' last use */
    execute(run, &(struct rbi_acc_launch){job->device, job->directive, job->queue});
}

void rootball_acc_launch(const struct rootball_acc_directive *directive,
                         const struct rootball_acc_launch *launch)
{
    const struct rbi_origin origin = {NULL, directive->file, directive->line};
    struct rbi_acc_job job;
    const bool on_device = rbi_acc_resume_job(&job, directive);
    struct rbi_accelerator *accelerator = on_device ? job.thread->accelerator : NULL;
    const enum rbi_machine machine = !accelerator           ? RBI_MACHINE_HOST
                                     : accelerator->context ? RBI_MACHINE_GPU
                                                            : RBI_MACHINE_SIM;
    struct rbi_loaded_kernel *loaded = rbi_find_kernel(launch->kernel, machine, &origin);
    const struct rbi_image *image = loaded->owner->image;

    struct rbi_argument arguments[launch->argument_count + 1];
    struct rootball_acc_result pointers[launch->argument_count + 1];
    struct rbi_staged staged[launch->argument_count + 1];
    void *globals[image->global_count + 1];
    struct rbi_run run = {.launch = launch,
                          .origin = &origin,
                          .loaded = loaded,
                          .image = image,
                          .kernel = &image->kernels[loaded->index],
                          .accelerator = accelerator,
                          .arguments = arguments,
                          .staged = staged,
                          .globals = globals};
    if (accelerator) {
        run_on_device(&run, &job, pointers);
        return;
    }
    take_arguments(&run, NULL, pointers);
    rbi_find_globals(&run, NULL);
    rbi_run_on_host(&run,
                    directive->condition && (rbi_acc_options() & ROOTBALL_ACC_OPTION_MULTICORE));
}
