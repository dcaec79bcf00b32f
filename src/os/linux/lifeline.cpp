#include "linux/lifeline.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "runtime/agent/lifeline.hpp"

namespace nfr::os {
namespace {

// The kernel keeps one list for a thread.
struct TiedLifelines {
  robust_list_head head;
  robust_list* last;
  int count;
};
constinit thread_local TiedLifelines t_tied{};

void claim(robust_list* link) {
  auto* word = reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(link) + t_tied.head.futex_offset);
  __atomic_store_n(word, static_cast<uint32_t>(syscall(SYS_gettid)), __ATOMIC_RELEASE);
}

}  // namespace

void drop_lifelines() {
  if (t_tied.count > 0) syscall(SYS_set_robust_list, nullptr, sizeof t_tied.head);
}

void pick_up_lifelines() {
  if (t_tied.count == 0 || syscall(SYS_set_robust_list, &t_tied.head, sizeof t_tied.head) != 0) return;
  for (robust_list* link = t_tied.head.list.next; link != &t_tied.head.list; link = link->next) claim(link);
}

void Lifeline::tie(uint32_t* word) {
  __atomic_store_n(word, FUTEX_TID_MASK, __ATOMIC_RELEASE);
  const long distance = reinterpret_cast<char*>(word) - reinterpret_cast<char*>(&link_);
  if (t_tied.count == 0) {
    t_tied = {{{&t_tied.head.list}, distance, nullptr}, &t_tied.head.list, 0};
    if (syscall(SYS_set_robust_list, &t_tied.head, sizeof t_tied.head) != 0) return;
  }
  if (t_tied.count >= ROBUST_LIST_LIMIT || distance != t_tied.head.futex_offset) return;
  link_.next = &t_tied.head.list;
  previous_ = t_tied.last;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  t_tied.last = previous_->next = &link_;
  t_tied.count++;
  claim(&link_);
}

Lifeline::~Lifeline() {
  if (previous_ == nullptr) return;
  previous_->next = link_.next;
  (t_tied.last == &link_ ? t_tied.last : reinterpret_cast<Lifeline*>(link_.next)->previous_) = previous_;
  t_tied.count--;
}

}  // namespace nfr::os
