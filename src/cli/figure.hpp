#pragma once

#include <cairo.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace gridcache::cli {

/// `low` is at the left or the bottom. It is the greater on an axis that counts down.
struct Scale {
  double low = 0;
  double high = 1;
  std::string label;

  [[nodiscard]] double fraction(double value) const { return (value - low) / (high - low); }
};

/// A picture with one framed area, in which things are placed by their coordinates.
class Figure {
public:
  /// The framed area's width in pixels, in a picture this wide.
  static int area_width(int width);

  Figure(int width, int area_height, Scale x, Scale y);

  /// A value for each pixel of the area, from the bottom row up. NaN is drawn as missing, unless `outside` says so.
  void draw_map(std::span<const double> values, const std::function<bool(int column, int row)>& outside,
                const Scale& colours);
  /// A value for each column of pixels.
  void draw_curve(std::span<const double> values);
  void draw_point(double x, double y, bool inside, bool among_many);
  void draw_frame(const std::string& title, const std::string& note);
  void save(const std::filesystem::path& path, const std::string& name) const;

private:
  void set_grey(double level) const;
  /// `along` and `across` say which point of the text's box is at (x, y): 0 is its left or top, 1 its right or bottom.
  /// Returns the text's width.
  double write(const std::string& text, double x, double y, double along, double across, bool upright = true);
  void draw_ticks(const Scale& scale, bool horizontal, double line, double outwards);
  void draw_colour_bar(const Scale& colours);
  void draw_missing_key();

  double unit_;  ///< pixels for each one of a picture 1000 wide
  double left_, top_;
  int columns_, rows_;
  Scale x_, y_;
  std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)> surface_;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> pen_;
};

}  // namespace gridcache::cli
