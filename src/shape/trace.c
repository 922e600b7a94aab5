/* The trace is a walker like the fast one, which keeps an edge for every visit. */
#include "shape/trace.h"
#include "base/hash.h"
#include "shape/visit.h"

enum { RECENT_TABLES = 8, ORDINAL_REACH = 64 };

struct node {
    struct rbi_edge edge;
    struct rbi_block block;
    const struct node *earlier; /* of the same object */
};

struct tracer {
    rootball_walk visitor;
    const struct rbi_request *request;
    unsigned flags;
    enum rbi_step (*each)(struct rbi_edge *edge, void *context);
    void *context;
    bool stopped, out_of_memory;

    struct rbi_arena arena;
    RBI_VECTOR(const struct node *) queue;
    struct rbi_map seen;

    /* The object whose shape is running */
    const struct node *owner, *latest;
    uintptr_t object;
    const struct rbi_edge *tables[RECENT_TABLES];
    size_t next_table;
};

static bool holds(const struct rbi_edge *edge, uintptr_t where)
{
    return edge && where - edge->start < edge->size;
}

/* A pointer outside the object is in a table that the object's shape has brought. */
static const struct rbi_edge *find_table(struct tracer *tracer, uintptr_t where)
{
    for (size_t i = 0; i < RECENT_TABLES; i++)
        if (holds(tracer->tables[i], where))
            return tracer->tables[i];
    for (const struct node *node = tracer->latest; node; node = node->earlier)
        if (holds(&node->edge, where))
            return tracer->tables[tracer->next_table++ % RECENT_TABLES] = &node->edge;
    return NULL;
}

static void find_parent(struct tracer *tracer, struct rbi_edge *edge)
{
    const struct rbi_edge *owner = &tracer->owner->edge;
    bool inside = edge->where - tracer->object < owner->site->size + !rbi_site_has_slot(edge->site);
    const struct rbi_edge *table = inside ? NULL : find_table(tracer, edge->where);
    edge->parent = table ? table : owner;
    edge->in_object = !table;
    edge->object = table ? edge->where : tracer->object;
    const struct node *node = table || !strchr(edge->site->text, '[') ? NULL : tracer->latest;
    for (int reach = ORDINAL_REACH; node && reach--; node = node->earlier) {
        if (node->edge.site == edge->site && node->edge.object == edge->object) {
            edge->ordinal = node->edge.ordinal + 1;
            break;
        }
    }
}

static void infer(const struct tracer *tracer, struct node *node)
{
    struct rbi_edge *edge = &node->edge;
    const struct rbi_target target = rbi_find_target(
        tracer->request, edge->site, tracer->visitor.hints_, edge->pointer, edge->count);
    edge->problem = target.problem;
    if (!target.extent.size || target.problem)
        return;
    node->block = rbi_inferred_block(edge->site, edge->pointer, target.extent.start,
                                     target.extent.start + target.extent.size);
    edge->first =
        (ptrdiff_t)(node->block.objects - edge->pointer) / (ptrdiff_t)RBI_MAX(edge->site->size, 1);
    edge->count = (ptrdiff_t)node->block.count;
    node->block.count = target.is_root ? 0 : node->block.count;
}

static void measure(const struct tracer *tracer, struct node *node)
{
    struct rbi_edge *edge = &node->edge;
    unsigned kind = rbi_site_kind(edge->site);
    if (!rbi_site_has_slot(edge->site)) {
        edge->pointer = edge->where;
        edge->problem = rbi_measure(edge->where, 0, edge->count, edge->site->size, &node->block);
        return;
    }
    const char *problem = rbi_check_slot(edge->where);
    if (problem && kind != ROOTBALL_KIND_KEEP_) {
        edge->problem = problem;
        return;
    }
    edge->pointer = rbi_load64((const void *)edge->where);
    if (edge->site->kind & RBI_FLAG_LEFT) {
        if (tracer->flags & RBI_TRACE_INTO_LEFT) {
            edge->problem = rbi_measure(edge->where, 0, 1, edge->site->size, &node->block);
            return;
        }
        edge->shape = NULL;
    }
    if (kind == ROOTBALL_KIND_STRING_)
        edge->count = rbi_string_count(edge->pointer, edge->site->size);
    if (rbi_points_to_shared(edge->where, edge->first, edge->site->size))
        return;
    if (kind == ROOTBALL_KIND_BLOCK_ || kind == ROOTBALL_KIND_STRING_)
        edge->problem =
            rbi_measure(edge->pointer, edge->first, edge->count, edge->site->size, &node->block);
    else if (edge->pointer && (kind == ROOTBALL_KIND_INFERRED_ ||
                               (kind == ROOTBALL_KIND_KEEP_ && (tracer->flags & RBI_TRACE_KEPT))))
        infer(tracer, node);
}

static bool run_out(struct tracer *tracer)
{
    tracer->stopped = tracer->out_of_memory = true;
    return false;
}

/* Whether `count` objects from `start` on are met for the first time, as such. */
static bool is_new(struct tracer *tracer, const struct node *node, uintptr_t start, size_t count)
{
    uintptr_t how = (uintptr_t)(node->edge.in_input + 2 * (count > 1)) << RBI_ADDRESS_BITS;
    uintptr_t *seen = rbi_map_put(&tracer->seen, start | how, (uintptr_t)node->edge.shape);
    if (!seen)
        return run_out(tracer);
    bool more = *seen < count;
    *seen = RBI_MAX(*seen, count);
    return more;
}

static void run_shape(struct tracer *tracer, const struct node *node, uintptr_t object)
{
    tracer->owner = node;
    tracer->object = object;
    tracer->visitor.input_ = node->edge.in_input;
    node->edge.shape(&tracer->visitor, (const void *)object);
}

static void descend_now(struct tracer *tracer, const struct node *node)
{
    const struct node *owner = tracer->owner;
    uintptr_t object = tracer->object;
    unsigned input = tracer->visitor.input_;
    for (size_t i = 0; i < node->block.count && !tracer->stopped; i++)
        run_shape(tracer, node, node->block.objects + i * node->edge.site->size);
    tracer->owner = owner;
    tracer->object = object;
    tracer->visitor.input_ = input;
}

/* Reports a measured edge, and goes on behind it. */
static bool report(struct tracer *tracer, struct node *node)
{
    struct rbi_edge *edge = &node->edge;
    edge->start = node->block.start;
    edge->size = node->block.size;
    enum rbi_step step = tracer->each(edge, tracer->context);
    tracer->stopped = tracer->stopped || step == RBI_STOP;
    if (step == RBI_DESCEND && edge->shape && node->block.count && !edge->problem) {
        if (rbi_site_kind(edge->site) == ROOTBALL_KIND_MEMBER_)
            descend_now(tracer, node);
        else if (!RBI_PUSH(tracer->queue, node))
            run_out(tracer);
    }
    return !tracer->stopped && !edge->problem;
}

static int visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                 ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct tracer *tracer = (struct tracer *)visitor;
    struct node *node = tracer->stopped ? NULL : rbi_arena_take(&tracer->arena, sizeof *node);
    if (!node)
        return !tracer->stopped && run_out(tracer);
    bool is_const =
        rbi_site_has_slot(site) ? site->kind & ROOTBALL_FLAG_CONST_ : tracer->owner->edge.input;
    *node = (struct node){.edge = {.site = site,
                                   .where = (uintptr_t)where,
                                   .first = first,
                                   .count = count,
                                   .shape = shape == rootball_plain ? NULL : shape,
                                   .input = visitor->input_ || is_const,
                                   .in_input = visitor->input_},
                          .earlier = tracer->latest};
    find_parent(tracer, &node->edge);
    measure(tracer, node);
    tracer->latest = node;
    return report(tracer, node);
}

static void run_queue(struct tracer *tracer)
{
    for (size_t next = 0; next < tracer->queue.count && !tracer->stopped; next++) {
        const struct node *node = tracer->queue.items[next];
        struct rbi_block block = node->block;
        if (block.count > 1 && !is_new(tracer, node, block.objects, block.count))
            continue;
        for (size_t i = 0; i < block.count && !tracer->stopped; i++) {
            uintptr_t object = block.objects + i * node->edge.site->size;
            if (!is_new(tracer, node, object, 1))
                continue;
            tracer->latest = NULL;
            tracer->visitor.hints_ = 0;
            memset(tracer->tables, 0, sizeof tracer->tables);
            run_shape(tracer, node, object);
        }
    }
}

rootball_status rbi_trace(const struct rbi_request *request, unsigned flags,
                          enum rbi_step (*each)(struct rbi_edge *edge, void *context),
                          void *context)
{
    struct tracer tracer = {.visitor = {.visit_ = visit},
                            .request = request,
                            .flags = flags,
                            .each = each,
                            .context = context};
    const struct rbi_origin *origin = &request->origin;
    const rootball_site_ site = {origin->text ? origin->text : "root", origin->file, origin->line,
                                 request->scalar ? ROOTBALL_FLAG_SINGLE_ : 0, request->size};
    struct node root = {
        .edge = {.site = &site,
                 .pointer = (uintptr_t)request->host - (uintptr_t)request->first * request->size,
                 .first = request->first,
                 .count = request->count,
                 .shape = request->shape == rootball_plain ? NULL : request->shape,
                 .input = request->flags & RBI_READ_ONLY}};
    root.edge.problem =
        rbi_measure((uintptr_t)request->host, 0, request->count, request->size, &root.block);
    report(&tracer, &root);
    run_queue(&tracer);
    rbi_arena_release(&tracer.arena);
    RBI_RELEASE(tracer.queue);
    RBI_RELEASE(tracer.seen);
    return tracer.out_of_memory ? rbi_fail_host_memory() : ROOTBALL_OK;
}
