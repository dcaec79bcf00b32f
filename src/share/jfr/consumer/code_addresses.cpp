#include "jfr/consumer/code_addresses.hpp"

#include "utilities/text.hpp"

namespace nfr::consumer {

CodeAddresses::CodeAddresses(const Chunk& chunk)
    : chunk_(chunk), type_(chunk.metadata().find("nfr.CodeAddresses")) {}

void CodeAddresses::add_event(ByteSpan body) {
  // After a lost event, each place would get another's address.
  if (!chunk_.damage().empty()) return;
  std::string storage;
  const Value text = FieldPicker<1>(type_, {"addresses"}).find(body)[0];
  for (const std::string_view entry : split(chunk_.constants().text(text, storage), " ")) {
    const std::vector<std::string_view> numbers = split(entry, ":,");
    const auto number = [&](size_t at) { return parse_number<uint64_t>(numbers[at], 16).value_or(0); };
    for (size_t at = 1; at < numbers.size(); at++)
      addresses_[key_of(number(0), ++last_places_[number(0)])] = number(at);
  }
}

}  // namespace nfr::consumer
