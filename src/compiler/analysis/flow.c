/* Members that reach a kernel through a copy:
 *     double *u = grid->u;        or        saxpy(grid->u, ...);
 * Assignments, arguments and results make a graph over keys, in which whatever flows into a used
 * key is used. It ignores order and calling context, so it may follow too much, never too little.
 * A parameter of a function from another unit is a question that the runtime answers. */
#include "compiler/analysis/flow_graph.h"

#include <string.h>

struct flow *new_flow(void)
{
    return allocate(sizeof(struct flow));
}

const char *parameter_key(CXCursor function, int index)
{
    return format("%s#%d", name_of(function), index);
}

const char *flow_key(CXCursor declaration)
{
    if (declaration.kind == CXCursor_FieldDecl)
        return member_key(declaration);
    CXCursor owner = clang_getCursorSemanticParent(declaration);
    if (declaration.kind == CXCursor_ParmDecl) {
        cursor_list siblings = children_of(owner);
        int index = 0;
        EACH (sibling, siblings) {
            if (clang_equalCursors(*sibling, declaration))
                return parameter_key(owner, index);
            index += sibling->kind == CXCursor_ParmDecl;
        }
    }
    return format("@%zu", offset_of(clang_getCanonicalCursor(declaration)));
}

const char *address_key(const char *key)
{
    return format("@&%s", key);
}

string_list *sources_of(struct program *program, const char *target)
{
    string_list *sources = map_get(&program->flow->sources, target);
    if (!sources) {
        sources = allocate(sizeof *sources);
        map_put(&program->flow->sources, target, sources);
        APPEND(program->flow->targets, target);
    }
    return sources;
}

void add_source(struct program *program, const char *target, const char *source)
{
    add_once(sources_of(program, target), source);
}

/* Adds `key` and all that flows into it to the set, and to the list if they are new. */
static void close_over(const struct program *program, const char *key, struct map *set,
                       string_list *list)
{
    string_list waiting = {0};
    APPEND(waiting, key);
    while (waiting.count) {
        key = waiting.items[--waiting.count];
        if (!set_add(set, key))
            continue;
        APPEND(*list, key);
        const string_list *sources = map_get(&program->flow->sources, key);
        for (size_t at = 0; sources && at < sources->count; at++)
            APPEND(waiting, sources->items[at]);
    }
}

static const char *array_key(const char *key)
{
    return format("%s[]", key);
}

void mark_used_as_one(struct program *program, const char *key)
{
    close_over(program, key, &program->flow->used, &program->flow->used_keys);
}

void mark_used(struct program *program, const char *key)
{
    string_list indexed = {0};
    mark_used_as_one(program, key);
    close_over(program, key, &program->flow->indexed, &indexed);
    EACH (each, indexed)
        if (strchr(*each, '.'))
            mark_used_as_one(program, array_key(*each));
}

string_list *handed_to_device(struct program *program)
{
    return &program->flow->handed_over;
}

void conclude_flows(struct program *program)
{
    connect_indirect_calls(program);
    EACH (key, program->flow->handed_over)
        mark_used(program, *key);
}

void gather_used(const struct program *program, const char *key, string_list *keys)
{
    string_list reached = {0};
    close_over(program, key, &(struct map){0}, &reached);
    EACH (each, reached) {
        if (strchr(*each, '.')) {
            add_once(keys, *each);
            add_once(keys, array_key(*each));
        }
    }
}

bool is_used(const struct program *program, const char *key)
{
    return map_get(&program->flow->used, key) != NULL;
}

string_list all_sources(const struct program *program, const char *key)
{
    string_list reached = {0};
    close_over(program, key, &(struct map){0}, &reached);
    return reached;
}

bool may_point_into(const struct program *program, CXCursor pointer, CXCursor target)
{
    const string_list sources = all_sources(program, address_key(flow_key(pointer)));
    return contains(&sources, address_key(flow_key(target)));
}

void mark_with_suffix(struct program *program, const char *key, const char *suffix)
{
    string_list sources = all_sources(program, key);
    EACH (source, sources)
        if (**source != '@')
            mark_used_as_one(program, format("%s%s", *source, suffix));
}

static size_t member_index(struct program *program, const char *key)
{
    for (size_t index = 0; index < program->flow->member_keys.count; index++)
        if (equal(program->flow->member_keys.items[index], key))
            return index;
    APPEND(program->flow->member_keys, key);
    return program->flow->member_keys.count - 1;
}

static bool flows_into(struct program *program, const char *key, const char *parameter)
{
    const char *name = format("into %s", parameter);
    struct map *reached = map_get(&program->flow->sources, name);
    if (!reached) {
        reached = allocate(sizeof *reached);
        close_over(program, parameter, reached, &(string_list){0});
        map_put(&program->flow->sources, name, reached);
    }
    return map_get(reached, key) != NULL;
}

string_list foreign_parameters_for(struct program *program, const char *key)
{
    string_list reached = {0};
    EACH (parameter, program->flow->foreign_parameters)
        if (flows_into(program, key, *parameter))
            APPEND(reached, *parameter);
    return reached;
}

/* `asked` is the member's key, or its array key. Another unit's parameter may well be indexed. */
static const char *test_for(struct program *program, const char *key, const char *asked,
                            const char *suffix)
{
    if (is_used(program, asked))
        return "1";
    struct text test = {0};
    text_add(&test, "(rootball_members_[%zu].used", member_index(program, asked));
    string_list parameters = foreign_parameters_for(program, key);
    EACH (parameter, parameters)
        text_add(&test, " || rootball_members_[%zu].used",
                 member_index(program, format("%s%s", *parameter, suffix)));
    return format("%s)", test.data);
}

const char *usage_test(struct program *program, const char *key)
{
    return test_for(program, key, key, "");
}

const char *array_test(struct program *program, const char *key)
{
    return test_for(program, key, array_key(key), "");
}

const char *suffix_test(struct program *program, const char *key, const char *suffix)
{
    return test_for(program, key, format("%s%s", key, suffix), suffix);
}

/* ---- The unit's table ---- */

void add_consequence(struct program *program, const char *cause, const char *key)
{
    APPEND(program->flow->consequences, (struct member_row){key, false, cause});
}

/* Locals and results are no other unit's business. */
member_rows member_table(struct program *program)
{
    struct flow *flow = program->flow;
    EACH (key, flow->used_keys)
        if (**key != '@' && !ends_with(*key, "#result") && !strstr(*key, "._M_"))
            add_once(&flow->member_keys, *key);
    member_rows rows = {0};
    EACH (key, flow->member_keys)
        APPEND(rows, (struct member_row){*key, is_used(program, *key), NULL});
    EACH (row, flow->consequences)
        if (*row->key != '@' && !is_used(program, row->key))
            APPEND(rows, *row);
    return rows;
}
