// Feeds every file of FOLDER/PARSER to that parser: the seeds, and what fuzzing has found. It must refuse those whose
// names begin with "refused", and accept the others. Usage: fuzz_replay FOLDER
#include "asagi/expect.h"
#include "base/text.hpp"
#include "fuzz/parsers.hpp"

int main(int argc, char** argv) {
  EXPECT(argc == 2 && !std::filesystem::is_empty(argv[1]));
  for (const auto& folder : std::filesystem::directory_iterator{argv[1]}) {
    int accepted_count = 0;
    for (const std::filesystem::path& input : std::filesystem::directory_iterator{folder}) {
      std::puts(input.c_str());
      const bool accepted =
          gridcache::test::exercise(folder.path().filename().string(), gridcache::detail::read_small_file(input));
      EXPECT(accepted != input.filename().string().starts_with("refused"));
      accepted_count += accepted ? 1 : 0;
    }
    EXPECT(accepted_count > 0);
  }
}
