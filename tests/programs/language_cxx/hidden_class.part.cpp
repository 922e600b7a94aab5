#include "hidden_class.h"
#include <vector>

namespace physics {
struct Model::Data { std::vector<double> values{1, 2, 3, 4}; };
Model::Model() : data(new Data) {}
double Model::at(int i) const { return data->values[i]; }
}
