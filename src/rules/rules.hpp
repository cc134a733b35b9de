// What a lookup computes. Each rule is one function over views and a set of operations, `Ops`: `ScalarOps` for one
// point, or those of a vector for many. No rule allocates or throws, and all instantiations give the same bits.
//
// Code for a SIMD target can inline only what was defined under that target's attributes. So the rules stand in files
// without guards or namespaces, which this header includes for scalar code, and `vector_ops-inl.hpp` for each target.
#pragma once

#include <cfloat>
#include <cmath>

#include <gridcache/options.hpp>
#include <gridcache/points.hpp>
#include "base/number_type.hpp"
#include "rules/scalar_ops.hpp"
#include "rules/views.hpp"

namespace gridcache::detail::rules {

#include "rules/locating-inl.hpp"
#include "rules/methods-inl.hpp"
#include "rules/values-inl.hpp"

}  // namespace gridcache::detail::rules
