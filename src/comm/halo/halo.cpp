#include <gridcache/halo.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/strided_copy.hpp"
#include "comm/halo/halo_geometry.hpp"
#include "comm/halo/halo_links.hpp"

namespace gridcache {
namespace detail {
namespace {

std::string describe(const std::vector<HaloDimension>& dimensions, std::size_t element_bytes,
                     const HaloOptions& options) {
  std::string text;
  for (const HaloDimension& d : dimensions)
    text += fmt::format("[extent {}, widths {} and {}{}, ranks {}] ", d.extent, d.width.lower, d.width.upper,
                        d.periodic ? ", periodic" : "", d.ranks);
  return text + fmt::format("of {} bytes, corners {}, puts {}, {} in flight", element_bytes, options.corners,
                            options.puts, options.in_flight);
}

/// Checks the arguments, and completes the process grid.
std::vector<HaloDimension> settle(std::vector<HaloDimension> dimensions, std::size_t element_bytes,
                                  const HaloOptions& options, int ranks) {
  if (dimensions.empty() || dimensions.size() > kMaxDimensions)
    fail(ErrorKind::dimensions, "a halo has 1 to {} dimensions", kMaxDimensions);
  if (element_bytes == 0 || options.in_flight < 1 || options.in_flight > 1024)
    fail(ErrorKind::usage, "a halo needs elements of some size, and 1 to 1024 exchanges in flight");
  std::vector<int> grid;
  double fixed = 1;
  for (const HaloDimension& d : dimensions) {
    if (d.extent < 1 || d.ranks < 0 || std::min(d.width.lower, d.width.upper) < kFullShadow)
      fail(ErrorKind::usage, "a halo's extents are positive, and its widths and ranks not negative");
    grid.insert(grid.begin(), d.ranks);
    fixed *= std::max(d.ranks, 1);
  }
  if (fixed > ranks || ranks % static_cast<int>(fixed) != 0 || (std::ranges::min(grid) > 0 && fixed != ranks))
    fail(ErrorKind::usage, "{} ranks do not make a process grid of {}", ranks,
         fmt::join(grid.rbegin(), grid.rend(), " x "));
  check_mpi(MPI_Dims_create(ranks, static_cast<int>(grid.size()), grid.data()), "choose a process grid");
  for (std::size_t d = 0; d < grid.size(); ++d) dimensions[d].ranks = grid[grid.size() - 1 - d];
  return dimensions;
}

}  // namespace

class HaloEngine {
public:
  HaloEngine(MPI_Comm comm, const std::vector<HaloDimension>& asked, std::size_t element_bytes,
             const HaloOptions& options)
      : job_{Communicator::duplicate(comm, "build a halo")},
        element_bytes_{element_bytes},
        geometry_{agree(asked, options), options.corners, job_.rank()},
        strides_{strides_of(geometry_.stored_shape(), element_bytes)},
        flights_(static_cast<std::size_t>(options.in_flight)) {
    const Communicator node = job_.memory_sharers();
    on_node_ = node.allgather(std::vector{job_.rank()});
    std::array<LinkCapacities, 2> capacities;
    for (const auto& [rank, traffic] : geometry_.traffic({}))
      if (rank != job_.rank())
        capacities[route_to(rank)][rank] = std::max(bytes_of(traffic.own), bytes_of(traffic.ghosts));
    links_[kOnNode] = link_through_memory(job_, node, capacities[kOnNode], flights_.size());
    const bool puts = options.puts && node.size() < job_.size();
    links_[kOffNode] = (puts ? link_through_puts : link_through_requests)(job_, capacities[kOffNode], flights_.size());
  }

  [[nodiscard]] const HaloGeometry& geometry() const { return geometry_; }
  [[nodiscard]] const std::vector<int>& process_grid() const { return process_grid_; }

  std::size_t start(std::span<std::byte> array, const std::vector<HaloWidth>& widths, Halo::Adder add) {
    if (!links_[kOnNode]) fail(ErrorKind::usage, "the halo has been closed");
    if (const std::size_t needed = geometry_.stored().cells() * element_bytes_; array.size() != needed)
      fail(ErrorKind::usage, "with its ghost cells the array has {} bytes on this rank, not {}", needed, array.size());
    const std::size_t slot = started_ % flights_.size();
    if (flights_[slot].schedule != nullptr)
      fail(ErrorKind::usage, "wait for the exchange that started {} before this one, or raise in_flight",
           flights_.size());
    const Schedule& schedule = schedule_for(widths, add != nullptr);
    flights_[slot] = {&schedule, array.data(), add};
    ++started_;
    for (const std::size_t route : {kOffNode, kOnNode})
      links_[route]->start(slot, schedule.routes[route].loads,
                           [&moves = schedule.routes[route].packing, &array](std::size_t n, std::byte* buffer) {
                             for (const StridedCopy& move : moves[n]) move(array.data(), buffer);
                           });
    apply(schedule.local, array.data(), array.data(), add);
    return slot;
  }

  void finish(std::size_t slot) {
    const Flight flight = std::exchange(flights_[slot], {});
    for (const std::size_t route : {kOnNode, kOffNode})
      links_[route]->finish(
          slot, flight.schedule->routes[route].loads,
          [&moves = flight.schedule->routes[route].unpacking, &flight](std::size_t n, std::byte* buffer) {
            apply(moves[n], buffer, flight.array, flight.add);
          });
  }

  void close() {
    if (std::ranges::any_of(flights_, &Flight::schedule))
      fail(ErrorKind::usage, "a halo cannot be closed with an exchange in flight");
    for (auto& links : links_)
      if (const auto closing = std::move(links)) closing->close();
  }

private:
  static constexpr std::size_t kOnNode = 0, kOffNode = 1;
  using Moves = std::vector<StridedCopy>;

  struct Schedule {
    struct Route {
      std::vector<LinkLoad> loads;
      std::vector<Moves> packing;
      std::vector<Moves> unpacking;
    };
    std::array<Route, 2> routes;
    Moves local;
  };
  struct Flight {
    const Schedule* schedule = nullptr;
    std::byte* array = nullptr;
    Halo::Adder add = nullptr;
  };

  std::vector<HaloDimension> agree(std::vector<HaloDimension> dimensions, const HaloOptions& options) {
    require_agreement(job_, "the halo", describe(dimensions, element_bytes_, options));
    job_.together([&] { dimensions = settle(dimensions, element_bytes_, options, job_.size()); });
    for (const HaloDimension& dimension : dimensions) process_grid_.push_back(dimension.ranks);
    return dimensions;
  }

  [[nodiscard]] std::size_t route_to(int rank) const {
    return std::ranges::binary_search(on_node_, rank) ? kOnNode : kOffNode;
  }

  [[nodiscard]] std::size_t bytes_of(const HaloPieces& pieces) const {
    std::size_t cells = 0;
    for (const IndexBox& piece : pieces) cells += static_cast<std::size_t>(piece.cells());
    return cells * element_bytes_;
  }

  [[nodiscard]] Strided in_array(const IndexBox& piece) const {
    return {IndexBox{.count = geometry_.stored_shape()}.offset_of(piece.first) * strides_[0], strides_};
  }

  [[nodiscard]] Moves plan_moves(const HaloPieces& pieces, bool packs) const {
    Moves moves;
    std::int64_t offset = 0;
    for (const IndexBox& piece : pieces) {
      const Strided packed{std::exchange(offset, offset + piece.cells() * strides_[0]),
                           strides_of(piece.count, element_bytes_)};
      moves.emplace_back(packs ? in_array(piece) : packed, packs ? packed : in_array(piece), piece.count,
                         element_bytes_);
    }
    return moves;
  }

  const Schedule& schedule_for(const std::vector<HaloWidth>& widths, bool reverse) {
    auto& known = schedules_[reverse ? 1 : 0];
    if (const auto found = known.find(widths); found != known.end()) return found->second;
    Schedule schedule;
    for (const auto& [rank, traffic] : geometry_.traffic(widths)) {
      const HaloPieces& from = reverse ? traffic.ghosts : traffic.own;
      const HaloPieces& to = reverse ? traffic.own : traffic.ghosts;
      if (rank == job_.rank()) {
        for (std::size_t n = 0; n < from.size(); ++n)
          schedule.local.emplace_back(in_array(from[n]), in_array(to[n]), from[n].count, element_bytes_);
        continue;
      }
      Schedule::Route& route = schedule.routes[route_to(rank)];
      route.loads.push_back({rank, bytes_of(from), bytes_of(to)});
      route.packing.push_back(plan_moves(from, true));
      route.unpacking.push_back(plan_moves(to, false));
    }
    return known[widths] = std::move(schedule);
  }

  static void apply(const Moves& moves, const std::byte* from, std::byte* to, Halo::Adder add) {
    for (const StridedCopy& move : moves) add == nullptr ? move(from, to) : move.for_each_run(from, to, add);
  }

  Communicator job_;
  std::size_t element_bytes_;
  std::vector<int> process_grid_;
  HaloGeometry geometry_;
  Index strides_;
  std::vector<int> on_node_;
  std::array<std::map<std::vector<HaloWidth>, Schedule>, 2> schedules_;  ///< forward and reverse
  std::array<std::unique_ptr<HaloLinks>, 2> links_;
  std::vector<Flight> flights_;
  std::size_t started_ = 0;
};

}  // namespace detail

Halo::Halo(MPI_Comm comm, const std::vector<HaloDimension>& dimensions, std::size_t element_bytes,
           const HaloOptions& options)
    : engine_{std::make_shared<detail::HaloEngine>(comm, dimensions, element_bytes, options)} {}

const CellBox& Halo::owned() const noexcept { return engine_->geometry().owned(); }
const CellBox& Halo::stored() const noexcept { return engine_->geometry().stored(); }
const std::vector<int>& Halo::process_grid() const noexcept { return engine_->process_grid(); }
void Halo::close() { engine_->close(); }

Halo::Exchange Halo::begin(std::span<std::byte> array, const std::vector<HaloWidth>& widths, Adder add) {
  return {engine_, engine_->start(array, widths, add)};
}

void Halo::Exchange::wait() {
  if (const auto engine = std::move(engine_)) engine->finish(slot_);
}

}  // namespace gridcache
