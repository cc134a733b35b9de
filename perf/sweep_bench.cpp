// Many kinds of grid and batch that no other benchmark uses, through every interface. Each is to be twice as fast as
// the faster of ASAGI and SciPy, and to take at most twice the time of a bare loop.
#include <charconv>
#include <optional>

#include <gridcache/stats.hpp>
#include "asagi_client.hpp"
#include "clients.hpp"
#include "harness.hpp"
#include "peer_scipy.hpp"
#include "sweep_grid.hpp"

namespace perf {
namespace {

constexpr double kGoal = 2;

struct Peer {
  const char* name;
  double nanoseconds;
};

/// A peer that is missing might be the faster.
Peer faster(const Peer& a, const Peer& b) { return std::isnan(b.nanoseconds) || b.nanoseconds < a.nanoseconds ? b : a; }

std::string text_of(const std::string& path) {
  std::string text(std::filesystem::file_size(path), '\0');
  std::ifstream{path}.read(text.data(), std::ssize(text));
  return text;
}

class Sweep {
public:
  Sweep(Bench& bench, const Case& kind, SweepGrid& grid, std::string path)
      : bench_{bench},
        case_{kind},
        grid_{grid},
        path_{std::move(path)},
        values_(kind.points * kind.fields),
        expected_(values_.size()) {}

  void run() {
    for (const bool linear : {false, true}) {
      linear_ = linear;
      write_yaml();
      lookups();
    }
    if (case_.batch == 0 && !case_.nested && !opens() && case_.spacing == Spacing::even) whole_grid();
  }

private:
  [[nodiscard]] bool opens() const { return !case_.chunk.empty(); }
  [[nodiscard]] std::size_t dims() const { return case_.shape.size(); }
  [[nodiscard]] double per_point() const { return 1e9 / static_cast<double>(case_.points); }
  [[nodiscard]] int rounds() const { return opens() ? 3 : 9; }

  void write_yaml() const {
    std::ofstream yaml{yaml_};
    yaml << fmt::format("grids:\n  z:\n    interpolation: {}\n    storage: {}\n    threads: 1\n    levels:\n",
                        linear_ ? "linear" : "nearest", case_.storage)
         << "    - sweep.nc\n";
    if (case_.nested) yaml << fmt::format("    - {{file: sweep.nc, region: '0:{}'}}\n", grid_.middle_of_x);
  }

  void row(const std::string& work, const char* interface, double ours, const std::optional<Peer>& peer, double bare) {
    const Peer shown = peer.value_or(Peer{"-", kNone});
    bench_.row(fmt::format("{}, {}, {}", case_.name, work, interface), "ns", ours, shown.name, shown.nanoseconds,
               peer ? kGoal : kNone, {.bare_loop = bare, .most_bare_loops = kGoal});
  }
  void row(const char* interface, double ours, const Peer& peer, double bare) {
    row(linear_ ? "linear" : "nearest", interface, ours, peer, bare);
  }

  void check() const {
    require(std::ranges::equal(values_, expected_, [](float a, float b) { return std::abs(a - b) < 1e-3; }),
            "WRONG VALUES");
  }

  Client open_bare() {
    if (opens()) grid_.load();
    return [this](const Batches& work) {
      work.each([&grid = grid_, linear = linear_, size = work.size](auto* points, auto* values) {
        grid.look_up(linear, points, size, values);
      });
    };
  }

  static Client as_client(std::shared_ptr<AsagiGrid> grid) {
    return [grid = std::move(grid)](const Batches& work) {
      grid->look_up(work.points, work.size * work.count, work.values);
    };
  }

  // NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function within another
  Trial trial(const std::function<Client()>& open, std::size_t batch, const std::vector<double>& points,
              std::vector<float>& values) {
    const Batches work{points.data(), values.data(), dims(), case_.fields, batch, case_.points / batch};
    if (opens()) return timed(per_point(), [open, work] { open()(work); });
    return timed(per_point(), [client = open(), work] { client(work); });
  }

  /// The client's time and the bare loop's.
  std::vector<double> measure(const std::function<Client()>& open, std::size_t batch) {
    std::ranges::fill(values_, std::nanf(""));
    auto figures = bench_.medians(rounds(), {trial(open, batch, grid_.points, values_),
                                             trial([&] { return open_bare(); }, batch, grid_.points, expected_)});
    check();
    return figures;
  }

  /// It is timed also where it misreads the file. It cannot shift a longitude, so it gets them shifted.
  double asagi_nanoseconds(unsigned levels) {
    std::vector<double> points = grid_.points;
    if (case_.spacing == Spacing::global)
      for (std::size_t i = 0; i < points.size(); i += dims()) points[i] += points[i] < 0 ? 360 : 0;
    const auto open = [&] { return as_client(open_with_asagi(path_, case_.fields, levels)); };
    return bench_.medians(rounds(), {trial(open, 1, points, values_)})[0];
  }
  // NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

  void lookups() {
    const std::size_t batch = case_.batch > 0 ? case_.batch : case_.points;
    const unsigned levels = case_.nested ? 2 : 1;
    grid_.look_up(linear_, grid_.points.data(), case_.points, expected_.data());
    const ScipyTimes scipy = bench_.quick() ? ScipyTimes{}
                                            : time_scipy(path_, grid_.positions(), linear_, batch,
                                                         sum_of_last_fields(expected_, case_.fields));
    const Peer asagi{"ASAGI", kHasAsagi && !linear_ ? asagi_nanoseconds(levels) : kNone};
    Peer peer{"SciPy", scipy.point_nanoseconds + (opens() ? scipy.open_seconds * per_point() : 0)};
    if (!linear_) peer = faster(peer, asagi);

    using Opener = Client (*)(const std::string&);
    for (const auto& [name, open] :
         {std::pair<const char*, Opener>{"C++", open_in_cpp}, {"C", open_in_c}, {"Fortran", open_in_fortran}}) {
      const auto figures = measure([&, in = open] { return in(yaml_); }, batch);
      row(name, figures[0], peer, figures[1]);
    }
    if (batch == 1) {
      const auto figures = measure([&] { return open_in_fortran_by_point(yaml_); }, 1);
      row("Fortran's at", figures[0], peer, figures[1]);
    }
    if (!linear_ && case_.batch <= 1 && case_.storage == std::string{"auto"}) {
      const auto figures =
          measure([&] { return as_client(open_through(PERF_OUR_MODULE, path_, case_.fields, levels)); }, 1);
      row("asagi.h", figures[0], asagi, figures[1]);
    }
    if (case_.batch == 0)
      command({"SciPy", scipy.first_open_seconds * per_point() + scipy.point_nanoseconds + scipy.text_nanoseconds});
  }

  /// As a whole process on one thread, without this job's environment, in which it would start MPI.
  void command(const Peer& peer) {
    {
      std::ofstream points{points_file_};
      for (std::size_t i = 0; i < grid_.points.size(); i += dims())
        points << fmt::format("{}\n", fmt::join(std::span{&grid_.points[i], dims()}, ","));
    }
    const std::string line =
        shell_line({"env", "-i", PERF_COMMAND, "query", yaml_, points_file_}) + " >" + shell_line({output_file_});
    const auto figures =
        bench_.medians(3, {timed(per_point(), [&] { bare_command(); }),
                           // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted
                           timed(per_point(), [&] { require(std::system(line.c_str()) == 0, "the command failed"); })});
    const std::string output = text_of(output_file_);
    std::ranges::fill(values_, std::nanf(""));
    const char *next = output.data() + output.find('\n'), *end = output.data() + output.size();
    for (std::size_t i = 0; i < values_.size(); ++i)
      for (std::size_t column = i % case_.fields == 0 ? dims() + 1 : 1; column > 0 && next < end; --column)
        next = std::from_chars(next + 1, end, values_[i]).ptr;
    check();
    row("command", figures[1], peer, figures[0]);
  }

  /// Echoes each row, with its values.
  void bare_command() {
    grid_.load();
    const std::string text = text_of(points_file_);
    std::ofstream output{output_file_};
    std::vector<double> point(dims());
    std::vector<float> values(case_.fields);
    std::vector<char> row(32 * (dims() + case_.fields));
    for (const char *next = text.data(), *end = next + text.size(); next != end;) {
      const char* start = next;
      for (double& coordinate : point) next = std::from_chars(next, end, coordinate).ptr + 1;
      grid_.look_up(linear_, point.data(), 1, values.data());
      char* written = std::copy(start, next, row.data()) - 1;
      for (const float value : values) *written++ = ',', written = std::to_chars(written, written + 24, value).ptr;
      *written++ = '\n';
      output.write(row.data(), written - row.data());
    }
  }

  /// In nanoseconds for each number.
  void whole_grid() {
    const gridcache::Grid grid = gridcache::Catalog::load(yaml_).grid("z");
    gridcache::CellBox box = grid.all_cells();
    const auto numbers = static_cast<double>(box.cells() * case_.fields);
    box.count.back() = std::min<std::int64_t>(box.count.back(), box.count.back() * 20'000'000 / box.cells());
    std::vector<double> ours(box.cells() * case_.fields), bare(ours.size());
    const double per_number = 1e9 / static_cast<double>(ours.size());
    auto figures = bench_.medians(
        rounds(), {timed(per_number, [&] { grid.read(box, ours); }), timed(per_number, [&] { grid_.read(bare); })});
    require(ours == bare, "WRONG VALUES");
    row("read", "C++", figures[0], std::nullopt, figures[1]);

    std::vector<gridcache::FieldStats> fields;
    std::array<double, 3> expected{};
    figures = bench_.medians(5, {timed(1e9 / numbers, [&] { fields = gridcache::stats(grid); }),
                                 timed(1e9 / numbers, [&] { expected = grid_.stats(); })});
    std::array<double, 3> found{HUGE_VAL, -HUGE_VAL, 0};
    for (const auto& field : fields)
      found = {std::min(found[0], field.min), std::max(found[1], field.max), found[2] + field.sum};
    require(found == expected, "WRONG VALUES");
    row("stats", "C++", figures[0], std::nullopt, figures[1]);
  }

  Bench& bench_;
  const Case& case_;
  SweepGrid& grid_;
  std::string path_;
  std::string yaml_ = bench_.folder() + "/sweep.yaml";
  std::string points_file_ = bench_.folder() + "/sweep-points.csv";
  std::string output_file_ = bench_.folder() + "/sweep-output.csv";
  bool linear_ = false;
  std::vector<float> values_, expected_;
};

template <class Number, std::size_t Dims>
void sweep(Bench& bench, Case kind) {
  if (!bench.wants(kind.name)) return;
  kind.points = bench.scaled(kind.points);
  for (std::size_t d = 0; d < Dims && bench.quick(); ++d) {
    kind.shape[d] = std::min<std::size_t>(kind.shape[d], 200);
    if (!kind.chunk.empty()) kind.chunk[d] = std::min(kind.chunk[d], kind.shape[d]);
  }
  std::filesystem::create_directories(bench.folder());
  const std::string path = bench.folder() + "/sweep.nc";
  SweepGridOf<Number, Dims> grid{kind, path};
  Sweep{bench, kind, grid, path}.run();
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  MPI_Init(&argc, &argv);  // ASAGI needs it for compounds
  Bench bench{argc, argv};
  const std::vector<std::size_t> map{700, 300}, chunked{1500, 1100};
  for (const Case& kind : std::vector<Case>{
           {.name = "batches of 1", .shape = map, .batch = 1},
           {.name = "batches of 8", .shape = map, .batch = 8},
           {.name = "batches of 100", .shape = map, .batch = 100},
           {"descending", map, Spacing::descending},
           {"uneven", map, Spacing::uneven},
           {"longitudes a turn away", map, Spacing::global},
           {.name = "two levels", .shape = map, .nested = true},
           {"thin, 2 x 100000", {2, 100'000}},
           {.name = "ten times the points", .shape = map, .points = 4'000'000},
           {.name = "ten times the size", .shape = {25'900, 25'900}, .points = 4'000'000},
       })
    sweep<float, 2>(bench, kind);
  sweep<double, 2>(bench, {"doubles", map});
  sweep<short, 2>(bench, {"packed shorts", map});
  sweep<float, 1>(bench, {"1-D", {5000}});
  sweep<float, 3>(bench, {.name = "21 fields", .shape = {30, 20, 25}, .fields = 21});
  sweep<float, 4>(bench, {"4-D", {30, 20, 25, 12}});
  for (const char* storage : {"auto", "on_demand"})
    for (const std::vector<std::size_t>& chunk : {std::vector<std::size_t>{1500, 1}, {1, 1100}, {7, 5}, chunked}) {
      const std::string name = fmt::format("chunks of {}, {}", fmt::join(chunk, " x "), storage);
      sweep<float, 2>(bench, {.name = name.c_str(), .shape = chunked, .chunk = chunk, .storage = storage});
    }
  MPI_Finalize();
  return bench.exit_status();
}
