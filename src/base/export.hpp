#pragma once

#include <gridcache/export.h>

/// Marks what one of our libraries offers to the others, to the command or to the tests. It is no interface: its
/// symbols have the version GRIDCACHE_PRIVATE, and change from release to release.
#define GRIDCACHE_PRIVATE_API GRIDCACHE_API
