// Hooks the locks of glibc, and Rust's. A lock that looks free and has not lately been waited for goes
// straight on.

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "linux/agent/futex_hook.hpp"
#include "linux/agent/hooks/next_function.hpp"

namespace nfr::agent_port {
namespace {

constexpr auto& next_lock = Next<"pthread_mutex_lock", int(pthread_mutex_t*)>::call;
constexpr auto& next_trylock = Next<"pthread_mutex_trylock", int(pthread_mutex_t*)>::call;
constexpr auto& next_unlock = Next<"pthread_mutex_unlock", int(pthread_mutex_t*)>::call;

template <typename Word>
Word peek(const Word& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}

template <auto& Wait, typename Lock, typename... Arguments>
[[gnu::noinline]] int wait_for(LockKind kind, ThreadId owner, Lock* lock, Arguments... arguments) {
  agent::LockWait wait{lock, kind, owner};
  agent::begin_wait(wait);
  const int error = Wait(lock, arguments...);
  agent::end_wait(wait);
  return error;
}

// Trying first spares the clock when the lock is free after all. A robust or priority mutex is not tried,
// since that would change its state or the errors that the program gets.
template <auto& Lock, typename... Arguments>
[[gnu::noinline]] int lock_busy_mutex(pthread_mutex_t* mutex, Arguments... arguments) {
  constexpr int kRobustOrPriority = 16 | 32 | 64;
  if (agent::hook_setting(HookSetting::kLockWait) == 0) return Lock(mutex, arguments...);
  const bool is_plain = (peek(mutex->__data.__kind) & kRobustOrPriority) == 0 && sizeof...(Arguments) == 0;
  if (is_plain && next_trylock(mutex) == 0) return 0;
  if (!is_plain && peek(mutex->__data.__lock) == 0) return Lock(mutex, arguments...);
  return wait_for<Lock>(LockKind::kMutex, peek(mutex->__data.__owner), mutex, arguments...);
}

template <auto& Lock, typename... Arguments>
[[gnu::always_inline]] inline int lock_mutex(pthread_mutex_t* mutex, Arguments... arguments) {
  if (agent::may_be_contended(mutex) || peek(mutex->__data.__lock) != 0) [[unlikely]]
    return lock_busy_mutex<Lock>(mutex, arguments...);
  return Lock(mutex, arguments...);
}

// Trying first could hang in some releases of glibc, so the lock's word alone decides.
template <FunctionName Name, bool IsWriter, typename... Arguments>
[[gnu::always_inline]] inline int lock_rwlock(pthread_rwlock_t* lock, Arguments... arguments) {
  constexpr auto& next = Next<Name, int(pthread_rwlock_t*, Arguments...)>::call;
  constexpr unsigned kWritePhase = 1, kWriteLocked = 2;
  if ((peek(lock->__data.__readers) & (IsWriter ? ~kWritePhase : kWriteLocked)) != 0) [[unlikely]]
    return wait_for<next>(LockKind::kReadWrite, peek(lock->__data.__cur_writer), lock, arguments...);
  return next(lock, arguments...);
}

template <auto& Unlock, typename Lock>
[[gnu::noinline]] int unlock_contended(Lock* lock, LockKind kind) {
  const Nanos waited = agent::before_release(lock);
  if (waited == 0) return Unlock(lock);
  const int error = Unlock(lock);
  agent::after_release(lock, kind, waited);
  return error;
}

// The wait releases the mutex where no hook sees it, and does not return until much later.
[[gnu::noinline]] void charge_holder(const pthread_mutex_t* mutex) {
  if (const Nanos waited = agent::before_release(mutex))
    agent::after_release(mutex, LockKind::kMutex, waited);
}

template <FunctionName Name, typename... Arguments>
[[gnu::always_inline]] inline int wait_for_condition(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                                     Arguments... arguments) {
  if (agent::may_be_contended(mutex)) charge_holder(mutex);
  return Next<Name, int(pthread_cond_t*, pthread_mutex_t*, Arguments...)>::call(condition, mutex,
                                                                                arguments...);
}

}  // namespace

// A mutex that is built on a futex waits without a timeout, for the value that means "locked, with waiters".
// Other waits are those of condition variables and idle workers.
long hooked_futex(long word, long operation, long value, long timeout, long other_word, long mask) {
  constexpr int kLockedWithWaiters = 2;
  const auto call = [&] {
    return libc().syscall(SYS_futex, word, operation, value, timeout, other_word, mask);
  };
  const auto* lock = reinterpret_cast<const void*>(word);
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  if ((command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
      static_cast<int>(value) == kLockedWithWaiters && timeout == 0) {
    agent::LockWait wait{lock, LockKind::kFutex, 0};
    agent::begin_wait(wait);
    const long result = call();
    agent::end_wait(wait);
    return result;
  }
  const Nanos waited =
      command == FUTEX_WAKE && agent::may_be_contended(lock) ? agent::before_release(lock) : 0;
  if (waited == 0) return call();
  const long result = call();
  agent::after_release(lock, LockKind::kFutex, waited);
  return result;
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int pthread_mutex_lock(pthread_mutex_t* mutex) { return lock_mutex<next_lock>(mutex); }

NFR_EXPORT int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* end) {
  return lock_mutex<Next<"pthread_mutex_timedlock", int(pthread_mutex_t*, const timespec*)>::call>(mutex,
                                                                                                   end);
}

NFR_EXPORT int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  if (nfr::agent::may_be_contended(mutex)) [[unlikely]]
    return unlock_contended<next_unlock>(mutex, nfr::LockKind::kMutex);
  return next_unlock(mutex);
}

NFR_EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t* lock) {
  return lock_rwlock<"pthread_rwlock_rdlock", false>(lock);
}

NFR_EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t* lock) {
  return lock_rwlock<"pthread_rwlock_wrlock", true>(lock);
}

NFR_EXPORT int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* end) {
  return lock_rwlock<"pthread_rwlock_timedrdlock", false>(lock, end);
}

NFR_EXPORT int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* end) {
  return lock_rwlock<"pthread_rwlock_timedwrlock", true>(lock, end);
}

NFR_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t* lock) {
  constexpr auto& next = Next<"pthread_rwlock_unlock", int(pthread_rwlock_t*)>::call;
  if (nfr::agent::may_be_contended(lock)) [[unlikely]]
    return unlock_contended<next>(lock, nfr::LockKind::kReadWrite);
  return next(lock);
}

// The hooks below answer only to the versions that make/cmake/agent_versions.cmake gives them. So a program
// that was built for the old condition variables keeps those, and one that asks for a newer function gets the
// true answer.

NFR_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_for_condition<"pthread_cond_wait">(condition, mutex);
}

NFR_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      const timespec* end) {
  return wait_for_condition<"pthread_cond_timedwait">(condition, mutex, end);
}

#define HOOK_BY_CLOCK(function, parameters, call)                             \
  __asm__(".symver versioned_" #function ", " #function "@GLIBC_2.34");       \
  __asm__(".symver versioned_early_" #function ", " #function "@GLIBC_2.30"); \
  NFR_EXPORT int versioned_##function parameters { return call; }             \
  NFR_EXPORT int versioned_early_##function parameters { return call; }

HOOK_BY_CLOCK(
    pthread_mutex_clocklock, (pthread_mutex_t * mutex, clockid_t clock, const timespec* end),
    (lock_mutex<Next<"pthread_mutex_clocklock", int(pthread_mutex_t*, clockid_t, const timespec*)>::call>(
        mutex, clock, end)))
HOOK_BY_CLOCK(pthread_rwlock_clockrdlock, (pthread_rwlock_t * lock, clockid_t clock, const timespec* end),
              (lock_rwlock<"pthread_rwlock_clockrdlock", false>(lock, clock, end)))
HOOK_BY_CLOCK(pthread_rwlock_clockwrlock, (pthread_rwlock_t * lock, clockid_t clock, const timespec* end),
              (lock_rwlock<"pthread_rwlock_clockwrlock", true>(lock, clock, end)))
HOOK_BY_CLOCK(pthread_cond_clockwait,
              (pthread_cond_t * condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* end),
              (wait_for_condition<"pthread_cond_clockwait">(condition, mutex, clock, end)))
