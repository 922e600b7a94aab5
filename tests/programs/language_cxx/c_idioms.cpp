// What the C programs of these names do, as C++.
#define main numbers
#include "../language_c/numbers.c"
#undef main
#define main spare_room
#include "../language_c/spare_room.c"
#undef main

int main()
{
    numbers();
    spare_room();
}
