#include "grid/open/events.hpp"

#include <algorithm>
#include <atomic>

namespace gridcache::detail {
namespace {

using Kind = Event::Kind;

class EventObserver final : public PointObserver {
public:
  EventObserver(const Level& level, EventCallback callback) : level_{level}, callback_{std::move(callback)} {}

  void saw(const double* point, bool inside, std::span<const std::byte* const> cells) override {
    if (!inside && !was_told(Kind::outside)) tell_once(Kind::outside, outside_message(level_.description, point));

    for (std::size_t d = 0; inside && d < level_.dimensions; ++d) {
      const Axis& axis = level_.description.axes[d];
      const double excess = std::max(axis.lower - point[d], point[d] - axis.upper);
      if (axis.longitude && excess > 1e-3 * axis.step) tell_once(Kind::longitude_wrapped, "", point[d]);
    }

    if (was_told(Kind::missing_value)) return;
    for (const std::byte* cell : cells)
      for (const FieldCodec& codec : level_.decoding.fields) {
        const auto raw = load_as<double>(codec.type, cell + codec.offset_bytes);
        if (!std::isnan(raw) && std::isnan(codec.decode(cell))) tell_once(Kind::missing_value, "", raw);
      }
  }

  [[nodiscard]] bool awaits_missing() const override { return !was_told(Kind::missing_value); }

  void failed(const std::exception& error) override {
    callback_({Kind::error, level_.description.source, error.what()});
  }

private:
  [[nodiscard]] bool was_told(Kind kind) const {
    return told_[static_cast<std::size_t>(kind)].load(std::memory_order_relaxed);
  }

  void tell_once(Kind kind, std::string message, double number = 0) {
    if (was_told(kind)) return;  // so that threads do not keep writing to one cache line
    const bool another_was_first = told_[static_cast<std::size_t>(kind)].exchange(true);
    if (!another_was_first) callback_({kind, level_.description.source, std::move(message), number});
  }

  const Level& level_;
  EventCallback callback_;
  std::array<std::atomic<bool>, static_cast<std::size_t>(Kind::error)> told_{};
};

}  // namespace

std::unique_ptr<PointObserver> observe_events(const Level& level, EventCallback callback) {
  return std::make_unique<EventObserver>(level, std::move(callback));
}

}  // namespace gridcache::detail
