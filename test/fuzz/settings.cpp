// A .jfc file, with each of its options set.

#include "fuzz/fuzzer.hpp"
#include "jfr/recorder/settings_file.hpp"

void nfr::test::fuzz(ByteSpan input) {
  Result<jfr::SettingsFile> file = jfr::SettingsFile::parse(as_text(input), "fuzz.jfc");
  if (!file) return require(!file.error().message.empty(), "a refusal has a cause");
  for (const std::string_view option : file->option_names()) {
    for (const char* value : {"true", "max", "20 ms"})
      static_cast<void>(file->set_option(std::string(option), value));
  }
  jfr::Settings settings;
  if (file->apply_to(settings)) require(settings.sampling_interval() >= 0, "an interval is not negative");
}
