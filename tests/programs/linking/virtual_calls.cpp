// Virtual calls, casts and pointers to methods give the host's results, on objects from either side.
#include <cstdio>
#include <memory>
#include <typeinfo>
#include <vector>

struct Big { double parts[5]; };
struct Tagged { int tag = 7; virtual int id() const { return tag; } virtual ~Tagged() {} };
struct Shape : virtual Tagged {
    virtual double area() const = 0;
    virtual Big grown(Big by) const { by.parts[4] += area(); return by; }
    double twice() const { return 2 * area(); }
};
struct Named { int letters = 3; virtual int length() const { return letters; } virtual ~Named() {} };
struct Square : Named, Shape {
    double side;
    explicit Square(double s) : side(s) { tag = Shape::id() + 1; }
    double area() const override { return side * side; }
    int id() const override { return tag + 100; }
};
struct Strip final : Shape {
    double width = 3;
    double area() const override { return width; }
};
namespace {
struct Dot : Shape { double area() const override { return 0.5; } };
}
// No kernel meets one of these.
struct Logged : Shape {
    double area() const override { return std::fopen("log", "r") != nullptr; }
};
// No host code makes one of these.
struct Fleeting : Shape { double area() const override { return 11; } };

double examine(const Shape *shape, double (Shape::*method)() const)
{
    const Named *named = dynamic_cast<const Named *>(shape);
    const Square *square = dynamic_cast<const Square *>(static_cast<const Tagged *>(shape));
    return shape->area() + shape->id() + shape->tag + shape->grown(Big{{0, 0, 0, 0, 1}}).parts[4] +
           (shape->*method)() + (named ? named->length() : -1) + (square ? square->side : -2) +
           (dynamic_cast<const Strip *>(shape) ? 1000 : 0) + (typeid(*shape) == typeid(Square) ? 50 : 0);
}

int main(int argc, char **)
{
    std::vector<std::unique_ptr<Shape>> shapes;
    shapes.emplace_back(new Square(2));
    shapes.emplace_back(new Strip);
    shapes.emplace_back(new Dot);
    if (argc > 5)
        shapes.emplace_back(new Logged);
    double (Shape::*methods[])() const = {&Shape::area, &Shape::twice};
    double moved[6], made[6];
#pragma acc parallel loop copyin(shapes, methods) copyout(moved, made)
    for (int i = 0; i < 6; i++) {
        moved[i] = examine(shapes[i % 3].get(), methods[i / 3]);
        Shape *shape = i % 2 ? static_cast<Shape *>(new Square(i)) : new Fleeting;
        made[i] = examine(shape, methods[i / 3]);
        delete shape;
    }
    for (int i = 0; i < 6; i++)
        std::printf("%g %g\n", moved[i], made[i]);
}
