#include "asagi/adapter.hpp"

#include <cstdlib>
#include <limits>

#include "asagi/uneven_axes.hpp"
#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/text.hpp"

namespace gridcache::compat {
namespace {

using detail::fail;
using Api = asagi::Grid;

constexpr unsigned kMaxLevels = 1024;

decltype(auto) visit_type(Api::Type type, auto&& visit) {
  switch (type) {
    case Api::BYTE: return visit(static_cast<unsigned char>(0));
    case Api::INT: return visit(0);
    case Api::LONG: return visit(0L);
    case Api::FLOAT: return visit(0.F);
    case Api::DOUBLE: break;
  }
  return visit(0.0);
}

NumberType stored_as(Api::Type type) {
  return std::array{NumberType::uint8, NumberType::int32, NumberType::int64, NumberType::float32,
                    NumberType::float64}[type];
}

/// The one failure that has a code of its own in ASAGI, and no kind in gridcache.
class UnevenCell : public Error {
public:
  explicit UnevenCell(const std::string& message) : Error{ErrorKind::variable, message} {}
};

/// A cast that is defined for NaN and huge numbers too.
long truncate(double number) {
  return std::abs(number) < 0x1p63 ? static_cast<long>(number) : std::numeric_limits<long>::min();
}

long raw_integer(NumberType type, const std::byte* number) {
  return detail::is_floating(type) ? truncate(detail::load_as<double>(type, number))
                                   : detail::load_as<long>(type, number);
}

/// Whether the field's values are floats, with no more digits.
bool has_float_values(const Field& field) {
  return field.type == NumberType::float32 && field.scale_factor == 1 && field.add_offset == 0;
}

/// Whether a raw cell is its fields as floats, in their order.
bool is_array_of_floats(const Grid& grid) {
  const std::vector<Field>& fields = grid.fields();
  for (std::size_t f = 0; f < fields.size(); ++f)
    if (fields[f].type != NumberType::float32 || fields[f].offset_bytes != f * sizeof(float)) return false;
  return grid.cell_bytes() == fields.size() * sizeof(float);
}

Api::Error code_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::variable: return Api::VAR_NOT_FOUND;
    case ErrorKind::dimensions: return Api::UNSUPPORTED_DIMENSIONS;
    case ErrorKind::levels: return Api::WRONG_SIZE;
    case ErrorKind::mpi: return Api::MPI_ERROR;
    case ErrorKind::option:
    case ErrorKind::usage: return Api::INVALID_VALUE;
    default: return Api::NOT_OPEN;
  }
}

/// Runs `step`, and turns its error into a message and a code.
Api::Error attempt(bool speaks, auto&& step) {
  try {
    step();
    return Api::SUCCESS;
  } catch (const Error& error) {
    if (speaks) warn(error.what());
    return dynamic_cast<const UnevenCell*>(&error) != nullptr ? Api::INVALID_VAR_SIZE : code_of(error.kind());
  } catch (const std::exception& error) {
    warn(error.what());
    return Api::NOT_OPEN;
  }
}

}  // namespace

Adapter::~Adapter() {
  if (std::uncaught_exceptions() > 0) return;  // the other ranks may never come
  for (auto& level : levels_)
    if (level) attempt(true, [&] { level->close(); });
}

Api::Error Adapter::share(const std::function<std::unique_ptr<Collective>()>& make) {
  return sharing_error_ = attempt(true, [&] { ranks_ = make(); });
}

Api::Error Adapter::setThreads(unsigned int threads) {
  if (threads == 0) return THREAD_ERROR;
  threads_ = threads;
  return SUCCESS;
}

void Adapter::setParam(const char* name, const char* value, unsigned int level) {
  const std::scoped_lock lock{parameters_mutex_};
  const std::string warning = parameters_.set(name != nullptr ? name : "", value != nullptr ? value : "", level);
  if (!warning.empty() && ranks_->rank() == 0) warn(warning);
}

Api::Error Adapter::open(const char* filename, unsigned int level) {
  return opening_.meet(std::max(threads_, 1U), ranks_->is_main_thread(),
                       std::string{"open "} + (filename != nullptr ? filename : "a grid"),
                       [&] { return open_alone(filename, level); });
}

Api::Error Adapter::open_alone(const char* filename, unsigned level) {
  const std::scoped_lock lock{parameters_mutex_};
  const Collective alone;
  const Collective& ranks = parameters_.uses_communicator() ? *ranks_ : alone;
  const bool leads = ranks.rank() == 0;
  if (sharing_error_ != SUCCESS && parameters_.uses_communicator()) return sharing_error_;
  return attempt(leads, [&] {
    ranks.meet(std::string{"open "} + (filename != nullptr ? filename : "a grid"));
    // Rank 0's environment holds for all, since a launcher need not pass it on.
    const char* variable = std::getenv("GRIDCACHE_ASAGI_INTERPOLATION");
    const std::string from_environment = ranks.broadcast(variable != nullptr ? variable : "");
    GridSpec spec;
    bool interpolates = false;
    ranks.together([&] {
      spec = specify(filename, level);
      interpolates = parameters_.interpolates(from_environment) && !holds_integers();
    });
    Options& options = spec.levels.front().options;
    const GridDescription described = ranks.describe(spec).front();
    parameters_.fit_to(described, level, options);
    interpolates = interpolates && interpolate_along_uneven_axes(described, options);

    gridcache::Grid opened = ranks.open(spec);
    require_fit(opened, filename, level);
    if (is_open(level)) levels_[level].value().close();
    adopt(opened, level, interpolates);
    const auto differs = [&](const Field& field) { return field.type != stored_as(type_) && !field.opaque; };
    if (leads)
      Differences::announce(opened, filename, cell_ == Cell::array && std::ranges::any_of(opened.fields(), differs),
                            interpolates);
  });
}

void Adapter::require_fit(gridcache::Grid& opened, const char* filename, unsigned level) const {
  std::string cause;
  for (unsigned n = 0; n < levels_.size(); ++n)
    if (const auto& other = levels_[n];
        other && n != level && (cell_bytes_of(opened) != cell_bytes_ || opened.dimensions() != other->dimensions()))
      cause = fmt::format("level {} has {} dimensions and cells of {} bytes, but the others have {} and {}", level,
                          opened.dimensions(), cell_bytes_of(opened), other->dimensions(), cell_bytes_);
  if (is_opaque(opened) && opened.cell_bytes() % detail::size_of(stored_as(type_)) != 0) {
    opened.close();
    throw UnevenCell{fmt::format("{}: a cell of {} bytes is no whole number of the array's elements", filename,
                                 opened.cell_bytes())};
  }
  if (cause.empty()) return;
  opened.close();
  fail(ErrorKind::levels, "{}: {}", filename, cause);
}

GridSpec Adapter::specify(const char* filename, unsigned level) const {
  if (filename == nullptr) fail(ErrorKind::file, "the file name is null");
  if (level >= kMaxLevels) fail(ErrorKind::option, "{}: a grid has at most {} levels", filename, kMaxLevels);
  if (const std::string complaint = parameters_.complaint(); !complaint.empty())
    fail(ErrorKind::option, "{}: {}", filename, complaint);
  Options options = parameters_.options(level);
  options.decode &= !holds_integers();
  options.threads = static_cast<int>(threads_);
  return {.levels = {{filename, options}}};
}

unsigned Adapter::cell_bytes_of(const gridcache::Grid& grid) const {
  const std::size_t each = visit_type(type_, [](auto zero) { return sizeof zero; });
  if (cell_ == Cell::structure || is_opaque(grid)) return static_cast<unsigned>(grid.cell_bytes());
  return static_cast<unsigned>(cell_ == Cell::array ? each * grid.fields().size() : each);
}

void Adapter::adopt(gridcache::Grid opened, unsigned level, bool interpolates) {
  levels_.resize(std::max<std::size_t>(levels_.size(), level + 1));
  levels_[level] = opened;
  cell_bytes_ = cell_bytes_of(opened);
  steps_.resize(levels_.size());
  steps_[level].clear();
  for (const Axis& each : opened.axes())
    if (interpolates) steps_[level].push_back(each.even ? each.step : sampling_step(each));
  opened.on_event([this](const Event& event) { differences_.tell(event); });

  if (level > 0) return;
  floatShortcut_ = doubleShortcut_ = nullptr;
  cellShortcut_ = nullptr;
  if (holds_integers() || is_opaque(opened)) return;
  functions_ = &opened.point_functions();
  floatShortcut_ = functions_->first_field;
  if (cell_ == Cell::structure || type_ == DOUBLE || has_float_values(opened.fields().front()))
    doubleShortcut_ = functions_->first_field;
  const bool all_floats = cell_ == Cell::structure ? is_array_of_floats(opened) : type_ == FLOAT;
  if (all_floats && cell_bytes_ == functions_->field_count * sizeof(float)) cellShortcut_ = functions_->as_floats;
}

const Grid& Adapter::grid(unsigned level) const {
  if (level < levels_.size())
    if (const auto& opened = levels_[level]) return *opened;
  end_job(fmt::format("level {} of a grid is used, but it is not open", level));
}

const Axis& Adapter::axis(unsigned n, unsigned level) const {
  // Clients ask for a fixed number of coordinates; one that the grid lacks is like an axis of length 1.
  static const Axis absent{.lower = -detail::kInfinity, .upper = detail::kInfinity, .step = detail::kInfinity};
  return n < grid(level).dimensions() ? grid(level).axes()[n] : absent;
}

unsigned int Adapter::getDimensions() const { return is_open(0) ? static_cast<unsigned>(grid(0).dimensions()) : 0; }

double Adapter::getDelta(unsigned int n, unsigned int level) const {
  const Axis& along = axis(n, level);
  return n < steps_[level].size() ? steps_[level][n] : along.step;
}

double Adapter::bound(unsigned n, double side) const {
  const Axis& along = axis(n, 0);
  const double edge = side < 0 ? along.lower : along.upper;
  if (along.size == 1 || !along.cell_registered) return edge;
  const double node = along.node((side < 0) == along.descending ? along.size - 1 : 0);
  return node + side * (along.even ? along.step : 2 * std::abs(edge - node)) * (0.5 - 1e-10);
}

long Adapter::getLong(const double* pos, unsigned int level) {
  const gridcache::Grid& source = grid(level);
  const Field& first = source.fields().front();
  if (!holds_integers() && (cell_ != Cell::structure || detail::is_floating(first.type)))
    return truncate(convertFirst(pos, level));
  std::array<std::byte, kMaxCellBytes> cell;
  source.raw_at({pos, source.dimensions()}, {cell.data(), source.cell_bytes()});
  const long number = raw_integer(is_opaque(source) ? stored_as(type_) : first.type, &cell[first.offset_bytes]);
  if (cell_ == Cell::structure) return number;
  return visit_type(type_, [&]<class Number>(Number) { return static_cast<long>(static_cast<Number>(number)); });
}

double Adapter::convertFirst(const double* pos, unsigned int level) {
  if (holds_integers()) return static_cast<double>(getLong(pos, level));
  const gridcache::Grid& source = grid(level);
  if (is_opaque(source)) {
    std::array<std::byte, kMaxCellBytes> cell;
    source.raw_at({pos, source.dimensions()}, {cell.data(), source.cell_bytes()});
    return detail::load_as<double>(stored_as(type_), cell.data());
  }
  const double value = source.at({pos, source.dimensions()});
  return cell_ != Cell::structure && type_ == FLOAT ? static_cast<float>(value) : value;
}

void Adapter::convertCell(void* buf, const double* pos, unsigned int level) {
  const gridcache::Grid& source = grid(level);
  const std::span point{pos, source.dimensions()};
  auto* output = static_cast<std::byte*>(buf);
  if (is_opaque(source)) return source.raw_at(point, {output, cell_bytes_});
  if (cell_ == Cell::structure) {
    source.raw_at(point, {output, cell_bytes_});
    const std::vector<Field>& fields = source.fields();
    std::array<double, kMaxFields> values;
    if (steps_[level].empty())
      source.decode({output, cell_bytes_}, {values.data(), fields.size()});
    else
      source.at(point, std::span{values.data(), fields.size()});
    for (std::size_t f = 0; f < fields.size(); ++f) {
      // Only floating-point members have room for a decoded value.
      const auto store = [&](auto value) { std::memcpy(output + fields[f].offset_bytes, &value, sizeof value); };
      if (fields[f].type == NumberType::float32) store(static_cast<float>(values[f]));
      if (fields[f].type == NumberType::float64) store(values[f]);
    }
    return;
  }
  visit_type(type_, [&]<class Number>(Number) {
    const std::span numbers{static_cast<Number*>(buf), cell_bytes_ / sizeof(Number)};
    if constexpr (std::is_floating_point_v<Number>) {
      cell_ == Cell::array ? source.at(point, numbers) : void(numbers[0] = static_cast<Number>(source.at(point)));
    } else {
      std::array<std::byte, kMaxCellBytes> cell;
      source.raw_at(point, {cell.data(), source.cell_bytes()});
      for (std::size_t f = 0; f < numbers.size(); ++f)
        numbers[f] = static_cast<Number>(raw_integer(source.fields()[f].type, &cell[source.fields()[f].offset_bytes]));
    }
  });
}

unsigned long Adapter::getCounter(const char* name, unsigned int level) {
  if (name == nullptr || !is_open(level)) return 0;
  const Counters counters = grid(level).counters();
  const std::uint64_t copies = counters.numa_copies + counters.sibling_copies,
                      fetches = counters.mpi_transfers + counters.file_loads;
  // Reading ahead can move more blocks than there were lookups.
  const auto accesses_less = [&](std::uint64_t moved) {
    return counters.accesses - std::min(moved, counters.accesses);
  };
  const std::map<std::string, std::uint64_t> values{
      {"accesses", counters.accesses},           {"numa_transfers", copies},
      {"mpi_transfers", counters.mpi_transfers}, {"file_loads", counters.file_loads},
      {"local_misses", copies + fetches},        {"local_hits", accesses_less(copies + fetches)},
      {"node_hits", accesses_less(fetches)},     {"outside", counters.outside}};
  const auto found = values.find(detail::fold(name));
  return found == values.end() ? 0 : found->second;
}

}  // namespace gridcache::compat

namespace asagi {

using gridcache::compat::Adapter;

Grid* Grid::create(Type type) { return new Adapter{Adapter::Cell::number, type}; }
Grid* Grid::createArray(Type type) { return new Adapter{Adapter::Cell::array, type}; }

// The file says what the members are, so the caller's description is not needed.
Grid* Grid::createStruct(unsigned int /*count*/, unsigned int /*blockLength*/[], unsigned long /*displacements*/[],
                         Type /*types*/[]) {
  return new Adapter{Adapter::Cell::structure, DOUBLE};
}

}  // namespace asagi
