#include "jfr/stacks/interpreted_code.hpp"

#include "utilities/unicode.hpp"

namespace nfr::jfr {
namespace {

using interpreters::ChainEnd, interpreters::ChainFrame, interpreters::ChainSummary, interpreters::CodeHead,
    interpreters::kToldCodes;

std::string text_of(ByteSpan bytes, uint8_t width) {
  constexpr uint32_t kReplacement = 0xfffd;
  std::string text;
  for (std::string_view rest = as_text(bytes); width == 0 && !rest.empty();) {
    const Character next = first_character(rest);
    append_utf8(text, next.code);
    rest.remove_prefix(next.length);
  }
  for (ByteReader in(bytes); width != 0 && in.remaining() >= width;) {
    const uint32_t code = width == 1 ? in.byte() : width == 2 ? in.native<uint16_t>() : in.native<uint32_t>();
    append_utf8(text, code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? kReplacement : code);
  }
  return text;
}

}  // namespace

bool ChainDecoder::add_code(const interpreters::Interpreter& interpreter, const CodeHead& head,
                            ByteSpan parts) {
  if (head.key == 0) return true;
  ByteReader in(parts);
  std::string texts[interpreters::kCodeParts];
  for (size_t part = 0; part < interpreters::kCodeParts; part++) {
    if (head.sizes[part] >
            (part >= interpreters::kLines ? CodeHead::kMaxTableSize : CodeHead::kMaxTextSize) ||
        head.widths[part] > 4 || head.widths[part] == 3)
      return false;
    const ByteSpan bytes = in.bytes(head.sizes[part]);
    texts[part] =
        part >= interpreters::kLines ? std::string(as_text(bytes)) : text_of(bytes, head.widths[part]);
  }
  if (!in.ok()) return false;
  const interpreters::Dialect& dialect = dialect_of(interpreter);
  auto code = std::make_shared<InterpretedCode>(InterpretedCode{
      0,
      dialect.id,
      dialect.qualified_name(texts[interpreters::kOwner], head.separator == '.' ? '.' : '#',
                             texts[interpreters::kName]),
      std::move(texts[interpreters::kFile]),
      {head.first_line, std::move(texts[interpreters::kLines]), std::move(texts[interpreters::kLineIndex])}});
  code->id = MixingHash()(std::string_view(std::string(dialect.id) + '\0' + code->name + '\0' + code->file));

  told_.resize(kToldCodes);
  if (codes_.size() >= 2 * kToldCodes) {
    for (auto entry = codes_.begin(); entry != codes_.end();)
      entry = told_[entry->first % kToldCodes] == entry->first ? std::next(entry) : codes_.erase(entry);
  }
  told_[head.key % kToldCodes] = head.key;
  codes_[head.key] = std::move(code);
  return true;
}

Chain ChainDecoder::decode(const interpreters::Interpreter& interpreter, const ChainSummary& summary,
                           std::span<const ChainFrame> frames) const {
  constexpr ChainSummary kTorn{0, ChainEnd::kTorn};
  if (summary.end == ChainEnd::kNone) return {};
  if (summary.end >= ChainEnd::kTorn || summary.count != frames.size()) return {kTorn};
  Chain chain{summary};
  chain.links.reserve(frames.size());
  for (const ChainFrame& frame : frames) {
    if (frame.code == ChainFrame::kEntryMark) {
      chain.links.push_back({nullptr, frame.position});
      continue;
    }
    const auto code = codes_.find(frame.code);
    if (code == codes_.end()) return {kTorn};
    chain.links.push_back(
        {code->second,
         static_cast<uint64_t>(
             dialect_of(interpreter).line_at(interpreter, code->second->lines, frame.position))});
  }
  return chain;
}

}  // namespace nfr::jfr
