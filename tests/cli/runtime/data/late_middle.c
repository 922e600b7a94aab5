#include "late.h"

void step(struct model *m) { add(m->n, m->terms, m->inner->sums); }
void add_to_log(struct model *m) { add(m->n, m->terms, m->log); }
void fetch_sums(struct model *m) { fetch(m->n, m->inner->sums); }
int has_spare_on_device(struct model *m) { return is_on_device(m->spare); }
