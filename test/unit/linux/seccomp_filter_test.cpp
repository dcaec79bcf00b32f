#include "linux/agent/seccomp_filter.hpp"

#include <gtest/gtest.h>
#include <linux/seccomp.h>

#include <vector>

namespace nfr::agent_port {
namespace {

constexpr uint32_t kArchitecture = 77;
constexpr sock_filter kAllow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
constexpr sock_filter kKill = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
constexpr sock_filter kLoadNumber = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr));
constexpr sock_filter kLoadArchitecture = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch));
constexpr sock_filter kLoadArgument = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args));

// Goes on to the next instruction if the test holds, and else skips it.
constexpr sock_filter when(uint16_t test, uint32_t value) {
  return {static_cast<uint16_t>(BPF_JMP | test), 0, 1, value};
}

bool allows(std::vector<sock_filter> steps, long system_call = 5) {
  return filter_allows({static_cast<uint16_t>(steps.size()), steps.data()}, kArchitecture, system_call);
}

TEST(SeccompFilter, NumberAndArchitectureDecide) {
  EXPECT_TRUE(allows({kLoadArchitecture, when(BPF_JEQ, kArchitecture), kAllow, kKill}));
  EXPECT_FALSE(allows({kLoadArchitecture, when(BPF_JEQ, 1), kAllow, kKill}));
  for (long call = 0; call < 8; call++) {
    EXPECT_EQ(allows({kLoadNumber, when(BPF_JEQ, 5), kAllow, kKill}, call), call == 5);
    EXPECT_EQ(allows({kLoadNumber, when(BPF_JGT, 5), kAllow, kKill}, call), call > 5);
    EXPECT_EQ(allows({kLoadNumber, when(BPF_JGE, 5), kAllow, kKill}, call), call >= 5);
    EXPECT_EQ(allows({kLoadNumber, when(BPF_JSET, 2), kAllow, kKill}, call), (call & 2) != 0);
  }
  EXPECT_TRUE(allows({kLoadNumber, BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 3), when(BPF_JEQ, 1), kAllow, kKill}));
  EXPECT_TRUE(allows({BPF_STMT(BPF_JMP | BPF_JA, 1), kKill, kAllow}));
}

TEST(SeccompFilter, ATestOfArgumentsMustAllowBothWays) {
  EXPECT_TRUE(allows({kLoadArgument, when(BPF_JEQ, 0), kAllow, kAllow}));
  EXPECT_FALSE(allows({kLoadArgument, when(BPF_JEQ, 0), kAllow, kKill}));
  EXPECT_FALSE(allows({kLoadArgument, when(BPF_JEQ, 0), kKill, kAllow}));
}

TEST(SeccompFilter, OnlyAllowAndLogLetACallThrough) {
  EXPECT_TRUE(allows({BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_LOG)}));
  for (const uint32_t verdict : {SECCOMP_RET_ERRNO | 1, SECCOMP_RET_TRAP, SECCOMP_RET_TRACE})
    EXPECT_FALSE(allows({BPF_STMT(BPF_RET | BPF_K, verdict)}));
}

TEST(SeccompFilter, WhatCannotBeFollowedForbids) {
  EXPECT_FALSE(allows({}));
  EXPECT_FALSE(allows({kLoadNumber}));
  EXPECT_FALSE(allows({BPF_STMT(BPF_RET | BPF_A, SECCOMP_RET_ALLOW)}));
  EXPECT_FALSE(allows({BPF_STMT(BPF_JMP | BPF_JA, ~0U), kAllow}));
}

}  // namespace
}  // namespace nfr::agent_port
