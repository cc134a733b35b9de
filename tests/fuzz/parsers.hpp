#pragma once

#include <string_view>

namespace gridcache::test {

/// Feeds `input` to the parser of that name: points, options, sizes, table, yaml or header. It aborts if the parser
/// breaks a promise, and lets through any exception but an `Error`. Says whether the input was accepted.
bool exercise(std::string_view parser, std::string_view input);

}  // namespace gridcache::test
