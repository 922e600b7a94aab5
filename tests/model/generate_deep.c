/* Programs that lean on deep copies. One or two structs have a few arrays each, in various forms.
 * A program picks its steps as it runs, so each run is another scenario. It notes which arrays a
 * kernel has changed, and updates them before the host looks. */
#include "generate_data.h"

enum form {
    PLAIN,
    GROWING,   /* a block of its own, with spare room */
    FROM_ONE,  /* the pointer is one element before it */
    WITH_END,  /* reached from an end pointer */
    ONLY_END,  /* and from no other */
    IN_UNION,  /* beside a union of the same type that holds a number */
    ROWS,      /* a table of rows of two */
    CELLS,     /* structs that each point to an element, in an array with spare room */
    LIST,      /* nodes that each hold one */
    BEHIND,    /* in a struct that the root points to */
    WITH_VIEW, /* read through a second, const pointer */
    DANGLING,  /* beside a pointer to a freed block, which a flag keeps kernels from using */
    FORMS
};

enum { MOST_MEMBERS = 4, MOST_ROOTS = 2 };

struct root {
    const char *members, *clause, *object; /* as in "p->", "p[0:1]" and "*p" */
    bool is_entered, is_by_hand[MOST_MEMBERS];
};

static int id, member_count, made_count, root_count;
static enum form forms[MOST_MEMBERS];
static struct root roots[MOST_ROOTS];
static bool is_deep; /* it relies on inference from its start, so names need no updates or swaps of
                        their own */

static bool needs_own_update(const struct root *root, int m)
{
    return root->is_by_hand[m] && !is_deep;
}

/* ---- Forms ---- */

static void write_member(int m)
{
    switch (forms[m]) {
    case WITH_END:
        line("    real%d *m%d, *end%d;", id, m, m);
        break;
    case DANGLING:
        line("    real%d *m%d; struct cell%d *gone%d;", id, m, id, m);
        break;
    case IN_UNION:
        line("    union { real%d *values; long number; } m%d, id%d;", id, m, m);
        break;
    case ROWS:
        line("    real%d **m%d;", id, m);
        break;
    case CELLS:
        line("    struct cell%d *m%d;", id, m);
        break;
    case LIST:
        line("    struct node%d *m%d;", id, m);
        break;
    case BEHIND:
        line("    struct inner%d *m%d;", id, m);
        break;
    case WITH_VIEW:
        line("    real%d *m%d; const real%d *view%d;", id, m, id, m);
        break;
    default:
        line("    real%d *m%d;", id, m);
    }
}

static void write_types(void)
{
    line("typedef %s real%d;", ONE_OF("double", "double", "float", "long", "int", "char"), id);
    line("struct cell%d { long id; real%d *value; };", id, id);
    line("struct node%d { struct node%d *next; real%d value; };", id, id, id);
    line("struct inner%d { int n; real%d *values; };", id, id);
    line("static inline real%d *nth%d(struct node%d *node, int i)", id, id, id);
    line("{ while (i--) node = node->next; return &node->value; }");
    line("struct root%d {\n    int n;", id);
    for (int m = 0; m < member_count; m++)
        write_member(m);
    line("    real%d *log; /* no kernel uses it */\n};", id);
}

static const char *element(const char *s, int m, bool is_read)
{
    switch (forms[m]) {
    case FROM_ONE:
        return text("%sm%d[i + 1]", s, m);
    case WITH_END:
        return text("%send%d[i - (%send%d - %sm%d)]", s, m, s, m, s, m);
    case ONLY_END:
        return text("%sm%d[i - %sn]", s, m, s);
    case DANGLING:
        return text("%sm%d[%sn ? i : *%sgone%d[i].value != 0]", s, m, s, s, m);
    case IN_UNION:
        return text("%sm%d.values[i + (%sid%d.number != 5000000)]", s, m, s, m);
    case ROWS:
        return text("%sm%d[i / 2][i %% 2]", s, m);
    case CELLS:
        return text("%sm%d[i].value[%sm%d[i].id - 5000000]", s, m, s, m);
    case LIST:
        return text("*nth%d(%sm%d, i)", id, s, m);
    case BEHIND:
        return text("%sm%d->values[i]", s, m);
    case WITH_VIEW:
        return text("%s%s%d[i]", s, is_read ? "view" : "m", m);
    default:
        return text("%sm%d[i]", s, m);
    }
}

static void allocate(const struct root *root, int m)
{
    const char *s = root->members, *a = text("%sm%d", s, m);
    const char *array = text("(real%d *)place(n * sizeof(real%d))", id, id);
    switch (forms[m]) {
    case GROWING:
        line("%s = place_alone(n * sizeof *%s);", a, a);
        break;
    case FROM_ONE:
        line("%s = %s - 1;", a, array);
        break;
    case WITH_END:
        line("%s = %s; %send%d = %s + n;", a, array, s, m, a);
        break;
    case ONLY_END: /* docs/limits.md: in a pool, its slice would be what follows it */
        line("%s = (real%d *)place_unshared(n * sizeof(real%d)) + n;", a, id, id);
        break;
    case DANGLING:
        line("%s = %s; free(%sgone%d = malloc(n * sizeof(real%d)));", a, array, s, m, id);
        break;
    case IN_UNION:
        line("%s.values = %s; %sid%d.number = 5000000;", a, array, s, m);
        break;
    case ROWS:
        line("%s = place(n / 2 * sizeof *%s);", a, a);
        line("for (int i = 0; i < n / 2; i++) %s[i] = place(2 * sizeof **%s);", a, a);
        break;
    case CELLS:
        line("%s = %s(n * sizeof *%s);", a, ONE_OF("place", "place_alone"), a);
        line("for (int i = 0; i < n; i++)");
        line("    %s[i] = (struct cell%d){5000000, place(sizeof(real%d))};", a, id, id);
        break;
    case LIST:
        line("%s = NULL;\nfor (int i = 0; i < n; i++) {", a);
        line("    struct node%d *node = place(sizeof *node);", id);
        line("    node->next = %s; %s = node;\n}", a, a);
        break;
    case BEHIND:
        line("%s = place(sizeof *%s); *%s = (struct inner%d){n, %s};", a, a, a, id, array);
        break;
    case WITH_VIEW:
        line("%sview%d = %s = %s;", s, m, a, array);
        break;
    default:
        line("%s = %s;", a, array);
    }
    line("FILL(%s, n);", element(s, m, false));
}

static bool has_section(int m)
{
    return forms[m] == PLAIN || forms[m] == GROWING || forms[m] == FROM_ONE;
}

static const char *section(const struct root *root, int m)
{
    return text("%sm%d[%d:n]", root->members, m, forms[m] == FROM_ONE);
}

/* ---- Updates ---- */

/* The program's note that a kernel has changed an array. */
static const char *changed(const struct root *root, int m)
{
    return text("changed[%d][%d]", (int)(root - roots), m);
}

static void fetch_section(const struct root *root, int m)
{
    line("#pragma acc update self(%s) if(%s)", section(root, m), changed(root, m));
    line("%s = 0;", changed(root, m));
}

static void fetch_root(const struct root *root)
{
    line("#pragma acc update self(%s)", root->clause);
    for (int m = 0; m < member_count; m++) {
        if (needs_own_update(root, m))
            fetch_section(root, m);
        line("%s = 0;", changed(root, m));
    }
}

static void fetch(const struct root *root, int m)
{
    if (!root->is_entered)
        return;
    line("if (%s) {", changed(root, m));
    if (has_section(m) && chance(2))
        fetch_section(root, m);
    else
        fetch_root(root);
    line("}");
}

/* ---- Steps ---- */

static const char *clauses_for(const struct root *root, const struct root *other)
{
    const char *clauses = "";
    if (chance(2))
        clauses = text("%s(%s)", root->is_entered && chance(2) ? "present" : "copy", root->clause);
    return other != root && chance(2) ? text("%s copyin(%s)", clauses, other->clause) : clauses;
}

/* A kernel reaches its target through the struct, a copy of that, or a bare pointer. */
static void launch(const struct root *root, int m)
{
    const struct root *other = &roots[pick(root_count)];
    const char *target = element(root->members, m, false), *clauses = "";
    const int way = root->is_by_hand[m] ? 0 : pick(8);
    line("{");
    if (way == 1) {
        line("struct root%d copy = %s;", id, root->object);
        target = element("copy.", m, false);
    } else if (way == 2 && has_section(m)) {
        /* docs/limits.md: one with an offset is taken for a part of present data. */
        const int offset = root->is_entered ? pick(3) : 0;
        line("real%d *bare = %sm%d%s;", id, root->members, m, offset ? text(" + %d", offset) : "");
        target = text("bare[i + %d]", (forms[m] == FROM_ONE) - offset);
    } else if (way == 2 && forms[m] == CELLS) {
        line("struct cell%d *bare = %sm%d;", id, root->members, m);
        target = "*bare[i].value";
    } else {
        clauses = clauses_for(root, other);
    }
    write_kernel(clauses, "0", way == 1 || way == 2 || chance(2) ? "n" : text("%sn", root->members),
                 target, element(other->members, pick(member_count), true));
    line("%s = %d; }", changed(root, m), root->is_entered);
}

/* Only a member that some kernel uses is sure to be on the device, for an update to name. */
static void write_on_host(const struct root *root, int m)
{
    const bool may_name = has_section(m) && chance(2);
    line("if (%s) {", needs_own_update(root, m) ? "1" : may_name ? changed(root, m) : "0");
    line("FILL(%s, n);", element(root->members, m, false));
    if (root->is_entered && has_section(m))
        line("#pragma acc update device(%s)", section(root, m));
    line("%s = 0;\n} else {", changed(root, m));
    if (root->is_entered)
        fetch_root(root);
    line("FILL(%s, n);", element(root->members, m, false));
    if (root->is_entered)
        line("#pragma acc update device(%s)", root->clause);
    line("}");
}

/* The host overwrites what kernels have stored, and has not fetched. */
static void reset_on_host(const struct root *root)
{
    for (int m = 0; m < member_count; m++) {
        line("FILL(%s, n); %s = 0;", element(root->members, m, false), changed(root, m));
        if (needs_own_update(root, m))
            line("#pragma acc update device(%s)", section(root, m));
    }
    if (root->is_entered)
        line("#pragma acc update device(%s)", root->clause);
}

static void swap(const struct root *root, int m, int other)
{
    const char *s = root->members;
    if (forms[m] == CELLS) {
        line("SWAP(%sm%d[0].value, %sm%d[n - 1].value);", s, m, s, m);
    } else if (forms[m] == ROWS) {
        line("SWAP(%sm%d[0], %sm%d[n / 2 - 1]);", s, m, s, m);
    } else if (has_section(m) && forms[m] == forms[other] && !needs_own_update(root, m) &&
               root->is_by_hand[m] == root->is_by_hand[other]) {
        line("SWAP(%sm%d, %sm%d);", s, m, s, other);
        line("SWAP(%s, %s);", changed(root, m), changed(root, other));
    }
    if (!chance(3))
        launch(root, m);
}

/* The two structs exchange an array. */
static void trade(int m)
{
    const struct root *a = &roots[0], *b = &roots[1];
    if (root_count < 2 || !has_section(m) || a->is_entered != b->is_entered || a->is_by_hand[m] ||
        b->is_by_hand[m])
        return;
    line("SWAP(%sm%d, %sm%d);", a->members, m, b->members, m);
    line("SWAP(%s, %s);", changed(a, m), changed(b, m));
}

static void grow(const struct root *root, int m)
{
    if (forms[m] != GROWING || root->is_by_hand[m])
        return;
    const bool has_updates = root->is_entered && chance(2);
    if (has_updates)
        fetch_root(root);
    line("%sm%d = realloc(%sm%d, (n + pick(2) * pick(5000)) * sizeof(real%d));", root->members, m,
         root->members, m, id);
    if (has_updates)
        line("#pragma acc update device(%s)", root->clause);
    launch(root, m);
}

static void step(const struct root *root)
{
    const int m = pick(member_count);
    switch (pick(10)) {
    case 0:
        write_on_host(root, m);
        break;
    case 1:
        line("FILL(%slog[i], n);", root->members);
        break;
    case 2:
        swap(root, m, pick(member_count));
        break;
    case 3:
        grow(root, m);
        break;
    case 4:
        fetch(root, m);
        line("SHOW(\"%sm%d\", %s, n);", root->members, m, element(root->members, m, true));
        break;
    case 5:
        reset_on_host(root);
        break;
    case 6:
        trade(m);
        break;
    default:
        launch(root, m);
    }
}

static void steps(int most)
{
    const int count = pick(most + 1);
    if (!count)
        return;
    line("for (int left = pick(%d); left--;) switch (pick(%d)) {", 3 * count, count);
    for (int i = 0; i < count; i++) {
        line("case %d:;", i);
        step(&roots[pick(root_count)]);
        line("break;");
    }
    line("}");
}

/* ---- Lifetimes ---- */

static void make_root(struct root *root)
{
    const int log_at = pick(member_count);
    line("%sn = n;", root->members);
    for (int m = 0; m < member_count; m++) {
        allocate(root, m);
        if (m == log_at)
            line("%slog = place(n * sizeof(real%d)); FILL(%slog[i], n);", root->members, id,
                 root->members);
    }
}

static void move_by_hand(struct root *root, bool entering)
{
    for (int m = 0; m < member_count; m++) {
        if (entering ? !has_section(m) || !chance(3) : !root->is_by_hand[m])
            continue;
        line("#pragma acc %s(%s)", entering ? "enter data copyin" : "exit data copyout",
             section(root, m));
        root->is_by_hand[m] = entering;
        line("%s = 0;", changed(root, m));
    }
}

/* Each root is filled just before it enters, so the second may share a pool that is there already;
 * its pointers may have been set by then. */
static void live(int index)
{
    enum { NO_REGION, REGION, ENTER_EXIT, UPDATE_DELETE, KINDS } kind = pick(KINDS);
    struct root *root = &roots[index];
    const bool is_last = index + 1 == MOST_ROOTS || chance(2);
    if (made_count == index)
        make_root(&roots[made_count++]);
    if (!is_last && chance(2))
        make_root(&roots[made_count++]);
    for (int m = 0; m < member_count; m++)
        line("FILL(%s, n);", element(root->members, m, false));
    root_count = index + 1;
    steps(1);
    if (kind != NO_REGION)
        line("#pragma acc %s(%s)", kind == REGION ? "data copy" : "enter data copyin",
             root->clause);
    line("{");
    root->is_entered = kind != NO_REGION;
    if (root->is_entered)
        move_by_hand(root, true);
    launch(root, pick(member_count));
    if (!is_last)
        live(index + 1);
    steps(6);
    move_by_hand(root, false);
    if (kind == UPDATE_DELETE)
        fetch_root(root);
    line("}");
    if (kind > REGION)
        line("#pragma acc exit data %s(%s)", kind == ENTER_EXIT ? "copyout" : "delete",
             root->clause);
    root->is_entered = false;
    line("memset(changed[%d], 0, sizeof *changed);", index);
}

void write_deep(int seed)
{
    static const struct root choices[] = {
        {.members = "local.", .clause = "local", .object = "local"},
        {.members = "placed->", .clause = "placed[0:1]", .object = "*placed"},
        {.members = "lasting.", .clause = "lasting", .object = "lasting"}};
    id = seed;
    made_count = 0;
    member_count = 2 + pick(MOST_MEMBERS - 1);
    for (int m = 0; m < member_count; m++)
        forms[m] = m && chance(3) ? forms[m - 1] : chance(4) ? PLAIN : (enum form)pick(FORMS);
    const int choice = pick(3);
    roots[0] = choices[choice];
    roots[1] = choices[(choice + 1 + pick(2)) % 3];

    write_types();
    line("static void scenario_%d(void)\n{", id);
    line("long frame[POOL_SIZE / sizeof(long)];\nstart_places(frame);\nconst int n = 2 + 2 * "
         "pick(20);");
    line("struct root%d local, *placed = place(sizeof *placed);\nstatic struct root%d lasting;", id,
         id);
    line("char changed[%d][%d] = {0};", MOST_ROOTS, MOST_MEMBERS);
    if ((is_deep = seed % 2 == 0))
        line("char *first = malloc(1);\n#pragma acc serial\nfirst[0] = 1;");
    live(0);
    for (const struct root *root = roots; root < roots + root_count; root++) {
        for (int m = 0; m < member_count; m++)
            line("SHOW(\"%sm%d\", %s, n);", root->members, m, element(root->members, m, true));
        line("SHOW(\"%slog\", %slog[i], n);", root->members, root->members);
    }
    line("}");
}
