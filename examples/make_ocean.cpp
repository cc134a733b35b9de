// Writes a made-up global ocean floor, with a ridge, a trench and an island, for the other examples.
#include <netcdf.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

void check(int status) {
  if (status == NC_NOERR) return;
  std::fprintf(stderr, "make_ocean: %s\n", nc_strerror(status));
  std::exit(1);
}

double elevation(double lon, double lat) {
  const auto bump = [](double distance, double width) { return std::exp(-distance * distance / (width * width)); };
  return -4200 + 1800 * bump(lon + 30 - 12 * std::sin(lat / 18), 9) -
         4000 * bump(lon - 143 - lat / 20, 2.5) * bump(lat - 25, 25) + 6500 * bump(std::hypot(lon + 155, lat - 20), 6);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return std::fputs("usage: make_ocean OUT.nc\n", stderr), 2;
  std::vector<double> lons, lats, cells;
  for (int i = 0; i < 1440; ++i) lons.push_back(-180 + 0.25 * i);
  for (int j = 0; j < 721; ++j) lats.push_back(-90 + 0.25 * j);
  for (const double lat : lats)
    for (const double lon : lons) cells.push_back(std::round(elevation(lon, lat)));

  int file = 0;
  std::array<int, 2> dimensions{};
  check(nc_create(argv[1], NC_NETCDF4, &file));
  check(nc_def_dim(file, "lat", lats.size(), dimensions.data()));
  check(nc_def_dim(file, "lon", lons.size(), &dimensions[1]));
  const auto put = [&](const char* name, const char* units, nc_type type, int rank, const int* along,
                       const std::vector<double>& values) {
    int variable = 0;
    check(nc_def_var(file, name, type, rank, along, &variable));
    check(nc_put_att_text(file, variable, "units", std::strlen(units), units));
    check(nc_put_var_double(file, variable, values.data()));
  };
  put("lat", "degrees_north", NC_DOUBLE, 1, dimensions.data(), lats);
  put("lon", "degrees_east", NC_DOUBLE, 1, &dimensions[1], lons);
  put("elevation", "m", NC_FLOAT, 2, dimensions.data(), cells);
  check(nc_close(file));
}
