#include "cli/figure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "base/json.hpp"

namespace gridcache::cli {
namespace {

constexpr double kLeft = 110, kRight = 150, kTop = 50, kBottom = 85;

using Colour = std::array<double, 3>;

/// From dark to light throughout, so that it reads in grey and with any colour vision.
Colour colour_at(double fraction) {
  constexpr std::array<Colour, 6> kStops{{{0.13, 0.06, 0.33},
                                          {0.16, 0.28, 0.58},
                                          {0.11, 0.50, 0.60},
                                          {0.24, 0.68, 0.49},
                                          {0.64, 0.82, 0.30},
                                          {0.99, 0.93, 0.40}}};
  const double position = std::clamp(fraction, 0.0, 1.0) * (kStops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(position), kStops.size() - 2);
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c)
    colour[c] = std::lerp(kStops[stop][c], kStops[stop + 1][c], position - static_cast<double>(stop));
  return colour;
}

Colour missing_colour(int column, int row) {
  return (column + row) % 8 < 2 ? Colour{0.55, 0.55, 0.55} : Colour{0.85, 0.85, 0.85};
}

void paint(cairo_surface_t* surface, double left, double top, int columns, int rows, auto&& colour_of) {
  cairo_surface_flush(surface);
  for (int row = 0; row < rows; ++row) {
    unsigned char* line = cairo_image_surface_get_data(surface) +
                          (static_cast<std::ptrdiff_t>(top) + rows - 1 - row) * cairo_image_surface_get_stride(surface);
    for (int column = 0; column < columns; ++column) {
      std::uint32_t pixel = 0;
      for (const double channel : colour_of(column, row))
        pixel = pixel << 8 | static_cast<std::uint32_t>(255 * channel);
      reinterpret_cast<std::uint32_t*>(line)[static_cast<int>(left) + column] = pixel;
    }
  }
  cairo_surface_mark_dirty(surface);
}

/// 1, 2 or 5 times a power of ten, for at most `most` steps.
double tick_step(double span, double most) {
  const double power = std::pow(10.0, std::floor(std::log10(span / most)));
  for (const double factor : {1, 2, 5})
    if (span / (factor * power) <= most) return factor * power;
  return 10 * power;
}

}  // namespace

int Figure::area_width(int width) { return static_cast<int>(width * (1 - (kLeft + kRight) / 1000)); }

Figure::Figure(int width, int area_height, Scale x, Scale y)
    : unit_{width / 1000.0},
      left_{std::floor(kLeft * unit_)},
      top_{std::floor(kTop * unit_)},
      columns_{area_width(width)},
      rows_{area_height},
      x_{std::move(x)},
      y_{std::move(y)},
      surface_{cairo_image_surface_create(CAIRO_FORMAT_RGB24, width,
                                          area_height + static_cast<int>((kTop + kBottom) * unit_)),
               cairo_surface_destroy},
      pen_{cairo_create(surface_.get()), cairo_destroy} {
  if (cairo_status(pen_.get()) != CAIRO_STATUS_SUCCESS) throw std::bad_alloc{};
  set_grey(1);
  cairo_paint(pen_.get());
  cairo_select_font_face(pen_.get(), "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen_.get(), 14 * unit_);
  cairo_set_line_width(pen_.get(), unit_);
}

void Figure::set_grey(double level) const { cairo_set_source_rgb(pen_.get(), level, level, level); }

double Figure::write(const std::string& text, double x, double y, double along, double across, bool upright) {
  // Cairo takes only UTF-8, and old files spell their units in Latin-1.
  const auto valid = detail::Json::parse(detail::to_text(text)).get<std::string>();
  cairo_t* pen = pen_.get();
  cairo_text_extents_t extents;
  cairo_text_extents(pen, valid.c_str(), &extents);
  cairo_save(pen);
  set_grey(0);
  cairo_translate(pen, x, y);
  if (!upright) cairo_rotate(pen, -std::numbers::pi / 2);
  cairo_move_to(pen, -along * extents.x_advance, (1 - across) * 10 * unit_);
  cairo_show_text(pen, valid.c_str());
  cairo_new_path(pen);
  cairo_restore(pen);
  return extents.x_advance;
}

void Figure::draw_ticks(const Scale& scale, bool horizontal, double line, double outwards) {
  cairo_t* pen = pen_.get();
  const auto [least, most] = std::minmax(scale.low, scale.high);
  const double step = tick_step(most - least, horizontal ? 7 : std::clamp(rows_ / unit_ / 45, 3.0, 9.0));
  const double largest = std::max(std::abs(scale.low), std::abs(scale.high)), first = std::ceil(least / step - 1e-9);
  const int digits = std::clamp(static_cast<int>(std::log10(largest / step)) + 2, largest < 1e7 ? 7 : 1, 17);
  double widest = 0;
  for (int n = 0; n < 12 && (first + n) * step <= most + 1e-9 * step; ++n) {
    const double value = (first + n) * step + 0.0, at = horizontal ? left_ + scale.fraction(value) * columns_
                                                                   : top_ + (1 - scale.fraction(value)) * rows_;
    const std::string text = fmt::format("{:.{}g}", value, digits);
    set_grey(0);
    horizontal ? cairo_move_to(pen, at, line) : cairo_move_to(pen, line, at);
    cairo_rel_line_to(pen, horizontal ? 0 : 5 * outwards, horizontal ? 5 * outwards : 0);
    cairo_stroke(pen);
    widest = std::max(widest, horizontal ? write(text, at, line + 10 * outwards, 0.5, 0)
                                         : write(text, line + 8 * outwards, at, outwards < 0 ? 1 : 0, 0.5));
  }
  if (horizontal)
    write(scale.label, left_ + columns_ / 2.0, line + 33 * outwards, 0.5, 0);
  else
    write(scale.label, line + std::min(widest / unit_ + 26, 98.0) * outwards, top_ + rows_ / 2.0, 0.5, 0.5, false);
}

void Figure::draw_colour_bar(const Scale& colours) {
  const double left = left_ + columns_ + std::floor(18 * unit_);
  const auto width = static_cast<int>(20 * unit_);
  paint(surface_.get(), left, top_, width, rows_, [&](int, int row) { return colour_at((row + 0.5) / rows_); });
  draw_ticks(colours, false, left + width, unit_);
}

void Figure::draw_missing_key() {
  const double left = left_ + columns_ + std::floor(18 * unit_), top = top_ + rows_ + std::floor(30 * unit_);
  paint(surface_.get(), left, top, static_cast<int>(20 * unit_), static_cast<int>(16 * unit_), missing_colour);
  write("missing", left + 28 * unit_, top + 8 * unit_, 0, 0.5);
}

void Figure::draw_map(std::span<const double> values, const std::function<bool(int, int)>& outside,
                      const Scale& colours) {
  bool any_missing = false;
  paint(surface_.get(), left_, top_, columns_, rows_, [&](int column, int row) {
    const double value = values[static_cast<std::size_t>(row) * columns_ + column];
    if (outside(column, row)) return Colour{1, 1, 1};
    any_missing |= std::isnan(value);
    return std::isnan(value) ? missing_colour(column, row) : colour_at(colours.fraction(value));
  });
  draw_colour_bar(colours);
  if (any_missing) draw_missing_key();
}

void Figure::draw_curve(std::span<const double> values) {
  const auto is_missing = [](double value) { return std::isnan(value); };
  paint(surface_.get(), left_, top_, columns_, rows_, [&](int column, int row) {
    return is_missing(values[column]) ? missing_colour(column, row) : Colour{1, 1, 1};
  });
  if (std::ranges::any_of(values, is_missing)) draw_missing_key();
  cairo_t* pen = pen_.get();
  cairo_save(pen);
  for (int column = 0; column < columns_; ++column) {
    const double value = values[column];
    is_missing(value)
        ? cairo_new_sub_path(pen)
        : cairo_line_to(pen, left_ + column + 0.5, top_ + (1 - std::clamp(y_.fraction(value), 0.0, 1.0)) * rows_);
  }
  const auto [red, green, blue] = colour_at(0.2);
  cairo_set_source_rgb(pen, red, green, blue);
  cairo_set_line_width(pen, 2.5 * unit_);
  cairo_stroke(pen);
  cairo_restore(pen);
}

void Figure::draw_point(double x, double y, bool inside, bool among_many) {
  cairo_t* pen = pen_.get();
  // One that is too far away for the picture is shown on its border.
  const double column = left_ + std::clamp(x_.fraction(x), 0.0, 1.0) * columns_,
               row = top_ + (1 - std::clamp(y_.fraction(y), 0.0, 1.0)) * rows_;
  among_many ? cairo_rectangle(pen, std::floor(column), std::floor(row), std::ceil(unit_), std::ceil(unit_))
             : cairo_arc(pen, column, row, 4 * unit_, 0, 2 * std::numbers::pi);
  inside ? set_grey(among_many ? 0 : 1) : cairo_set_source_rgb(pen, 0.9, 0.1, 0.1);
  among_many ? cairo_fill(pen) : cairo_fill_preserve(pen);
  set_grey(0);
  cairo_stroke(pen);
}

void Figure::draw_frame(const std::string& title, const std::string& note) {
  set_grey(0);
  cairo_rectangle(pen_.get(), left_ - 0.5, top_ - 0.5, columns_ + 1, rows_ + 1);
  cairo_stroke(pen_.get());
  draw_ticks(x_, true, top_ + rows_, unit_);
  draw_ticks(y_, false, left_, -unit_);
  write(note, left_, top_ + rows_ + 62 * unit_, 0, 0);
  cairo_set_font_size(pen_.get(), 17 * unit_);
  write(title, left_, top_ - 18 * unit_, 0, 1);
}

void Figure::save(const std::filesystem::path& path, const std::string& name) const {
  cairo_status_t status = cairo_status(pen_.get());
  if (status == CAIRO_STATUS_SUCCESS) status = cairo_surface_write_to_png(surface_.get(), path.c_str());
  if (status != CAIRO_STATUS_SUCCESS) detail::fail(ErrorKind::file, "{}: {}", name, cairo_status_to_string(status));
}

}  // namespace gridcache::cli
