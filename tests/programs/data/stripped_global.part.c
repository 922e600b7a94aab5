double *hidden_values(void)
{
    static double values[4];
    return values;
}
