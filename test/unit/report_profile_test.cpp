#include <gmock/gmock.h>

#include <algorithm>

#include "report/export/collapsed.hpp"
#include "report/name_fitting.hpp"
#include "report/totals.hpp"
#include "report/view/hot_methods.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

class ReportProfile : public testing::Test {
 protected:
  // Root first.
  void add(const std::vector<std::string>& names, uint64_t count, const std::string& module = "app") {
    std::vector<analysis::FunctionId> frames;
    for (auto name = names.rbegin(); name != names.rend(); ++name)
      frames.push_back(profile_.functions.intern({*name, module}));
    calls_.add_samples(calls_.place(frames), count);
    counts_.add(frames, count);
    profile_.samples += count;
    profile_.interval = 10 * kMillisecond;
    profile_.sampled_time += static_cast<Nanos>(count) * profile_.interval;
  }

  std::string collapsed() const {
    std::string text;
    write_collapsed(profile_.functions, calls_,
                    [&](std::string_view line) { return !text.append(line).empty(); });
    return text;
  }

  analysis::Profile profile_;
  analysis::CallTree calls_;
  analysis::FunctionCounts counts_;
};

TEST_F(ReportProfile, RecursionCountsOnceInTotal) {
  add({"main", "walk", "walk", "leaf", "walk"}, 60);
  add({"main", "leaf"}, 30);
  add({"main", "walk"}, 10);
  EXPECT_EQ(format_hot_methods(profile_, counts_, {}),
            "Hot methods: 100 samples of 10 ms, 1.00 s of CPU time\n\n"
            " Self      %  Total      %  Function  Module\n"
            "   70  70.0%     70  70.0%  walk      app\n"
            "   30  30.0%     90  90.0%  leaf      app\n"
            "    0   0.0%    100 100.0%  main      app\n");
}

TEST_F(ReportProfile, TableKeepsToItsLimits) {
  add({"main", std::string(300, 'x'), "caf\u00e9" + std::string(300, 'y')}, 1, std::string(100, 'm'));
  ViewOptions options;
  options.width = 60;
  options.limit = 2;
  const std::string text = format_hot_methods(profile_, counts_, options);
  for (const std::string_view line : split(text, "\n")) EXPECT_LE(columns_of(line), 60U) << line;
  EXPECT_THAT(text, testing::HasSubstr("and 1 more function;"));
}

TEST_F(ReportProfile, CollapsedLinesAreInByteOrder) {
  for (const char* name : {"a", "a b", "a 0", "a::b", "ab", "a!", "\u00e9"}) {
    add({name}, 5);
    add({name, "x"}, 1);
  }
  const std::string text = collapsed();
  const std::vector<std::string_view> lines = split(text, "\n");
  EXPECT_EQ(lines.size(), 14U);
  EXPECT_TRUE(std::is_sorted(lines.begin(), lines.end())) << text;
}

TEST_F(ReportProfile, CollapsedMergesModulesAndDisarmsNames) {
  add({"main", "[u8; 4]\n\x1b"}, 1, "one");
  add({"main", "[u8; 4]\n\x1b"}, 2, "two");
  EXPECT_EQ(collapsed(), "main;[u8: 4]?? 3\n");
}

TEST_F(ReportProfile, DeepStacksNeedNoRecursion) {
  add(std::vector<std::string>(200'000, "f"), 1);
  EXPECT_EQ(collapsed().size(), 400'002U);
  EXPECT_EQ(counts_.ranked(profile_.functions).at(0).total, 1U);
}

TEST_F(ReportProfile, EveryLossIsDescribedAndLargeOnesAreNotable) {
  add({"main"}, 999);
  EXPECT_EQ(describe_losses(profile_), "");
  profile_.losses = {.unsampled_cpu = 10 * kMillisecond, .truncated_stacks = 9};
  EXPECT_FALSE(has_notable_losses(profile_));
  profile_.losses.lost_samples = 1;
  profile_.losses.reasons = {"ring full"};
  EXPECT_TRUE(has_notable_losses(profile_));
  EXPECT_THAT(
      format_hot_methods(profile_, counts_, {}),
      testing::EndsWith("CPU that no sample saw: 10 ms, 0.1% of all CPU.\n"
                        "Lost: 1 sample, 0.1% of all taken (ring full).\n"
                        "Truncated stacks: 9, 0.9% of the samples. Their outer callers are missing.\n"));
  profile_.losses = {.truncated_stacks = 10};
  EXPECT_TRUE(has_notable_losses(profile_));
  profile_.losses = {.unsampled_cpu = 101 * kMillisecond};
  EXPECT_TRUE(has_notable_losses(profile_));
}

TEST(ReportShares, NeverRoundToNothingOrAll) {
  EXPECT_EQ(format_share(1, 10'000), "<0.1%");
  EXPECT_EQ(format_share(9999, 10'000), ">99.9%");
}

TEST(ReportNames, TemplateArgumentsGoFirst) {
  const std::string name = "std::map<std::basic_string<char, std::char_traits<char>>, int>::operator<<";
  EXPECT_EQ(fit_name(name, 100), name);
  EXPECT_EQ(fit_name(name, 60), "std::map<std::basic_string<...>, int>::operator<<");
  EXPECT_EQ(fit_name(name, 30), "std::map<...>::operator<<");
  EXPECT_EQ(fit_name(name, 18), "std::...operator<<");
}

TEST(ReportNames, AShortNameKeepsAllButTheArguments) {
  const std::string type = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >";
  EXPECT_EQ(short_name("std::_Rb_tree<" + type + ">::_M_lower_bound"), "std::_Rb_tree<…>::_M_lower_bound");
  EXPECT_EQ(short_name("std::operator<< <" + type + ">"), "std::operator<< <…>");
  EXPECT_EQ(short_name("<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop"),
            "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop");
  for (const char* whole :
       {"std::vector<int>::push_back", "java.util.concurrent.ConcurrentSkipListMap$Index.<init>",
        "RequestDispatcher.dispatch_request.<locals>.<lambda>",
        "block in <class:RequestDispatcherWithAVeryLongName>"})
    EXPECT_EQ(short_name(whole), whole);
}

TEST(ReportNames, CharactersStayWhole) {
  EXPECT_EQ(fit_name("\u00e4\u00e4\u00e4\u00e4\u00f6\u00f6\u00f6", 6), "\u00e4...\u00f6\u00f6");
}

}  // namespace
}  // namespace nfr::report
