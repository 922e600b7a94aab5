/* The manual deep copy of standard OpenACC, built by plain GCC: copy in and attach each block. */
#include "measure.h"

#include <openacc.h>

/* ---- Each block of data, for updates ---- */

typedef void transfer(void *host, size_t size);

static void transfer_tree(struct node *node, transfer *move)
{
    if (!node)
        return;
    move(&node->value, sizeof node->value);
    transfer_tree(node->left, move);
    transfer_tree(node->right, move);
}

static void transfer_data(const struct structure *structure, transfer *move)
{
    transfer_tree(structure->tree, move);
    for (size_t i = 0; structure->records && i < structure->count; i++) {
        const struct record *record = &structure->records[i];
        if (record->n)
            move(record->values, record->n * sizeof(uint32_t));
        for (size_t r = 0; r < record->nrows; r++)
            move(record->rows[r], record->ncolumns * sizeof(uint32_t));
    }
}

static void update_device(struct structure *structure)
{
    transfer_data(structure, acc_update_device);
}

static void update_self(struct structure *structure)
{
    transfer_data(structure, acc_update_self);
}

/* ---- In and out ---- */

static void enter(void *slot, size_t size)
{
    if (!size)
        return;
    acc_copyin(*(void **)slot, size);
    acc_attach(slot);
}

static void enter_children(struct node *node)
{
    struct node **children[] = {&node->left, &node->right};
    for (int i = 0; i < 2 && *children[i]; i++) {
        enter(children[i], sizeof *node);
        acc_attach((void **)&(*children[i])->parent);
        enter_children(*children[i]);
    }
}

static void copy_in(struct structure *structure)
{
    if (structure->tree) {
        acc_copyin(structure->tree, sizeof(struct node));
        enter_children(structure->tree);
        return;
    }
    acc_copyin(structure->records, structure->count * sizeof(struct record));
    for (size_t i = 0; i < structure->count; i++) {
        struct record *record = &structure->records[i];
        enter(&record->values, record->n * sizeof(uint32_t));
        enter(&record->rows, record->nrows * sizeof(void *));
        for (size_t r = 0; r < record->nrows; r++)
            enter(&record->rows[r], record->ncolumns * sizeof(uint32_t));
    }
}

static void delete_tree(struct node *node)
{
    if (!node)
        return;
    delete_tree(node->left);
    delete_tree(node->right);
    acc_delete(node, sizeof *node);
}

/* Blocks that hold pointers are deleted, which spares a detach for each pointer. */
static void copy_out(struct structure *structure)
{
    if (structure->tree) {
        update_self(structure);
        delete_tree(structure->tree);
        return;
    }
    transfer_data(structure, acc_copyout);
    for (size_t i = 0; i < structure->count; i++)
        if (structure->records[i].nrows)
            acc_delete(structure->records[i].rows, structure->records[i].nrows * sizeof(void *));
    acc_delete(structure->records, structure->count * sizeof(struct record));
}

/* ---- Kernels ---- */

static uint64_t visit_records(struct record *records, size_t count)
{
    uint64_t sum = 0;
#pragma acc parallel loop gang deviceptr(records) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        struct record record = records[i];
        uint32_t cells = (uint32_t)record.nrows * record.ncolumns;
        uint64_t part = 0;
#pragma acc loop worker vector reduction(+ : part)
        for (uint32_t k = 0; k < record.n + cells; k++) {
            uint32_t at = k < record.n ? k : k - record.n;
            uint32_t *value = k < record.n
                                  ? &record.values[at]
                                  : &record.rows[at / record.ncolumns][at % record.ncolumns];
            part += (*value)++ * (i + 1 + at);
        }
        sum += part;
    }
    return sum;
}

static uint64_t visit_tree(struct node *root, size_t count)
{
    uint64_t sum = 0;
#pragma acc parallel loop deviceptr(root) reduction(+ : sum)
    for (size_t number = 1; number <= count; number++) {
        struct node *node = root;
        const struct node *parent = NULL;
        size_t bit = 1;
        while (2 * bit <= number)
            bit *= 2;
        while (bit /= 2) {
            parent = node;
            node = number & bit ? node->right : node->left;
        }
        sum += node->parent == parent ? node->value * number : 0;
        node->value++;
    }
    return sum;
}

static uint64_t kernel(struct structure *structure)
{
    void *root = acc_deviceptr(structure_root(structure));
    return structure->tree ? visit_tree(root, structure->count)
                           : visit_records(root, structure->count);
}

int main(int argc, char **argv)
{
    static const struct method by_hand = {.name = "GCC by hand",
                                          .peer = DIRECTIVES,
                                          .is_slow = true,
                                          .copy_in = copy_in,
                                          .update_device = update_device,
                                          .update_self = update_self,
                                          .copy_out = copy_out,
                                          .kernel = kernel};
    const struct method *method = &by_hand;
    struct bench_options options = bench_start(argc, argv);
    if (!bench_wants_method(by_hand.name))
        return 0;
    if (acc_get_num_devices(acc_device_not_host) == 0) {
        bench_note("skipped GCC by hand: OpenACC has no device with memory of its own");
        return 0;
    }
    measure_start(options, acc_get_device_type() == acc_device_nvidia);
    for (const struct work *work = works; work->name; work++)
        if (measure_wants(work))
            measure(work, &method, 1);
    return 0;
}
