// libFuzzer's entry point, for the parser that FUZZ_PARSER names. scripts/check runs it.
#include <cstdint>
#include <cstdlib>

#include "fuzz/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const parser = std::getenv("FUZZ_PARSER");
  gridcache::test::exercise(parser != nullptr ? parser : "points", {reinterpret_cast<const char*>(data), size});
  return 0;
}
