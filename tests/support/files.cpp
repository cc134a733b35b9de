#include "support/files.hpp"

#include <netcdf.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <fstream>
#include <vector>

namespace gridcache::test {
namespace {

struct Scratch {
  std::string folder = (std::filesystem::temp_directory_path() / "gridcache-test-XXXXXX").string();
  Scratch() {
    if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error{"cannot make " + folder};
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }
};

}  // namespace

std::filesystem::path scratch_path(const std::string& ending) {
  static const Scratch scratch;
  static std::atomic<int> count = 0;
  return std::filesystem::path{scratch.folder} / ("file" + std::to_string(count++) + ending);
}

std::filesystem::path write_text(const std::string& text, const std::string& ending) {
  auto path = scratch_path(ending);
  std::ofstream{path, std::ios::binary} << text;
  return path;
}

std::filesystem::path cdl(const std::string& body, const std::string& kind) {
  auto path = scratch_path(".nc");
  std::array<std::string, 6> words{"ncgen", "-k", kind,
                                   "-o",    path, write_text("netcdf test {\n" + body + "\n}\n", ".cdl")};
  std::array<char*, 7> arguments{};
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, "ncgen", nullptr, nullptr, arguments.data(), environ) == 0) waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error{"ncgen failed on: " + body};
  return path;
}

void check_netcdf(int status) {
  if (status != NC_NOERR) throw std::runtime_error{nc_strerror(status)};
}

std::filesystem::path line(const std::string& x, const std::string& values, const std::string& attributes,
                           const std::string& type) {
  return cdl("dimensions: x = UNLIMITED; variables: " + type + " x(x); float v(x); " + attributes + " data: x = " + x +
             "; v = " + values + ";");
}

std::filesystem::path ramp(std::size_t width, std::size_t height, std::size_t chunk) {
  auto path = scratch_path(".nc");
  int file = 0, variable = 0;
  std::array<int, 2> dimensions{};
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  check_netcdf(nc_def_dim(file, "y", height, dimensions.data()));
  check_netcdf(nc_def_dim(file, "x", width, &dimensions[1]));
  check_netcdf(nc_def_var(file, "z", NC_FLOAT, 2, dimensions.data(), &variable));
  if (chunk > 0) {
    check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, std::array{chunk, chunk}.data()));
    check_netcdf(nc_def_var_deflate(file, variable, 1, 1, 1));
  }
  std::vector<double> values;
  for (std::size_t y = 0; y < height; ++y)
    for (std::size_t x = 0; x < width; ++x)
      values.push_back(ramp_value(static_cast<double>(x), static_cast<double>(y)));
  check_netcdf(nc_put_var_double(file, variable, values.data()));
  check_netcdf(nc_close(file));
  return path;
}

}  // namespace gridcache::test
