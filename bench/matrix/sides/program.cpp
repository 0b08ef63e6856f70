// Does one cell's work through the public library, and prints the seconds that it took.
//
//   matrix_program JOB FOLDER COLUMNS ORDER [NAME TYPE VALUE]...
//
// cpp.py writes the folder's arrays, and reads the predictions for the held-out rows.
#include <chrono>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <hornbeam/hornbeam.hpp>
#include <iostream>
#include <iterator>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Path = std::filesystem::path;

template <class T>
std::vector<T> read_array(const Path& path) {
  std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), std::span(values).size_bytes());
  return values;
}

struct Part {
  Part(const Path& stem, std::int64_t columns, hornbeam::Order order)
      : cells(read_array<float>(stem.string() + ".X")),
        targets(read_array<double>(stem.string() + ".y")),
        weights(read_array<double>(stem.string() + ".weight")),
        queries(read_array<std::int64_t>(stem.string() + ".qid")),
        matrix(cells.data(), std::ssize(targets), columns, order) {}

  hornbeam::Dataset dataset() const { return {matrix, targets, weights, queries}; }

  std::vector<float> cells;
  std::vector<double> targets;
  std::vector<double> weights;
  std::vector<std::int64_t> queries;
  hornbeam::Matrix matrix;
};

hornbeam::Numbers parse_numbers(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<double>(words), {}};
}

hornbeam::Value parse_value(const std::string& type, const std::string& text) {
  if (type == "NoneType") return hornbeam::None{};
  if (type == "int") return std::int64_t{std::stoll(text)};
  if (type == "float") return std::stod(text);
  if (type == "numbers") return parse_numbers(text);
  if (type != "groups") return text;
  hornbeam::Groups groups;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) groups.push_back(parse_numbers(line));
  return groups;
}

void print_seconds_since(Clock::time_point start) {
  std::cout << std::chrono::duration<double>(Clock::now() - start).count() << '\n';
}

hornbeam::Model fit(const std::string& kind, const Part& train, const Part& test,
                    const hornbeam::Parameters& parameters) {
  using enum hornbeam::Task;
  const auto task = kind == "classes"   ? kClassification
                    : kind == "ranking" ? kRanking
                                        : kRegression;
  std::vector<hornbeam::Dataset> watched;
  if (parameters.contains("eval_metric")) watched.push_back(test.dataset());
  const auto start = Clock::now();
  const hornbeam::Fit fitted = hornbeam::train(task, train.dataset(), parameters, watched);
  print_seconds_since(start);
  return fitted.model;
}

std::vector<double> predict_batch(const hornbeam::Model& model, const Part& test) {
  const auto start = Clock::now();
  std::vector<double> predictions = model.predict(test.matrix);
  print_seconds_since(start);
  return predictions;
}

std::vector<double> predict_rows(const hornbeam::Model& model, const Part& test) {
  std::vector<double> predictions(test.targets.size());
  const auto columns = static_cast<std::size_t>(test.matrix.columns);
  const auto start = Clock::now();
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    predictions[row] = model.predict_row(std::span(test.cells).subspan(row * columns, columns));
  }
  print_seconds_since(start);
  return predictions;
}

std::vector<double> run(const std::vector<std::string>& arguments) {
  const std::string& job = arguments.at(1);
  const Path folder = arguments.at(2);
  const std::int64_t columns = std::stoll(arguments.at(3));
  const auto order =
      arguments.at(4) == "F" ? hornbeam::Order::kColumnMajor : hornbeam::Order::kRowMajor;
  hornbeam::Parameters parameters;
  for (std::size_t at = 5; at < arguments.size(); at += 3) {
    parameters[arguments[at]] = parse_value(arguments.at(at + 1), arguments.at(at + 2));
  }
  const Part train(folder / "train", columns, order);
  const Part test(folder / "test", columns, order);
  if (job != "batch" && job != "row") {
    return fit(job, train, test, parameters)
        .predict(Part(folder / "judged", columns, order).matrix);
  }
  const auto model = hornbeam::Model::load(folder / "model").with(parameters);
  model.predict({train.cells.data(), 1, columns});  // Like the peers, it has had a first call.
  return job == "row" ? predict_rows(model, test) : predict_batch(model, test);
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words, words + count);
  const std::vector<double> predictions = run(arguments);
  std::ofstream(Path(arguments[2]) / "predicted", std::ios::binary)
      .write(reinterpret_cast<const char*>(predictions.data()),
             std::span(predictions).size_bytes());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
