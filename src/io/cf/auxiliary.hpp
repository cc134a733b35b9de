// Coordinates that are stored in several dimensions, as `lon(j, i)` is.
#pragma once

#include <span>

#include "io/cf/geography.hpp"
#include "io/dataset.hpp"

namespace gridcache::detail {

struct Auxiliary {
  const Variable* variable = nullptr;
  Direction direction = Direction::none;
  bool is_listed = false;
};

/// Whether it holds numbers on two or more of the dimensions of `data`, and on no other.
bool lies_on(const Variable& variable, const Variable& data);

/// Those that describe `data`: the ones that it lists or that are named like a dimension, and else the longitudes and
/// latitudes on its dimensions. Unless `reads_attributes`, unlisted ones are known by their names alone.
std::vector<Auxiliary> find_auxiliaries(const Dataset& dataset, std::span<const Variable* const> data,
                                        bool reads_attributes);

/// How an auxiliary coordinate varies.
struct Variation {
  std::vector<int> along;     ///< ids of dimensions; none if it is constant, or in degrees that it does not fit
  std::vector<double> nodes;  ///< set if it is an axis that was written out, and the same on every line along it
  bool have_float_digits = false;
};

/// Reads it until it turns out to be no axis; unless `whole`, only its first, middle and last part.
Variation survey(const Dataset& dataset, const Auxiliary& auxiliary, bool whole);

}  // namespace gridcache::detail
