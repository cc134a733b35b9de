#pragma once

#include <string>
#include <string_view>

#include <gridcache/description.hpp>

namespace gridcache::detail {

/// For sending to another rank of the same job; not a format to store.
std::string pack_description(const GridDescription& description);
GridDescription unpack_description(std::string_view bytes);

}  // namespace gridcache::detail
