// With no directive here, it gets no shape.
int *table;
