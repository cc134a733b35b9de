#pragma once

#include <string>

#include "base/stopwatch.hpp"

namespace gridcache::cli {

/// A bar on standard error, if that is a terminal and the work takes long. It leaves no trace.
class Progress {
public:
  explicit Progress(std::string label, bool wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// A negative fraction means that the total is unknown.
  void show(double fraction);

private:
  std::string label_;
  bool visible_;
  bool drawn_ = false;
  detail::Stopwatch watch_;
  double next_draw_seconds_ = 0.5;
};

}  // namespace gridcache::cli
