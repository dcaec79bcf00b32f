// Lines and names of interpreted code, and the way of a chain from its builder to its decoder.

#include <gmock/gmock.h>

#include "jfr/stacks/interpreted_code.hpp"

namespace nfr::test {
namespace {

using interpreters::ChainEnd, interpreters::ChainFrame, interpreters::Language;
using namespace std::string_literals;

std::vector<int> python_lines(uint8_t minor, const std::string& table,
                              const std::vector<uint64_t>& positions) {
  std::vector<int> lines;
  lines.reserve(positions.size());
  for (const uint64_t position : positions)
    lines.push_back(
        interpreters::python::kDialect.line_at({Language::kPython, {}, 3, minor}, {1, table, ""}, position));
  return lines;
}

// The tables are CPython's for a loop in lines 2 and 3 and a return in line 304, and the lines are those of
// `dis`.
TEST(InterpretedLines, OfEachPythonFormat) {
  EXPECT_THAT(python_lines(9, "\x00\x01\x04\x01\x0a\x7f\x00\x7f\x00\x2f"s, {0, 2, 4, 12, 14}),
              testing::ElementsAre(2, 2, 3, 3, 304));
  EXPECT_THAT(python_lines(10, "\x04\x01\x08\x01\x04\xff\x00\x7f\x00\x7f\x04\x30"s, {0, 4, 10, 12, 16, 20}),
              testing::ElementsAre(2, 3, 3, 2, 304, 0));
  const std::string locations =
      "\x80\x00\xd8\x0a\x0b\xf0\x00\x01\x05\x0f\xd8\x08\x09\x88\x51\x89\x06\x88\x01\xf0\x03\x00\x0b\x0c\xf0"
      "\x00\x01\x05\x0f\xf0\x5c\x09\x00\x0c\x0d\x80\x48"s;
  EXPECT_THAT(python_lines(11, locations, {0, 2, 6, 14, 16, 20, 24}),
              testing::ElementsAre(1, 2, 3, 3, 2, 304, 0));
}

TEST(InterpretedLines, AreUnknownInATableThatIsCutShort) {
  EXPECT_THAT(python_lines(11, "\xf0\x7f\x7f"s, {1000}), testing::ElementsAre(0));
  EXPECT_EQ(interpreters::ruby::kDialect.line_at({}, {1, std::string(36, '\1'), "\xff"}, 1000), 0);
}

TEST(InterpretedNames, HaveTheirRubyClass) {
  const auto name = interpreters::ruby::kDialect.qualified_name;
  EXPECT_EQ(name("Shop", '#', "price"), "Shop#price");
  EXPECT_EQ(name("Shop", '.', "block (2 levels) in open"), "block (2 levels) in Shop.open");
  EXPECT_EQ(name("Shop", '#', "<=>"), "Shop#<=>");
  EXPECT_EQ(name("Object", '#', "block in <main>"), "block in <main>");
  EXPECT_EQ(name("", '#', "price"), "price");
}

class Chains : public testing::Test {
 protected:
  // Each name is a function's, innermost first.
  jfr::Chain send(const std::vector<std::string>& names) {
    frames_.clear();
    interpreters::Memory memory([](Address) { return true; });
    interpreters::ChainBuilder builder(memory, told_, {add_code, add_frames, this});
    for (const std::string& name : names) {
      // As an interpreter does, it gives the address of dead code to new code.
      name.copy(text_, sizeof text_);
      interpreters::CodeSource code{};
      code.set(interpreters::kName, reinterpret_cast<Address>(text_), name.size());
      builder.add_frame(builder.tell(code), 0);
    }
    builder.add_entry_mark(0);
    builder.finish(ChainEnd::kWhole);
    return decoder_.decode(kPython, builder.summary, frames_);
  }

  static std::vector<std::string> names_of(const jfr::Chain& chain) {
    std::vector<std::string> names;
    for (const jfr::Chain::Link& link : chain.links)
      if (link.code != nullptr) names.push_back(link.code->name);
    return names;
  }

  int codes_sent_ = 0;
  bool has_room_ = true;

 private:
  static constexpr interpreters::Interpreter kPython{Language::kPython, {}, 3, 11};

  static bool add_code(void* context, const interpreters::CodeSource& code, interpreters::Memory& memory) {
    auto& self = *static_cast<Chains*>(context);
    std::string parts(code.parts_size(), '\0');
    code.copy_parts(memory, parts.data());
    self.codes_sent_++;
    return self.has_room_ && self.decoder_.add_code(kPython, code.head, as_bytes(parts));
  }

  static bool add_frames(void* context, std::span<const ChainFrame> frames) {
    std::ranges::copy(frames, std::back_inserter(static_cast<Chains*>(context)->frames_));
    return true;
  }

  char text_[32]{};
  interpreters::ToldCodes told_{};
  jfr::ChainDecoder decoder_;
  std::vector<ChainFrame> frames_;
};

TEST_F(Chains, SendCodeOnce) {
  const std::vector<std::string> names(100, "recurse");
  EXPECT_EQ(names_of(send(names)), names);
  EXPECT_EQ(names_of(send(names)), names);
  EXPECT_EQ(codes_sent_, 1);
}

TEST_F(Chains, KeepTheirNamesWhileCodeComesAndGoes) {
  for (size_t round = 0; round < 5 * interpreters::kToldCodes; round++) {
    const std::vector<std::string> names{"fresh_" + std::to_string(round), "main"};
    ASSERT_EQ(names_of(send(names)), names);
  }
}

TEST_F(Chains, AreTornOnlyWhileTheirCodeFindsNoRoom) {
  has_room_ = false;
  EXPECT_EQ(send({"main"}).summary.end, ChainEnd::kTorn);
  has_room_ = true;
  EXPECT_THAT(names_of(send({"main"})), testing::ElementsAre("main"));
}

}  // namespace
}  // namespace nfr::test
