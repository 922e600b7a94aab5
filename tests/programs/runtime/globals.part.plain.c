// With no directive here, these get no shapes.
int *table;
const char *greeting = "hello";
