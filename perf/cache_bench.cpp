// Caches of at most a tenth of their files: working sets, huge chunks, and a run through time.
#include <sched.h>

#include <thread>

#include <gridcache/grid.hpp>
#include "forcing.hpp"
#include "harness.hpp"

namespace perf {
namespace {

using gridcache::Grid;
using gridcache::Interpolation;

Grid on_demand(const std::string& path, std::uint64_t cache, Interpolation method = Interpolation::nearest) {
  return Grid::open(path, {.interpolation = method, .storage = gridcache::Storage::on_demand, .cache = cache});
}

void bind_to_nth_cpu(std::size_t n) {
  cpu_set_t cpus;
  require(sched_getaffinity(0, sizeof cpus, &cpus) == 0, "cannot read the thread's CPUs");
  n %= static_cast<std::size_t>(CPU_COUNT(&cpus));
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &cpus) && n-- != 0) CPU_CLR(cpu, &cpus);
  require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "cannot bind the thread");
}

/// Each thread looks up its part of the points, one by one.
void look_up(const Grid& grid, const ForcingPoints& points, std::size_t threads, bool bound) {
  std::vector<std::jthread> team;
  team.reserve(threads);
  for (std::size_t t = 0; t < threads; ++t)
    team.emplace_back([&, t] {
      if (bound) bind_to_nth_cpu(t);
      const std::size_t count = points.expected.size();
      bool is_right = true;
      for (std::size_t i = t * count / threads; i < (t + 1) * count / threads; ++i)
        is_right &= grid.at({&points.positions[3 * i], 3}) == points.expected[i];
      require(is_right, "WRONG VALUES");
    });
}

/// Random points in a square that ignores the borders of chunks. The cache is full of other steps when they begin.
void working_set(Bench& bench, const Forcing& forcing) {
  const std::string path = forcing.provide(bench.folder());
  const std::uint64_t cache = forcing.step_bytes() * forcing.steps / 10;
  const auto side = static_cast<std::size_t>(std::sqrt(static_cast<double>(cache) / 2 / sizeof(float)));
  std::mt19937_64 random{1};
  ForcingPoints points;
  for (std::size_t i = bench.scaled(4'000'000); i > 0; --i)
    points.add(forcing.edge / 3 + random() % side, forcing.edge / 5 + random() % side, 0);
  for (const std::size_t threads : {1, 2, 8})
    for (const bool bound : {false, true}) {
      const auto with_cache = [&](std::uint64_t bytes) -> Trial {
        return [&, bytes] {
          const Grid grid = on_demand(path, bytes);
          const auto last = static_cast<double>(forcing.edge - 1);
          grid.prefetch({{0, 0, 2}, {last, last * 0.15 * static_cast<double>(forcing.steps), 2}});
          const double seconds = seconds_of([&] { look_up(grid, points, threads, bound); });
          return 1e9 * seconds / static_cast<double>(points.expected.size());
        };
      };
      const auto figures = bench.medians(5, {with_cache(cache), with_cache(20 * cache)});
      bench.row(fmt::format("working set of half the cache, {}, {} {} threads", forcing.form(path), threads,
                            bound ? "bound" : "free"),
                "ns", figures[0], "roomy cache", figures[1], 1 / 1.5);
    }
}

/// One lookup in each chunk of the first steps, with no room to read ahead: each is inflated once, by one thread.
double seconds_to_inflate(const Forcing& forcing, const std::string& path, std::size_t steps) {
  const Grid grid = on_demand(path, 1);
  std::size_t chunks = 0;
  const double seconds = seconds_of([&] {
    for (std::size_t step = 0; step < steps; ++step)
      for (std::size_t y = 0; y < forcing.edge; y += forcing.chunk_edge)
        for (std::size_t x = 0; x < forcing.edge; x += forcing.chunk_edge, ++chunks)
          require(grid.at({static_cast<double>(x), static_cast<double>(y), static_cast<double>(step)}) ==
                      Forcing::value(x, y, step),
                  "WRONG VALUES");
  });
  require(grid.counters().file_loads == chunks, "the yardstick did not inflate each chunk once");
  return seconds;
}

void huge_chunks(Bench& bench, const Forcing& forcing) {
  const std::string path = forcing.provide(bench.folder());
  for (const std::size_t count : {1000, 100'000, 2'000'000}) {
    std::mt19937_64 random{1};
    ForcingPoints points;
    for (std::size_t i = bench.scaled(count); i > 0; --i)
      points.add(random() % forcing.edge, random() % forcing.edge, 2 * (random() % (forcing.steps - 1)) + 1);
    std::vector<float> values(points.expected.size());
    const Trial batch = [&] {
      const Grid grid = on_demand(path, forcing.step_bytes(), Interpolation::linear);
      const double seconds = seconds_of([&] { grid.sample(points.positions, values); });
      require(values == points.expected, "WRONG VALUES");
      return seconds;
    };
    const auto figures = bench.medians(3, {batch, [&] { return seconds_to_inflate(forcing, path, forcing.steps); }});
    bench.row(fmt::format("linear batch of {}, chunks of {} MB, {}, cache of one", values.size(),
                          forcing.step_bytes() / 1'000'000, forcing.form(path)),
              "s", figures[0], "inflating once", figures[1],
              count <= 100'000 ? 1 / 1.25 : kNone);  // millions take long even in memory
  }
}

/// A fixed amount of work, so that a core that is taken away shows.
void compute(std::int64_t iterations) {
  volatile double state = 1;
  for (std::int64_t i = 0; i < iterations; ++i) state = state * 0.999 + 1;
}

/// Particles all over the map drift through 24 steps, and are looked up twice in each.
void particle_run(Bench& bench, const Forcing& forcing) {
  constexpr std::size_t kSteps = 24;
  const std::string path = forcing.provide(bench.folder());
  std::vector<ForcingPoints> moments(2 * kSteps - 1);
  for (std::size_t moment = 0; moment < moments.size(); ++moment) {
    std::mt19937_64 random{1};
    for (std::size_t i = bench.scaled(20'000); i > 0; --i)
      moments[moment].add((random() + 3 * moment) % forcing.edge, (random() + moment) % forcing.edge, moment);
  }
  const double reading = bench.medians(3, {[&] { return seconds_to_inflate(forcing, path, kSteps); }})[0];
  const double each = bench.medians(5, {timed(1e-6, [] { compute(1'000'000); })})[0];
  const auto iterations = static_cast<std::int64_t>(reading / each / static_cast<double>(moments.size()));

  for (const bool in_batches : {true, false}) {
    const auto run_on = [&](const Grid& grid) {
      std::vector<float> values(moments.front().expected.size());
      return seconds_of([&] {
        for (const ForcingPoints& particles : moments) {
          if (in_batches) grid.sample(particles.positions, values);
          for (std::size_t i = 0; !in_batches && i < values.size(); ++i)
            values[i] = static_cast<float>(grid.at({&particles.positions[3 * i], 3}));
          require(values == particles.expected, "WRONG VALUES");
          compute(iterations);
        }
      });
    };
    const std::uint64_t cache = forcing.step_bytes() * forcing.steps / 10;
    const Grid in_memory =
        Grid::open(path, {.interpolation = Interpolation::linear, .storage = gridcache::Storage::replicated});
    const Grid all_cached = on_demand(path, 20 * cache, Interpolation::linear);
    run_on(all_cached);
    const auto figures = bench.medians(9, {[&] { return run_on(on_demand(path, cache, Interpolation::linear)); },
                                           [&] { return run_on(all_cached); }, [&] { return run_on(in_memory); }});
    bench.row(fmt::format("particles, 24 steps, {}, chunks of {}^2, {}", forcing.form(path), forcing.chunk_edge,
                          in_batches ? "sample" : "at"),
              "s", figures[0], "nothing to read", figures[1], 1 / 1.3, {.floor = figures[2]});
  }
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  Bench bench{argc, argv};
  const std::size_t shrink = bench.quick() ? 32 : 1;
  if (bench.wants("working set"))
    for (const std::size_t chunk_edge : {0, 512}) working_set(bench, Forcing{8192 / shrink, 3, chunk_edge / shrink});
  if (bench.wants("linear batch")) huge_chunks(bench, Forcing{6144 / shrink, 10, 6144 / shrink});
  if (bench.wants("particles"))
    for (const std::size_t chunk_edge : {256, 2048})
      particle_run(bench, Forcing{2048 / shrink, 40, chunk_edge / shrink});
  return bench.exit_status();
}
