#include <gmock/gmock.h>

#include <map>
#include <random>

#include "jfr/recorder/constants.hpp"

namespace nfr::jfr {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// The constants of these tests are numbers.
PoolKey intern(ConstantPool& pool, uint64_t value) {
  std::string encoded;
  put_varint(encoded, value);
  return pool.intern(encoded);
}

std::vector<std::pair<PoolKey, uint64_t>> checkpoint(ConstantPool& pool) {
  std::string bytes;
  pool.write_unwritten(bytes);
  ByteReader in(as_bytes(bytes));
  std::vector<std::pair<PoolKey, uint64_t>> constants(read_varint(in));
  for (auto& [key, value] : constants) {
    key = static_cast<PoolKey>(read_varint(in));
    value = read_varint(in);
  }
  EXPECT_TRUE(in.ok() && in.at_end());
  return constants;
}

TEST(ConstantPools, AConstantIsWrittenOnceInEachChunk) {
  ConstantPool pool(TypeId::kSymbol);
  const PoolKey key = intern(pool, 7);
  EXPECT_NE(key, PoolKey::kNull);
  EXPECT_THAT(checkpoint(pool), ElementsAre(Pair(key, 7)));
  EXPECT_EQ(intern(pool, 7), key);
  EXPECT_THAT(checkpoint(pool), IsEmpty());
  pool.begin_chunk();
  EXPECT_EQ(intern(pool, 7), key);
  EXPECT_THAT(checkpoint(pool), ElementsAre(Pair(key, 7)));
}

TEST(ConstantPools, KeysKeepTheirMeaningAndChunksHoldJustWhatTheyUse) {
  ConstantPool pool(TypeId::kSymbol);
  std::mt19937 random(1);
  std::map<PoolKey, uint64_t> meanings;
  for (int chunk = 0; chunk < 200; chunk++) {
    pool.begin_chunk();
    std::map<PoolKey, uint64_t> used;
    for (int i = 0; i < 40; i++) {
      const uint64_t value = random() % 100;
      const PoolKey key = intern(pool, value);
      used[key] = value;
      ASSERT_EQ(meanings.emplace(key, value).first->second, value);
    }
    const auto written = checkpoint(pool);
    ASSERT_EQ(written.size(), used.size());
    ASSERT_EQ(std::map(written.begin(), written.end()), used);
  }
  // So constants were forgotten, and came back under new keys.
  EXPECT_GT(meanings.size(), 100U);
}

TEST(ConstantPools, AMethodBringsItsNamesIntoEveryChunk) {
  Constants constants;
  std::string checkpoints[2];
  for (std::string& bytes : checkpoints) {
    constants.begin_chunk();
    constants.method({"[vdso]"}, "a;b", std::vector<std::string>{"void (*)()"});
    constants.write_unwritten(bytes);
  }
  EXPECT_EQ(checkpoints[0], checkpoints[1]);
  for (const char* text : {"_vdso]", "a,b", "(Lvoid {*}{};)V", "STATE_RUNNABLE", "Inlined"})
    EXPECT_THAT(checkpoints[1], testing::HasSubstr(text));
}

}  // namespace
}  // namespace nfr::jfr
