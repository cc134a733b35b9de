#pragma once

#include <string>
#include <vector>

#include "cli/point_format.hpp"
#include "cli/source.hpp"

namespace gridcache::cli {

struct QueryArguments {
  std::string points;
  std::vector<std::string> at;
  bool status = false;
  Decimal decimal = Decimal::automatic;
};

void query(const Job& job, const SourceArguments& source, const QueryArguments& arguments);

}  // namespace gridcache::cli
