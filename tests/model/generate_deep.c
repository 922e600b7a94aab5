/* Programs that lean on deep copies. One or two structs have a few arrays each, in various forms.
 * The generator knows which arrays a kernel has changed, and updates them before the host looks. */
#include "generate_data.h"

enum form {
    PLAIN,
    GROWING,   /* a block of its own, with spare room */
    FROM_ONE,  /* the pointer is one element before it */
    WITH_END,  /* reached from an end pointer */
    IN_UNION,  /* beside a union of the same type that holds a number */
    ROWS,      /* a table of rows of two */
    CELLS,     /* structs that each point to an element, in an array with spare room */
    LIST,      /* nodes that each hold one */
    BEHIND,    /* in a struct that the root points to */
    WITH_VIEW, /* read through a second, const pointer */
    FORMS
};

enum { MOST_MEMBERS = 4, MOST_ROOTS = 2 };

struct root {
    const char *members, *clause; /* as in "p->" and "p[0:1]" */
    bool is_entered, is_changed[MOST_MEMBERS], is_by_hand[MOST_MEMBERS];
};

static int id, member_count, root_count;
static enum form forms[MOST_MEMBERS];
static struct root roots[MOST_ROOTS];

/* ---- Forms ---- */

static void write_member(int m)
{
    switch (forms[m]) {
    case WITH_END:
        line("    real%d *m%d, *end%d;", id, m, m);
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

static const char *element(const struct root *root, int m, bool is_read)
{
    const char *s = root->members;
    switch (forms[m]) {
    case FROM_ONE:
        return text("%sm%d[i + 1]", s, m);
    case WITH_END:
        return text("%send%d[i - (%send%d - %sm%d)]", s, m, s, m, s, m);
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
    case IN_UNION:
        /* A low address in the middle of a pool cannot be told from a number. */
        line("%s.values = place_alone(n * sizeof(real%d)); %sid%d.number = 5000000;", a, id, s, m);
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
    line("FILL(%s, n);", element(root, m, false));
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

static void fetch_root(struct root *root)
{
    line("#pragma acc update self(%s)", root->clause);
    for (int m = 0; m < member_count; m++) {
        if (root->is_by_hand[m] && root->is_changed[m])
            line("#pragma acc update self(%s)", section(root, m));
        root->is_changed[m] = false;
    }
}

static void fetch(struct root *root, int m)
{
    if (!root->is_changed[m])
        return;
    if (has_section(m) && chance(2))
        line("#pragma acc update self(%s)", section(root, m));
    else
        fetch_root(root);
    root->is_changed[m] = false;
}

/* ---- Steps ---- */

static void launch(struct root *root, int m)
{
    const struct root *other = &roots[pick(root_count)];
    const char *clauses = "";
    if (chance(2))
        clauses = text("%s(%s)", root->is_entered && chance(2) ? "present" : "copy", root->clause);
    if (other != root && chance(2))
        clauses = text("%s copyin(%s)", clauses, other->clause);
    write_kernel(clauses, "0", chance(2) ? "n" : text("%sn", root->members),
                 element(root, m, false), element(other, pick(member_count), true));
    root->is_changed[m] = root->is_entered;
}

/* Only a member that some kernel uses is sure to be on the device, for an update to name. */
static void write_on_host(struct root *root, int m)
{
    const bool is_whole =
        !root->is_by_hand[m] && !(root->is_changed[m] && has_section(m) && chance(2));
    if (root->is_entered && is_whole)
        fetch_root(root);
    line("FILL(%s, n);", element(root, m, false));
    if (root->is_entered)
        line("#pragma acc update device(%s)", is_whole ? root->clause : section(root, m));
    root->is_changed[m] = false;
}

static void swap(struct root *root, int m, int other)
{
    if (!has_section(m) || forms[m] != forms[other] || root->is_by_hand[m] ||
        root->is_by_hand[other])
        return;
    const char *s = root->members;
    line("{ real%d *old = %sm%d; %sm%d = %sm%d; %sm%d = old; }", id, s, m, s, m, s, other, s,
         other);
    const bool was_changed = root->is_changed[m];
    root->is_changed[m] = root->is_changed[other];
    root->is_changed[other] = was_changed;
    launch(root, m);
}

static void grow(struct root *root, int m)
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

static void step(struct root *root)
{
    const int m = pick(member_count);
    switch (pick(8)) {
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
        line("SHOW(\"%sm%d\", %s, n);", root->members, m, element(root, m, true));
        break;
    default:
        launch(root, m);
    }
}

static void steps(int most)
{
    for (int count = pick(most + 1); count--;)
        step(&roots[pick(root_count)]);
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
        root->is_changed[m] = false;
    }
}

/* Each root is filled just before it enters, so the second may share a pool that is there already.
 */
static void live(int index)
{
    enum { NO_REGION, REGION, ENTER_EXIT, UPDATE_DELETE, KINDS } kind = pick(KINDS);
    struct root *root = &roots[index];
    const bool is_last = index + 1 == MOST_ROOTS || chance(2);
    make_root(root);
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
    *root = (struct root){.members = root->members, .clause = root->clause};
}

void write_deep(int seed)
{
    static const struct root choices[] = {{.members = "local.", .clause = "local"},
                                          {.members = "placed->", .clause = "placed[0:1]"},
                                          {.members = "lasting.", .clause = "lasting"}};
    id = seed;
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
    live(0);
    for (const struct root *root = roots; root < roots + root_count; root++) {
        for (int m = 0; m < member_count; m++)
            line("SHOW(\"%sm%d\", %s, n);", root->members, m, element(root, m, true));
        line("SHOW(\"%slog\", %slog[i], n);", root->members, root->members);
    }
    line("}");
}
