#pragma once

#include <string>
#include <vector>

#include "cli/points/point_format.hpp"
#include "cli/source.hpp"

/// Each is collective over the job, and has its own file.
namespace gridcache::cli {

struct QueryArguments {
  std::string points;
  std::vector<std::string> at;
  bool status = false;
  Decimal decimal = Decimal::automatic;
};
void query(const Job& job, const SourceArguments& source, const QueryArguments& arguments);

struct InfoArguments {
  bool json = false;
  std::string points;
  Decimal decimal = Decimal::automatic;
};
void info(const Job& job, const SourceArguments& source, const InfoArguments& arguments);

void print_stats(const Job& job, const SourceArguments& source, bool json);

struct PlotArguments {
  std::string output;
  std::vector<std::string> slices;
  std::string points;
  std::string range;
  int width = 1000;
  Decimal decimal = Decimal::automatic;
};
void plot(const Job& job, const SourceArguments& source, const PlotArguments& arguments);

struct ResampleArguments {
  std::string output;
  std::string spacing;
  bool compound = false;
};
void resample(const Job& job, const SourceArguments& source, const ResampleArguments& arguments);

void serve(const Job& job, const std::string& yaml_file);

}  // namespace gridcache::cli
