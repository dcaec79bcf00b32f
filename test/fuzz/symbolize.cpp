// A recording that is named afterwards.

#include "fuzz/fuzzer.hpp"
#include "jfr/consumer/recording.hpp"
#include "jfr/symbolize/recording_renamer.hpp"

void nfr::test::fuzz(ByteSpan input) {
  jfr::RecordingRenamer renamer({});
  const auto rename = [&](const consumer::Chunk& chunk) {
    const std::string_view renamed = renamer.add(chunk);
    static_cast<void>(consumer::read_recording(
        as_bytes(renamed), consumer::in_order([](const consumer::Chunk&) { return Status(); })));
    require(!renamed.empty(), "a chunk is written");
    return Status();
  };
  static_cast<void>(consumer::read_recording(input, consumer::in_order(rename)));
  require(!jfr::describe_renaming(renamer).empty(), "it says how that went");
}
