#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <sstream>

#include "base/text.hpp"
#include "cli/query.hpp"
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
  }

  /// Returns the exit status.
  int run(const Job& job, int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& success) {
      std::ostringstream text;
      app_.exit(success, text);
      job.together([&] { write_output(job.leads() ? text.str() : ""); });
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
};

int run(int argc, char** argv) {
  const Job job;
  const auto report = [&](const std::exception& error, int status) {
    if (job.leads()) fmt::print(stderr, "gridcache: {}\n", error.what());
    return status;
  };
  try {
    return CommandLine{}.run(job, argc, argv);
  } catch (const UsageError& error) {
    return report(error, kBadUsage);
  } catch (const detail::CollectiveError& error) {
    return report(error, kFailed);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gridcache: {}\n", error.what());
    if (job.size() > 1) MPI_Abort(MPI_COMM_WORLD, kFailed);  // the other ranks know nothing of it, and would wait
    return kFailed;
  }
}

}  // namespace
}  // namespace gridcache::cli

int main(int argc, char** argv) try { return gridcache::cli::run(argc, argv); } catch (const std::exception& error) {
  std::fprintf(stderr, "gridcache: %s\n", error.what());
  return gridcache::cli::kFailed;
}
