/* Programs that name all that they move, as the standard has it: a struct and its arrays enter and
 * leave one by one, in any order. Updates may be missing, but no unset value is ever read. */
#include "generate_data.h"

enum { ARRAYS = 4, DEEPEST = 2 };

static struct array {
    int dynamic, structured; /* the standard's counts */
    bool is_member;          /* else it is only ever named through a plain pointer */
    bool is_attached;
} arrays[ARRAYS];

static int id;
static bool has_struct; /* on the device */

static const char *name(int a)
{
    return text(arrays[a].is_member ? "s.m%d" : "p%d", a);
}

static bool is_present(int a)
{
    return arrays[a].dynamic || arrays[a].structured;
}

/* Memory that was only created is set at once. */
static void set_on_device(int a)
{
    line("#pragma acc parallel loop %spresent(%s[0:n])", arrays[a].is_member ? "copyin(s) " : "",
         name(a));
    line("for (int i = 0; i < n; i++) %s[i] = i + %d;", name(a), pick(50));
}

static void enter(int a)
{
    const bool is_created = chance(3), was_present = is_present(a);
    line("#pragma acc enter data %s(%s[0:n])", is_created ? "create" : "copyin", name(a));
    arrays[a].dynamic++;
    arrays[a].is_attached = has_struct;
    if (is_created && !was_present)
        set_on_device(a);
}

static void leave(int a)
{
    const bool is_final = !arrays[a].structured && chance(4);
    line("#pragma acc exit data %s(%s[0:n])%s", ONE_OF("copyout", "copyout", "delete"), name(a),
         is_final ? " finalize" : "");
    arrays[a].dynamic = is_final ? 0 : arrays[a].dynamic - 1;
    arrays[a].is_attached = false;
}

/* A kernel may work on a tile: the first or second half. */
static void launch(int target, int source)
{
    const int tile = pick(4);
    const char *first = tile == 1 ? "n / 2" : "0", *end = tile == 2 ? "n / 2" : "n";
    const char *clauses = "";
    if (arrays[target].is_member || arrays[source].is_member)
        clauses = has_struct ? "present(s)" : ONE_OF("copyin(s)", "copy(s)");
    for (int k = 0; k < (target == source ? 1 : 2); k++) {
        const int a = k ? source : target;
        if (is_present(a) && (arrays[a].is_attached || !arrays[a].is_member) && chance(2))
            continue;
        clauses = text("%s %s(%s[%s:%s])", clauses,
                       is_present(a) && chance(2) ? "present" : ONE_OF("copy", "copy", "copyin"),
                       name(a), first, tile == 1 || tile == 2 ? "n / 2" : "n");
    }
    write_kernel(clauses, first, end, text("%s[i]", name(target)), text("%s[i]", name(source)));
}

static void show(int a)
{
    line("SHOW(\"%s\", %s[i], n);", name(a), name(a));
    line("printf(\"%%d\\n\", acc_is_present(%s, n * sizeof(real%d)));", name(a), id);
}

static void steps(int most, int depth);

static void region(int a, int depth)
{
    line("#pragma acc data %s(%s[0:n])\n{", ONE_OF("copy", "copyin"), name(a));
    arrays[a].structured++;
    steps(4, depth + 1);
    arrays[a].structured--;
    arrays[a].is_attached = false;
    line("}");
}

static void step(int depth)
{
    const int a = pick(ARRAYS);
    const int choice = pick(10);
    if (choice < 2)
        enter(a);
    else if (choice == 2 && arrays[a].dynamic && !arrays[a].structured)
        leave(a);
    else if (choice == 3)
        line("FILL(%s[i], n);", name(a));
    else if (choice == 4 && is_present(a))
        line("#pragma acc update %s(%s[%s])", ONE_OF("self", "device"), name(a),
             ONE_OF("0:n", "1:n - 1", "0:n / 2"));
    else if (choice == 4 && has_struct)
        line("#pragma acc update %s(s)", ONE_OF("self", "device"));
    else if (choice == 5 && depth < DEEPEST)
        region(a, depth);
    else if (choice == 6)
        show(a);
    else if (choice > 6)
        launch(a, pick(ARRAYS));
}

static void steps(int most, int depth)
{
    for (int count = pick(most + 1); count--;)
        step(depth);
}

static void leave_all(void)
{
    for (int a = 0; a < ARRAYS; a++)
        while (arrays[a].dynamic)
            leave(a);
}

void write_standard(int seed)
{
    id = seed;
    has_struct = false;
    line("typedef %s real%d;", ONE_OF("double", "float", "long", "int", "char"), id);
    line("struct root%d { int n; real%d *m0, *m1, *m2, *m3; };", id, id);
    line("static void scenario_%d(void)\n{", id);
    line("long frame[POOL_SIZE / sizeof(long)];\nstart_places(frame);\nconst int n = 2 + 2 * "
         "pick(20);");
    line("struct root%d s = {n};", id);
    for (int a = 0; a < ARRAYS; a++) {
        arrays[a] = (struct array){.is_member = !chance(3)};
        line("real%d *p%d = s.m%d = place(n * sizeof(real%d)); FILL(p%d[i], n);", id, a, a, id, a);
    }
    steps(3, 0);
    if (!chance(4)) {
        const bool is_region = chance(2);
        line("#pragma acc %s(s)\n{",
             is_region ? ONE_OF("data copy", "data copyin") : "enter data copyin");
        has_struct = true;
        steps(12, 0);
        leave_all();
        has_struct = false;
        line("}");
        if (!is_region)
            line("#pragma acc exit data %s(s)", ONE_OF("delete", "copyout"));
    }
    launch(pick(ARRAYS), pick(ARRAYS));
    steps(4, 0);
    leave_all();
    for (int a = 0; a < ARRAYS; a++)
        show(a);
    line("}");
}
