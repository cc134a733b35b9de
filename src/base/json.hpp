#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace gridcache::detail {

using Json = nlohmann::ordered_json;

/// Names from files need not be UTF-8. NaN and infinity become null.
inline std::string to_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace gridcache::detail
