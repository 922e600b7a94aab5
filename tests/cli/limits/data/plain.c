/* A file with no directive, of which the wrapper knows nothing. */
struct elsewhere {
    int *values;
};
int sum_values(const int *values);

int sum_member(struct elsewhere *s)
{
    return sum_values(s->values);
}
