// Timing and the table of goals. Every benchmark is run as `PROGRAM GRID_FOLDER [--quick] [WORD]`: --quick makes it a
// test that it runs and gets right values, and WORD picks the rows whose names contain it.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "workload.hpp"

namespace perf {

inline constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

inline double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double quantile(std::vector<double> figures, double fraction) {
  std::ranges::sort(figures);
  return figures[static_cast<std::size_t>(std::lround(fraction * static_cast<double>(figures.size() - 1)))];
}

/// Something that can be measured once; empty if it is not available.
using Trial = std::function<double()>;

inline Trial timed(double scale, std::function<void()> work) {
  return [scale, work = std::move(work)] { return scale * seconds_of(work); };
}

/// Code written for one case alone, in the row's unit.
struct Yardsticks {
  double floor = kNone;            ///< tuned, to show how much is left to gain
  double bare_loop = kNone;        ///< plain, and so often slower than the library
  double most_bare_loops = kNone;  ///< a goal: the library takes at most this many times the bare loop
};

class Bench {
public:
  Bench(int argc, char** argv, bool prints = true) : prints_{prints} {
    require(argc >= 2, "usage: PROGRAM GRID_FOLDER [--quick] [WORD]");
    folder_ = argv[1];
    for (int a = 2; a < argc; ++a) (argv[a] == std::string{"--quick"} ? void(quick_ = true) : void(word_ = argv[a]));
    if (prints_)
      fmt::print(kColumns, "work", "unit", "gridcache", "peer", "peer's", "ratio", "goal", "floor", "bare loop", "");
  }

  [[nodiscard]] bool quick() const { return quick_; }
  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] bool wants(const std::string& name) const { return name.find(word_) != std::string::npos; }
  [[nodiscard]] std::size_t scaled(std::size_t count) const {
    return quick_ ? std::min<std::size_t>(count, 4000) : count;
  }

  /// The kind itself, or a small one like it.
  [[nodiscard]] GridKind scaled(GridKind kind) const {
    for (std::size_t& edge : kind.shape) edge = quick_ ? std::min<std::size_t>(edge, kind.dims == 3 ? 32 : 512) : edge;
    return kind;
  }

  [[nodiscard]] int rounds(int full) const { return quick_ ? 1 : full; }

  /// The median of each trial. They take turns, so that noise meets all alike.
  [[nodiscard]] std::vector<double> medians(int full_rounds, const std::vector<Trial>& trials) const {
    std::vector<std::vector<double>> figures(trials.size());
    for (int round = 0; round < rounds(full_rounds); ++round)
      for (std::size_t t = 0; t < trials.size(); ++t) figures[t].push_back(trials[t] ? trials[t]() : kNone);
    std::vector<double> middle(trials.size());
    for (std::size_t t = 0; t < trials.size(); ++t) middle[t] = trials[t] ? quantile(figures[t], 0.5) : kNone;
    return middle;
  }

  /// Less is better, and the goal is the least ratio of the peer's figure to ours. Without the peer's figure, a goal is
  /// open, which fails the run as a short one does.
  void row(const std::string& work, const char* unit, double ours, const std::string& peer, double theirs, double goal,
           const Yardsticks& beside = {}) {
    std::string faults;
    if (std::isnan(theirs) && !std::isnan(goal)) faults += fmt::format("  open: {} is missing", peer);
    if (theirs / ours < goal) faults += "  short";
    if (ours / beside.bare_loop > beside.most_bare_loops) faults += "  far from the bare loop";
    if (quick_) faults.clear();
    failed_ |= !faults.empty();
    if (!prints_) return;
    const bool floor_is_beaten = beside.floor > ours;
    const std::string remark = floor_is_beaten ? fmt::format("  no floor: its loop takes {}", text(beside.floor)) : "";
    fmt::print(kColumns, work, unit, text(ours), peer, text(theirs), text(theirs / ours), text(goal),
               text(floor_is_beaten ? kNone : beside.floor), text(beside.bare_loop), faults + remark);
    std::fflush(stdout);
  }

  [[nodiscard]] int exit_status() const { return failed_ && prints_ ? 1 : 0; }

private:
  static constexpr const char* kColumns = "{:<68}{:>6}{:>10}  {:<16}{:>10}{:>8}{:>8}{:>8}{:>11}{}\n";

  static std::string text(double figure) {
    return std::isnan(figure) ? "-" : fmt::format("{:.{}f}", figure, figure < 1 ? 3 : (figure < 100 ? 2 : 0));
  }

  std::string folder_;
  std::string word_;
  bool quick_ = false;
  bool prints_;
  bool failed_ = false;
};

inline std::string shell_line(const std::vector<std::string>& arguments) {
  std::string command;
  for (const std::string& argument : arguments) {
    command += " '";
    for (const char c : argument) command += c == '\'' ? std::string{R"('\'')"} : std::string{c};
    command += '\'';
  }
  return command;
}

/// Runs a program, which must succeed, and returns the words that it printed.
inline std::vector<std::string> output_of(const std::vector<std::string>& arguments) {
  const std::string command = shell_line(arguments);
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted
  std::FILE* pipe = popen(command.c_str(), "r");
  require(pipe != nullptr, "cannot start a shell");
  std::stringstream output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output.put(static_cast<char>(c));
  require(pclose(pipe) == 0, ("failed:" + command).c_str());
  return {std::istream_iterator<std::string>{output}, {}};
}

/// The checksum of every cell's last field, to set beside `Work::expected`.
inline double sum_of_last_fields(const std::vector<float>& values, std::size_t fields) {
  double sum = 0;
  for (std::size_t i = fields - 1; i < values.size(); i += fields) sum += checksum_term(values[i]);
  return sum;
}

/// Nanoseconds per point of `work`, which fills `values`; each run must give the checksum `expected`.
inline Trial checked_nanoseconds(double expected, std::vector<float>& values, std::size_t fields, std::size_t points,
                                 const std::function<void()>& work) {
  return [expected, &values, fields, points, work] {
    std::ranges::fill(values, 0.0F);
    const double seconds = seconds_of(work);
    require(sum_of_last_fields(values, fields) == expected, "WRONG VALUES");
    return seconds * 1e9 / static_cast<double>(points);
  };
}

}  // namespace perf
