#include <fmt/core.h>

#include <gridcache/stats.hpp>
#include "base/json.hpp"
#include "cli/progress.hpp"
#include "cli/subcommands.hpp"

namespace gridcache::cli {

void print_stats(const Job& job, const SourceArguments& source, bool json) {
  GridSpec spec = resolve(job, source);
  if (spec.levels.size() > 1)
    throw UsageError{fmt::format("the grid has {} levels, so pick one with --level", spec.levels.size())};
  prefer(spec, source, "missing", "nan");
  Grid grid = job.ranks().open(spec);
  std::vector<FieldStats> fields;
  {
    Progress progress{"stats", job.leads()};
    const auto show = [&](double fraction) { progress.show(fraction); };
    fields = job.uses_mpi() ? mpi::stats(MPI_COMM_WORLD, grid, show) : stats(grid, show);
  }

  detail::Json by_name;
  constexpr std::string_view kRow = "{:<12} {:>14} {:>14} {:>24} {:>24} {:>24} {:>24}\n";
  std::string table = fmt::format(kRow, "field", "count", "missing", "min", "max", "sum", "mean");
  for (const FieldStats& field : fields) {
    by_name[field.name] = {{"count", field.count}, {"missing", field.missing}, {"min", field.min},
                           {"max", field.max},     {"sum", field.sum},         {"mean", field.mean}};
    table += fmt::format(kRow, field.name, field.count, field.missing, field.min, field.max, field.sum, field.mean);
  }
  job.print(json ? detail::to_text({{"fields", by_name}}) : table);
  grid.close();
}

}  // namespace gridcache::cli
