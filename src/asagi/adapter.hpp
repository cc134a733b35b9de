#pragma once

#include <asagi.h>

#include <memory>
#include <optional>
#include <vector>

#include <gridcache/collective.hpp>
#include "asagi/differences.hpp"
#include "asagi/parameters.hpp"
#include "asagi/rendezvous.hpp"

namespace gridcache::compat {

class Adapter final : public asagi::Grid {
public:
  enum class Cell { number, array, structure };

  Adapter(Cell cell, Type type) : cell_{cell}, type_{type} {}
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() override;

  /// `make` is collective. An error is returned, and again by `open`, since C and Fortran do not see it here.
  Error share(const std::function<std::unique_ptr<Collective>()>& make);

  Error setThreads(unsigned int threads) override;
  void setParam(const char* name, const char* value, unsigned int level) override;
  Error open(const char* filename, unsigned int level) override;

  [[nodiscard]] unsigned int getDimensions() const override;
  [[nodiscard]] double getMin(unsigned int n) const override { return bound(n, -1); }
  [[nodiscard]] double getMax(unsigned int n) const override { return bound(n, 1); }
  [[nodiscard]] double getDelta(unsigned int n, unsigned int level) const override;
  [[nodiscard]] unsigned int getVarSize() const override { return cell_bytes_; }
  long getLong(const double* pos, unsigned int level) override;
  unsigned long getCounter(const char* name, unsigned int level) override;

private:
  double convertFirst(const double* pos, unsigned int level) override;
  void convertCell(void* buf, const double* pos, unsigned int level) override;

  [[nodiscard]] bool is_open(unsigned level) const { return level < levels_.size() && levels_[level]; }
  [[nodiscard]] const gridcache::Grid& grid(unsigned level) const;
  [[nodiscard]] const Axis& axis(unsigned n, unsigned level) const;
  [[nodiscard]] double bound(unsigned n, double side) const;
  [[nodiscard]] bool holds_integers() const { return cell_ != Cell::structure && type_ != FLOAT && type_ != DOUBLE; }
  [[nodiscard]] unsigned cell_bytes_of(const gridcache::Grid& grid) const;

  [[nodiscard]] bool is_opaque(const gridcache::Grid& grid) const {
    return cell_ == Cell::array && grid.fields().front().opaque;
  }

  Error open_alone(const char* filename, unsigned level);
  [[nodiscard]] GridSpec specify(const char* filename, unsigned level) const;
  void require_fit(gridcache::Grid& opened, const char* filename, unsigned level) const;
  void adopt(gridcache::Grid opened, unsigned level, bool interpolates);

  Cell cell_;
  Type type_;
  unsigned threads_ = 0;  ///< 0 until it is set
  unsigned cell_bytes_ = 0;
  Error sharing_error_ = SUCCESS;
  std::unique_ptr<Collective> ranks_ = std::make_unique<Collective>();
  std::mutex parameters_mutex_;
  Parameters parameters_;
  Rendezvous<Error> opening_;
  Differences differences_;
  std::vector<std::optional<gridcache::Grid>> levels_;
  /// For each level that interpolates, `getDelta` of each axis; else empty.
  std::vector<std::vector<double>> steps_;
};

}  // namespace gridcache::compat
