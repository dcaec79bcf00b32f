// Saves real programs' stacks and replays them through the walker. nfr itself never stores stack bytes.

#include <fmt/format.h>

#include "support/saved_stacks/saved_stacks.hpp"

namespace {

int fail(const nfr::Error& error) {
  fmt::print(stderr, "saved_stacks: {}\n", error.message);
  return 1;
}

}  // namespace

int main(int count, char** arguments) {
  using namespace nfr::test;
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() > 3 && words[0] == "save" && words[2] == "--")
    return fail(save(words[1], {words.begin() + 3, words.end()}));

  for (const auto& [name, replay] :
       {std::pair{"compare", &compare}, {"bench", &bench}, {"mutate", &mutate}}) {
    if (words.size() != 2 || words[0] != name) continue;
    const nfr::Result<SavedStacks> saved = load(words[1]);
    if (!saved) return fail({words[1] + ": " + saved.error().message});
    return replay(*saved) ? 0 : 1;
  }
  fmt::print(stderr,
             "Usage: saved_stacks save FILE -- PROGRAM ARG...\n"
             "       saved_stacks compare|bench|mutate FILE\n");
  return 2;
}
