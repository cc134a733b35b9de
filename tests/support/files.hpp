#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include <gridcache/error.hpp>

namespace gridcache::test {

/// A new name in a folder of this process, which is removed at exit.
std::filesystem::path scratch_path(const std::string& ending);
std::filesystem::path write_text(const std::string& text, const std::string& ending);

/// A file made by ncgen from the CDL between the outer braces. `kind` is nc4, classic, 64-bit-offset or cdf5.
std::filesystem::path cdl(const std::string& body, const std::string& kind = "nc4");

/// Floats `v` along an axis `x` of that type. `attributes` are in CDL.
std::filesystem::path line(const std::string& x, const std::string& values, const std::string& attributes = "",
                           const std::string& type = "double");

/// A float grid `z` on index axes whose cell (x, y) is `ramp_value(x, y)`. With a chunk edge it is deflated.
std::filesystem::path ramp(std::size_t width, std::size_t height, std::size_t chunk = 0);
inline double ramp_value(double x, double y) { return x + 4096 * y; }

void check_netcdf(int status);

/// Sets an environment variable while it lives.
class ScopedVariable {
public:
  ScopedVariable(const char* name, const char* value) : name_{name} { setenv(name, value, 1); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

private:
  const char* name_;
};

/// Expects an `Error` of that kind whose message contains `words`.
template <class Call>
void expect_error(ErrorKind kind, const std::string& words, Call&& call) {
  try {
    call();
    ADD_FAILURE() << "no error; expected: " << words;
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), ::testing::HasSubstr(words));
    EXPECT_EQ(error.kind(), kind) << error.what();
  }
}

}  // namespace gridcache::test
