// Popular header libraries, used on the host, in a file that has a kernel.
#define FMT_HEADER_ONLY
#define DOCTEST_CONFIG_DISABLE
#include <CLI/CLI.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>
#include <cxxopts.hpp>
#include <doctest/doctest.h>
#include <eigen3/Eigen/Core>
#include <fmt/format.h>
#include <glm/glm.hpp>
#include <gsl/gsl>
#include <nlohmann/json.hpp>
#include <range/v3/view/iota.hpp>
#include <rapidjson/document.h>
#include <toml.hpp>

#include <immintrin.h>
#include <sstream>

int main(int argc, char **argv)
{
    int n = 4;
    CLI::App app;
    app.add_option("-n", n);
    CLI11_PARSE(app, argc, argv);
    cxxopts::Options options("libraries");

    std::istringstream settings("scale = 2");
    int scale = toml::find<int>(toml::parse(settings, "settings"), "scale");
    int shift = nlohmann::json::parse("{\"shift\": 1}")["shift"];
    rapidjson::Document document;
    document.Parse("[3]");
    int depth = document[0].GetInt();

    std::vector<double> values;
    for (int i : ranges::views::iota(0, n))
        values.push_back(i);
    std::ostringstream bytes;
    cereal::BinaryOutputArchive{bytes}(values);

    double sum = 0;
#pragma acc parallel loop copyin(values) reduction(+ : sum)
    for (int i = 0; i < n; i++) {
        Eigen::Vector2d point(values[i], shift);
        glm::dvec3 other(scale, depth, 0);
        sum += point.dot(Eigen::Vector2d(other.x, other.y)) + gsl::narrow_cast<int>(glm::length(other));
    }
    fmt::print("{} {}\n", sum, bytes.str().size());
}
