// Feeds every file of FOLDER/PARSER to that parser: the seeds, and what fuzzing has found. Usage: fuzz_replay FOLDER
#include "asagi/expect.h"
#include "base/text.hpp"
#include "fuzz/parsers.hpp"

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{argv[1]}) {
    if (!entry.is_regular_file()) continue;
    std::puts(entry.path().c_str());
    gridcache::test::exercise(entry.path().parent_path().filename().string(),
                              gridcache::detail::read_small_file(entry.path()));
    ++count;
  }
  EXPECT(count > 0);
}
