#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>

#include <gridcache/options.hpp>

namespace gridcache::test {

int world_rank();
int world_size();
bool on_one_node();
bool has_thread_multiple();
/// Whether there are several hosts, and MPI gives windows between them. With TEST_WINDOWS set, it must.
bool has_windows();
bool transport_works(Transport transport);

/// Collective: rank 0 makes a file, and all get its path.
std::filesystem::path shared_file(const std::function<std::filesystem::path()>& make);

}  // namespace gridcache::test
