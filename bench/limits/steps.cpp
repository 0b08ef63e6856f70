// Fits two classes with a ThreadPool of its own, which runs a step's tasks in turn and times them.
// The engine divides its work as it would for n_jobs threads, on any machine.
//
//   limits_steps FOLDER EVALUATION_ROWS [NAME VALUE]...
//
// The folder holds X (float32, by row) and y (float64), whose last rows are the evaluation set.
// Prints "phase NAME SECONDS" for the fit's report and its "total", and then for each place in the
// program and number of tasks, "step ADDRESS TASKS SECONDS SERIAL_SECONDS_BEFORE".
#include <dlfcn.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "api/hornbeam.h"

namespace hornbeam {
namespace {

struct StepTimes {
  double seconds = 0;
  double serial_seconds_before = 0;
};

struct Record {
  Stopwatch watch;
  std::map<std::pair<const char*, int64_t>, StepTimes> steps;  // By caller and number of tasks.
};

Record& record() {
  static Record only;
  return only;
}

template <class T>
Buffer<T> read_array(const std::filesystem::path& path) {
  Buffer<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.span().size_bytes());
  return values;
}

LabelledTable rows_of(std::span<const float> cells, std::span<const double> targets, int64_t first,
                      int64_t rows) {
  const int64_t columns = std::ssize(cells) / std::ssize(targets);
  LabelledTable set{{rows, {}}, targets.subspan(first, rows)};
  for (const float& cell : cells.subspan(first * columns, columns)) {
    set.table.columns.push_back(
        {reinterpret_cast<const std::byte*>(&cell), 4 * columns, ElementType::kFloat32});
  }
  return set;
}

Value parse_value(const std::string& text) {
  const auto is_a = [&](auto& number) {
    const char* end = text.data() + text.size();
    return std::from_chars(text.data(), end, number).ptr == end;
  };
  if (int64_t whole = 0; is_a(whole)) return whole;
  if (double number = 0; is_a(number)) return number;
  return text;
}

void print_steps() {
  for (const auto& [place, times] : record().steps) {
    const auto [caller, tasks] = place;
    Dl_info program;
    dladdr(caller, &program);
    std::cout << "step " << std::hex << caller - static_cast<const char*>(program.dli_fbase)
              << std::dec << ' ' << tasks << ' ' << times.seconds << ' '
              << times.serial_seconds_before << '\n';
  }
}

void run(const std::vector<std::string>& arguments) {
  const std::filesystem::path folder = arguments.at(1);
  const auto cells = read_array<float>(folder / "X");
  const auto targets = read_array<double>(folder / "y");
  const int64_t watched = std::stoll(arguments.at(2));
  const int64_t rows = targets.size() - watched;
  std::vector sets{rows_of(cells.span(), targets.span(), 0, rows)};
  if (watched > 0) sets.push_back(rows_of(cells.span(), targets.span(), rows, watched));
  Params params;
  for (size_t at = 3; at < arguments.size(); at += 2) {
    params.set(arguments[at], parse_value(arguments.at(at + 1)));
  }

  record().watch.lap();
  const Stopwatch watch;
  const Fit fit = train({Task::kClassification, 2}, sets, params);
  const double total = watch.seconds();
  std::cout.precision(9);
  std::cout << "phase total " << total << '\n';
  for (size_t phase = 0; phase < kPhaseNames.size(); ++phase) {
    std::cout << "phase " << kPhaseNames[phase] << ' ' << fit.report.times.seconds[phase] << '\n';
  }
  print_steps();
}

}  // namespace

// With these defined, the linker leaves the engine's own in its archive.
ThreadPool::ThreadPool(int threads) : lanes_(threads) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run(int64_t tasks, TaskFunction function, TaskFunction /*while_waiting*/) {
  StepTimes& times = record().steps[{static_cast<const char*>(__builtin_return_address(0)), tasks}];
  times.serial_seconds_before += record().watch.lap();
  for (int64_t task = 0; task < tasks; ++task) function(task, static_cast<int>(task % size()));
  times.seconds += record().watch.lap();
}

}  // namespace hornbeam

int main(int count, char** words) try {
  hornbeam::run({words, words + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
