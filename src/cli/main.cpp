#include <fmt/core.h>
#include <malloc.h>
#include <mpi.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <sstream>

#include "base/text.hpp"
#include "cli/subcommands.hpp"
#include "config/option_table.hpp"

namespace gridcache::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

class CommandLine {
public:
  CommandLine() {
    app_.set_version_flag("--version", "gridcache " GRIDCACHE_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Each subcommand runs alone or under mpirun, and has its own --help.\nExit status: 0 done, 1 bad data or a "
        "failed run, 2 bad usage.");
    add_query();
    add_info();
    add_stats();
    add_plot();
    add_resample();
    add_serve();
  }

  /// Returns the exit status.
  int run(const Job& job, int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& success) {
      std::ostringstream text;
      app_.exit(success, text);
      job.print(text.str());
      return 0;
    } catch (const CLI::ParseError& error) {
      throw UsageError{explain(error)};
    }
    actions_.at(app_.get_subcommands().front())(job);
    return 0;
  }

private:
  CLI::App& add(const std::string& name, const std::string& summary, const std::string& examples,
                std::function<void(const Job&)> action) {
    CLI::App* command = app_.add_subcommand(name, summary);
    command->footer("Examples:\n" + examples);
    actions_[command] = std::move(action);
    return *command;
  }

  void add_source(CLI::App& command) {
    command.add_option("SOURCE", source_.path, "a netCDF file, or a YAML file of grids")->required();
    const std::string values = "Options that change values", tuning = "Options that only tune";
    command.add_option("--grid", source_.grid, "the grid of a YAML file that has several")->group(values);
    command
        .add_option_function<std::size_t>(
            "--level", [this](std::size_t level) { source_.level = level; },
            "one level of a nested grid; 0 is the coarsest")
        ->group(values);
    for (const detail::OptionEntry& entry : detail::option_table()) {
      const std::string name{entry.name}, help{entry.help};
      if (name == "slice" && command.get_name() == "plot") continue;  // it has its own, which leaves the points whole
      auto& given = source_.options[name];
      CLI::Option* option =
          name == "report"
              ? command.add_flag_callback(
                    "--report", [&given] { given = {"true"}; }, help)
              : command.add_option(name == "variables" ? "--variable,--variables" : "--" + name, given, help);
      if (name != "report") option->allow_extra_args(false)->option_text("VALUE");
      option->group(entry.only_tunes ? tuning : values);
    }
  }

  static void add_decimal(CLI::App& command, Decimal& decimal) {
    const std::map<std::string, Decimal> marks{
        {"auto", Decimal::automatic}, {"point", Decimal::point}, {"comma", Decimal::comma}};
    command.add_option("--decimal", decimal, "the decimal mark of the points: auto (default), point or comma")
        ->transform(CLI::CheckedTransformer(marks, CLI::ignore_case))
        ->option_text("MARK");
  }

  void add_query() {
    CLI::App& command = add("query", "Print the grid's values at points, as CSV",
                            "  gridcache query gebco.nc --at 142.4,38.3\n"
                            "  gridcache query model.nc stations.csv --variable vp,vs --interpolation linear\n"
                            "  mpirun -np 4 gridcache query grids.yaml mesh.csv --grid rock --report",
                            [this](const Job& job) { query(job, source_, query_); });
    add_source(command);
    command.add_option("POINTS", query_.points, "a file of points; standard input if absent or -");
    command.add_option("--at", query_.at, "a point, x first; may be repeated")
        ->allow_extra_args(false)
        ->option_text("X,Y");
    command.add_flag("--status", query_.status,
                     "add a column of ok, outside or missing; points outside are then no error");
    add_decimal(command, query_.decimal);
  }

  void add_info() {
    CLI::App& command = add("info", "Show how the grid will be read, without reading its cells",
                            "  gridcache info model.nc\n"
                            "  gridcache info model.nc --axes x,y,depth:-1000 --points mesh.csv",
                            [this](const Job& job) { info(job, source_, info_); });
    add_source(command);
    command.add_flag("--json", info_.json, "print JSON");
    command.add_option("--points", info_.points, "also say how many of these points lie outside")->option_text("FILE");
    add_decimal(command, info_.decimal);
  }

  void add_stats() {
    CLI::App& command = add("stats", "Print each field's count, minimum, maximum, exact sum and mean",
                            "  gridcache stats gebco.nc --region 140:150,30:40\n"
                            "  mpirun -np 16 gridcache stats model.nc --json",
                            [this](const Job& job) { print_stats(job, source_, stats_json_); });
    add_source(command);
    command.add_flag("--json", stats_json_, "print JSON");
  }

  void add_plot() {
    CLI::App& command = add("plot", "Draw a slice of the grid as a PNG",
                            "  gridcache plot gebco.nc --points stations.csv -o map.png\n"
                            "  gridcache plot model.nc --variable vp --slice y=0 -o section.png",
                            [this](const Job& job) { plot(job, source_, plot_); });
    add_source(command);
    command.add_option("-o,--output", plot_.output, "the picture")->required()->option_text("OUT.png");
    command
        .add_option("--slice", plot_.slices,
                    "fix an axis; the first two others are drawn, and any more are at their first node")
        ->allow_extra_args(false)
        ->delimiter(',')
        ->option_text("AXIS=VALUE");
    command.add_option("--points", plot_.points, "draw these points on top")->option_text("FILE");
    command.add_option("--range", plot_.range, "the ends of the colour bar (default: of the values drawn)")
        ->option_text("LOW,HIGH");
    command.add_option("--width", plot_.width, "in pixels (default 1000)")
        ->check(CLI::Range(400, 8000))
        ->option_text("N");
    add_decimal(command, plot_.decimal);
  }

  void add_resample() {
    CLI::App& command =
        add("resample", "Write a region of the grid, at a spacing, to CF netCDF",
            "  gridcache resample gebco.nc --region 140:150,30:40 --spacing 0.01 --interpolation linear -o japan.nc\n"
            "  gridcache resample model.nc --variable rho,mu,lambda --spacing 500,500,100 --compound -o seissol.nc",
            [this](const Job& job) { resample(job, source_, resample_); });
    add_source(command);
    command.add_option("-o,--output", resample_.output, "the new file")->required()->option_text("OUT.nc");
    command
        .add_option("--spacing", resample_.spacing, "one for all axes, or one each; 0 or none keeps an axis's nodes")
        ->option_text("DX,DY");
    command.add_flag("--compound", resample_.compound,
                     "as SeisSol reads it: even axes, and one compound of floats named data");
  }

  void add_serve() {
    CLI::App& command = add("serve", "Hold the grids of a YAML file for the other programs of an MPI job",
                            "  mpirun -np 2 gridcache serve grids.yaml : -np 8 ./simulation",
                            [this](const Job& job) { serve(job, source_.path); });
    command.add_option("GRIDS", source_.path, "a YAML file of grids")->required();
  }

  /// CLI11's message, or a better one for a misspelt name.
  std::string explain(const CLI::ParseError& error) {
    const auto chosen = app_.get_subcommands();
    const std::string help =
        fmt::format("\nSee 'gridcache {}--help'.", chosen.empty() ? "" : chosen.front()->get_name() + " ");
    std::vector<std::string> names;
    if (chosen.empty())
      for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    else
      for (const CLI::Option* option : chosen.front()->get_options())
        for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    for (const std::string& word : app_.remaining(true))
      if (chosen.empty() || word.starts_with("--"))
        return fmt::format("unknown {} '{}'; {}{}", chosen.empty() ? "subcommand" : "option", word,
                           detail::suggest(word.substr(0, word.find('=')), names), help);
    return error.what() + help;
  }

  CLI::App app_{"Looks up values in large netCDF grids.", "gridcache"};
  std::map<const CLI::App*, std::function<void(const Job&)>> actions_;
  SourceArguments source_;
  QueryArguments query_;
  InfoArguments info_;
  bool stats_json_ = false;
  PlotArguments plot_;
  ResampleArguments resample_;
};

int run(int argc, char** argv) {
  const Job job;
  const bool among_clients = job.size() > 1 && argc > 1 && argv[1] == std::string_view{"serve"};
  const auto report = [&](const std::exception& error, int status) {
    if (job.leads() || among_clients) fmt::print(stderr, "gridcache: {}\n", error.what());
    if (among_clients && status == kBadUsage) MPI_Abort(MPI_COMM_WORLD, status);  // they would wait for this server
    return status;
  };
  try {
    return CommandLine{}.run(job, argc, argv);
  } catch (const UsageError& error) {
    return report(error, kBadUsage);
  } catch (const CollectiveError& error) {
    return report(error, kFailed);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gridcache: {}\n", error.what());
    if (job.size() > 1) MPI_Abort(MPI_COMM_WORLD, kFailed);  // the other ranks know nothing of it, and would wait
    return kFailed;
  }
}

}  // namespace
}  // namespace gridcache::cli

int main(int argc, char** argv) try {
  // Each round frees a few megabytes, and getting them back from the kernel would take a third of the time.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  const int status = gridcache::cli::run(argc, argv);
  if (status != 0) std::_Exit(status);  // HDF5's exit handler crashes on a file that it could not finish writing
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gridcache: %s\n", error.what());
  return gridcache::cli::kFailed;
}
