/* A structure as a DOT graph, folded by member: one box for all the blocks that a member leads to,
 * and one arrow for all its pointers. A member that leads to a type on the way to it loops back, so
 * a list or a tree is one box. */
#include "insight/parts.h"

#include "base/hash.h"
#include "shape/visit.h"

#include <errno.h>

/* With more boxes than this, a member has one box however it was reached. */
enum { MANY_BOXES = 48 };

struct box {
    const struct box *parent;
    rootball_shape *shape;
    size_t number;
    uint64_t blocks, bytes, absent;
    ptrdiff_t fewest, most;
    char name[RBI_PATH_MAX];
};

struct arrow {
    const struct arrow *embedded_in; /* an embedded struct, which has an arrow that is not drawn */
    struct box *from, *to;
    const rootball_site_ *site;
    bool is_row;
    uint64_t pointers, null, bad;
    const char *fault;
    char example[RBI_PATH_MAX]; /* of a bad one */
};

struct picture {
    rootball_device *device;
    struct rbi_arena arena;
    RBI_VECTOR(struct box *) boxes;
    RBI_VECTOR(struct arrow *) arrows;
    struct rbi_map arrow_of, box_of_site, blocks;
    bool out_of_memory;
};

static void *take(struct picture *picture, size_t size)
{
    void *memory = rbi_arena_take(&picture->arena, size);
    picture->out_of_memory |= !memory;
    return memory ? memset(memory, 0, size) : NULL;
}

static uintptr_t *put(struct picture *picture, struct rbi_map *map, const void *first,
                      uintptr_t second)
{
    uintptr_t *value = rbi_map_put(map, (uintptr_t)first, second);
    picture->out_of_memory |= !value;
    return value;
}

static struct box *box_for(struct picture *picture, const struct rbi_edge *edge, struct box *from)
{
    bool is_object = edge->shape && rbi_site_kind(edge->site) != ROOTBALL_KIND_FLEXIBLE_;
    for (const struct box *above = from; above && is_object; above = above->parent)
        if (above->shape == edge->shape)
            return picture->boxes.items[above->number];
    uintptr_t *shared = put(picture, &picture->box_of_site, edge->site, 0);
    if (!shared || (*shared && picture->boxes.count >= MANY_BOXES))
        return shared ? (struct box *)*shared : NULL;
    struct box *box = take(picture, sizeof *box);
    if (!box || !RBI_PUSH(picture->boxes, box))
        return NULL;
    *box = (struct box){.parent = from, .shape = edge->shape, .number = picture->boxes.count - 1};
    rbi_edge_path(edge, box->name);
    rbi_fold_path(box->name);
    *shared = (uintptr_t)box;
    return box;
}

static bool is_embedded(const struct arrow *arrow)
{
    return arrow && rbi_site_kind(arrow->site) == ROOTBALL_KIND_MEMBER_;
}

static struct arrow *arrow_for(struct picture *picture, const struct rbi_edge *edge)
{
    const struct arrow *before = edge->parent ? edge->parent->note : NULL;
    struct box *from = before ? before->to : NULL;
    const struct arrow *embedded_in = is_embedded(before) ? before : NULL;
    uintptr_t *known = put(picture, &picture->arrow_of, edge->site,
                           embedded_in ? (uintptr_t)embedded_in : (uintptr_t)from);
    if (!known || *known)
        return known ? (struct arrow *)*known : NULL;
    struct arrow *arrow = take(picture, sizeof *arrow);
    if (!arrow || !RBI_PUSH(picture->arrows, arrow))
        return NULL;
    *arrow = (struct arrow){.embedded_in = embedded_in, .from = from, .site = edge->site};
    arrow->is_row = !edge->in_object;
    arrow->to = is_embedded(arrow) ? from : NULL;
    *known = (uintptr_t)arrow;
    return arrow;
}

static void count_block(struct picture *picture, struct box *box, const struct rbi_edge *edge)
{
    uintptr_t *seen = put(picture, &picture->blocks, box, edge->start);
    if (!seen || (*seen)++)
        return;
    box->fewest = box->blocks ? RBI_MIN(box->fewest, edge->count) : edge->count;
    box->most = RBI_MAX(box->most, edge->count);
    box->blocks++;
    box->bytes += edge->size;
    box->absent +=
        rbi_find(picture->device, (const void *)edge->start, edge->size, 0, NULL) == RBI_ABSENT;
}

static void add_edge(struct rbi_edge *edge, enum rbi_pointer_state state, uintptr_t on_device,
                     void *context)
{
    static const char *const faults[] = {[RBI_POINTER_HOST] = "holds a host address",
                                         [RBI_POINTER_RELEASED] = "leads to data that has left",
                                         [RBI_POINTER_WILD] = "holds no device address"};
    (void)on_device;
    struct picture *picture = context;
    struct arrow *arrow = edge->note = picture->out_of_memory ? NULL : arrow_for(picture, edge);
    picture->out_of_memory |= !arrow;
    if (!arrow || is_embedded(arrow))
        return;
    arrow->pointers++;
    arrow->null += !edge->pointer;
    if ((edge->problem || state >= RBI_POINTER_HOST) && !arrow->bad++) {
        arrow->fault = edge->problem ? edge->problem : faults[state];
        rbi_edge_path(edge, arrow->example);
    }
    if (!arrow->to && (edge->size || !edge->parent))
        arrow->to = box_for(picture, edge, arrow->from);
    if (arrow->to && edge->size)
        count_block(picture, arrow->to, edge);
}

/* ---- Writing ---- */

/* "inner.p" of "c->inner.p". */
static void add_member(rbi_text *out, const struct arrow *arrow)
{
    const char *text = arrow->site->text, *cut = strpbrk(text, ".>");
    if (arrow->embedded_in)
        add_member(out, arrow->embedded_in);
    if (*text == '*' || (arrow->is_row && text[strlen(text) - 1] == ']')) {
        rbi_text_add(out, "[]");
        return;
    }
    rbi_text_add(out, "%s", arrow->embedded_in ? "." : "");
    rbi_text_quote(out, RBI_DOT, cut ? cut + 1 : text);
}

static void write_box(rbi_text *out, size_t number, const struct box *box, const char *device)
{
    rbi_text_add(out, "    s%zu_%zu [label=\"", number, box->number);
    rbi_text_quote(out, RBI_DOT, box->name);
    rbi_text_add(out, "\\n%s block%s, %s\\n%s", rbi_count_words(box->blocks).text,
                 rbi_plural(box->blocks), rbi_size_words(box->bytes).text,
                 rbi_count_words((uint64_t)box->fewest).text);
    if (box->most != box->fewest)
        rbi_text_add(out, " to %s", rbi_count_words((uint64_t)box->most).text);
    rbi_text_add(out, " element%s%s", rbi_plural((uint64_t)box->most),
                 box->blocks > 1 ? " each" : "");
    bool all_absent = box->absent && box->absent == box->blocks;
    if (box->absent)
        rbi_text_add(out, "\\n%s%snot on %s", all_absent ? "" : rbi_count_words(box->absent).text,
                     all_absent ? "" : " ", device);
    rbi_text_add(out, "\"%s];\n", all_absent ? ", style=\"rounded,dashed\"" : "");
}

static void write_arrow(rbi_text *out, size_t number, size_t index, const struct arrow *arrow)
{
    unsigned kind = rbi_site_kind(arrow->site);
    if (arrow->to) {
        rbi_text_add(out, "    s%zu_%zu -> s%zu_%zu", number, arrow->from->number, number,
                     arrow->to->number);
    } else {
        const char *end = arrow->null == arrow->pointers ? "null"
                          : kind == ROOTBALL_KIND_KEEP_  ? "not followed"
                          : kind == ROOTBALL_KIND_ALIAS_ ? "alias"
                          : arrow->bad                   ? "unknown"
                                                         : "no data";
        rbi_text_add(out, "    s%zu_end%zu [label=\"%s\", shape=plaintext, style=\"\", ", number,
                     index, end);
        rbi_text_add(out, "fontcolor=gray40];\n    s%zu_%zu -> s%zu_end%zu", number,
                     arrow->from->number, number, index);
    }
    rbi_text_add(out, " [label=\" ");
    add_member(out, arrow);
    if (arrow->null && arrow->null < arrow->pointers)
        rbi_text_add(out, "\\l %s null", rbi_count_words(arrow->null).text);
    if (arrow->bad) {
        rbi_text_add(out, "\\l %s of %s bad:\\l ", rbi_count_words(arrow->bad).text,
                     rbi_count_words(arrow->pointers).text);
        rbi_text_quote(out, RBI_DOT, arrow->example);
        char fault[128];
        (void)snprintf(fault, sizeof fault, "%.*s", (int)strcspn(arrow->fault, "\n"), arrow->fault);
        rbi_text_add(out, "\\l ");
        rbi_text_quote(out, RBI_DOT, fault);
    }
    rbi_text_add(out, " \\l\"%s];\n",
                 arrow->bad  ? ", color=red, fontcolor=red, penwidth=2"
                 : arrow->to ? ""
                             : ", style=dashed, color=gray40, fontcolor=gray40");
}

static void write_structure(const struct picture *picture, const struct rbi_origin *origin,
                            size_t number, rbi_text *out)
{
    const char *device = rootball_device_name(picture->device);
    rbi_text_add(out, "  subgraph cluster_%zu {\n    color=gray70; label=\"%s", number, device);
    if (origin->file) {
        rbi_text_add(out, ", at ");
        rbi_text_quote(out, RBI_DOT, origin->file);
        rbi_text_add(out, ":%d", origin->line);
    }
    rbi_text_add(out, "\";\n");
    for (size_t i = 0; i < picture->boxes.count; i++)
        write_box(out, number, picture->boxes.items[i], device);
    for (size_t i = 0; i < picture->arrows.count; i++) {
        const struct arrow *arrow = picture->arrows.items[i];
        if (arrow->from && !is_embedded(arrow))
            write_arrow(out, number, i, arrow);
    }
    rbi_text_add(out, "  }\n");
}

rootball_status rbi_draw_structure(rootball_device *device, const struct rbi_request *request,
                                   size_t number, rbi_text *body)
{
    struct picture picture = {.device = device};
    rootball_status status = rbi_audit(device, request, 0, add_edge, &picture);
    if (!status && picture.out_of_memory)
        status = rbi_fail_host_memory();
    if (!status && picture.arrows.items[0]->bad)
        status = rbi_fail(ROOTBALL_ERROR_ARGUMENT, "%s %s", picture.arrows.items[0]->example,
                          picture.arrows.items[0]->fault);
    if (!status)
        write_structure(&picture, &request->origin, number, body);
    rbi_arena_release(&picture.arena);
    RBI_RELEASE(picture.boxes);
    RBI_RELEASE(picture.arrows);
    RBI_RELEASE(picture.arrow_of);
    RBI_RELEASE(picture.box_of_site);
    RBI_RELEASE(picture.blocks);
    return status;
}

void rbi_write_picture(FILE *file, const rbi_text *bodies, size_t count)
{
    (void)fputs("digraph rootball {\n"
                "  graph [fontname=Helvetica, fontsize=11, labeljust=l];\n"
                "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
                "fillcolor=\"#e4eefa\"];\n"
                "  edge [fontname=Helvetica, fontsize=10];\n",
                file);
    for (size_t i = 0; i < count; i++)
        (void)fputs(rbi_text_string(&bodies[i]), file);
    (void)fputs("}\n", file);
}

static rootball_status save(const char *path, const rbi_text *body)
{
    FILE *file = fopen(path, "we");
    if (file)
        rbi_write_picture(file, body, 1);
    bool failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || failed)
        return rbi_fail(ROOTBALL_ERROR_FILE, "cannot write the picture to %s: %s", path,
                        strerror(errno));
    return ROOTBALL_OK;
}

rootball_status rootball_draw_(rootball_device *device, const char *path, ROOTBALL_ROOT_PARAMETERS_)
{
    struct rbi_request request =
        rbi_library_request(root, count, size, flags, shape, text, file, line);
    rbi_text body = {0};
    rootball_status status = rbi_check_device(device);
    if (!status && !path)
        return rbi_conclude(rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the picture's path is NULL"),
                            &request.origin);
    if (!status && !(status = rbi_draw_structure(device, &request, 0, &body)))
        status = save(path, &body);
    RBI_RELEASE(body);
    return rbi_conclude(status, &request.origin);
}
