#pragma once

#include <stdexcept>
#include <string>

namespace gridcache {

enum class ErrorKind {
  usage,       ///< a call with wrong arguments, or on a closed grid
  option,      ///< an unknown option or a bad value, in C++, YAML or the environment
  file,        ///< a file that is missing, damaged or not a rectilinear grid
  variable,    ///< an unknown or ambiguous variable or grid name
  dimensions,  ///< more than `kMaxDimensions`
  levels,      ///< levels that do not fit together
  outside,     ///< a point outside the grid, or with a NaN coordinate
  missing,     ///< a missing value under `missing: error`
  memory,      ///< too little memory or shared memory
  mpi,         ///< MPI failed, or cannot do what was asked
};

/// What every call of the library throws. A collective call throws the same error on all ranks, or on none.
class Error : public std::runtime_error {
public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error{message}, kind_{kind} {}
  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

private:
  ErrorKind kind_;
};

}  // namespace gridcache
