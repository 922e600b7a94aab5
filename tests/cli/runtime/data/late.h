struct inner { int *sums; };

struct model {
    int n, *terms;
    struct inner *inner;
    int *spare, *probe, *log;
    #pragma rootball exclude(log)
};

void add(int n, const int *from, int *to);
void fetch(int n, int *values);
int is_on_device(int *values);

void step(struct model *m);
void add_to_log(struct model *m);
void fetch_sums(struct model *m);
int has_spare_on_device(struct model *m);
