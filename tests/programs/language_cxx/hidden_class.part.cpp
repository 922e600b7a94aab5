#include "hidden_class.h"
#include <memory>
#include <vector>

namespace physics {
template <class T> struct Table { std::vector<T> values{1, 2, 3, 4}; };
Table<float> *make_table() { return new Table<float>; }
float look_up(const Table<float> *table, int i) { return table->values[i]; }

struct Model::Data {
    std::vector<double> values{1, 2, 3, 4};
    std::unique_ptr<Table<int>> weights{new Table<int>};
};
Model::Model() : data(new Data) {}
double Model::at(int i) const { return data->values[i] * data->weights->values[i]; }
}
