// A jitdump file, read as it grows.

#include "symbols/jit_dump.hpp"

#include "fuzz/fuzzer.hpp"
#include "utilities/text.hpp"

void nfr::test::fuzz(ByteSpan input) {
  JitDumpReader reader;
  JitNames names;
  for (const size_t written : {input.size() / 3, input.size()}) {
    reader.read_on(
        [&](uint64_t offset, size_t size) {
          return std::string(as_text(slice_from(input.first(written), offset)).substr(0, size));
        },
        names);
  }
  for (ByteReader in(input); !in.at_end();) {
    const std::string_view name = names.find(in.native<Address>());
    require(name == printable(name), "no name can act as a terminal escape");
  }
}
