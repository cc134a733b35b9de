#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include <gridcache/export.h>

namespace gridcache {

enum class GRIDCACHE_API ErrorKind {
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
class GRIDCACHE_API Error : public std::runtime_error {
public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error{message}, kind_{kind} {}
  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

private:
  ErrorKind kind_;
};

/// An error that every rank is known to have thrown, so that they may go on communicating.
class GRIDCACHE_API CollectiveError : public Error {
public:
  using Error::Error;
};

[[noreturn]] GRIDCACHE_API void throw_wrong_count(const char* what, std::size_t given, std::size_t needed);

/// Throws the error of usage that all calls give for an array of the wrong size. Not collective; thread-safe.
inline void require_count(const char* what, std::size_t given, std::size_t needed) {
  if (given != needed) throw_wrong_count(what, given, needed);
}

}  // namespace gridcache
