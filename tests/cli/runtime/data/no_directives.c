/* Only the symbol table knows how long this is. */
static int hidden_table[6] = {1, 2, 3, 4, 5, 6};

int *table_of_another_file(void)
{
    return hidden_table;
}
