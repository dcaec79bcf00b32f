#include "jfr/process/process_titles.hpp"

#include <gtest/gtest.h>

namespace nfr::jfr {
namespace {

std::string title(const std::vector<std::string>& arguments) { return title_in(arguments, "app"); }

TEST(ProcessTitles, ATitleLosesItsPadding) {
  EXPECT_EQ(title({"app: checkpointer   "}), "app: checkpointer");
  EXPECT_EQ(title({"app: master process /usr/sbin/app"}), "app: master process /usr/sbin/app");
  EXPECT_EQ(title({"app *:6379"}), "app *:6379");
  EXPECT_EQ(title({"worker-1", "", ""}), "worker-1");
}

TEST(ProcessTitles, ACommandLineIsNone) {
  for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
           {}, {""}, {"other"}, {"./app", ""}, {"/my tools/app"}, {"C:\\my tools\\app"}, {"app", "a: b"}})
    EXPECT_EQ(title(arguments), "") << testing::PrintToString(arguments);
}

}  // namespace
}  // namespace nfr::jfr
