// Hooks the calls that read, write and sync.

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "linux/agent/hooks/next_function.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent_port {
namespace {

using enum HookSetting;

// Whether a descriptor is a socket is asked only once the call has been slow for either kind.
Nanos least_threshold(HookSetting setting) {
  const Nanos own = agent::hook_setting(setting);
  if (setting != kFileRead && setting != kFileWrite) return own;
  const Nanos socket = agent::hook_setting(setting == kFileRead ? kSocketRead : kSocketWrite);
  return own != 0 && socket != 0 ? std::min(own, socket) : own | socket;
}

template <auto& Call, HookSetting Setting, bool WithMetadata, typename... Arguments>
[[gnu::noinline]] auto time_call(int descriptor, Arguments... arguments) {
  const Nanos start = os::monotonic_time();
  const auto result = Call(descriptor, arguments...);
  const Nanos end = os::monotonic_time();
  if (end - start >= least_threshold(Setting)) [[unlikely]]
    agent::on_slow_call({Setting, descriptor, start, end, Setting == kFileSync ? WithMetadata : result});
  return result;
}

template <FunctionName Name, HookSetting Setting, typename Result = ssize_t, bool WithMetadata = false,
          typename... Arguments>
[[gnu::always_inline]] inline Result hook(int descriptor, Arguments... arguments) {
  constexpr auto& next = Next<Name, Result(int, Arguments...)>::call;
  if (least_threshold(Setting) == 0 || is_agent_code(__builtin_return_address(0)) || !may_read_clock())
    return next(descriptor, arguments...);
  return time_call<next, Setting, WithMetadata>(descriptor, arguments...);
}

}  // namespace
}  // namespace nfr::agent_port

using namespace nfr::agent_port;
using enum nfr::HookSetting;

// Under other names, since the headers may have made one function stand for another.
#define HOOK(function, setting, parameters, ...)                    \
  NFR_EXPORT ssize_t function##_hook parameters __asm__(#function); \
  NFR_EXPORT ssize_t function##_hook parameters { return hook<#function, setting>(__VA_ARGS__); }

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names.
HOOK(read, kFileRead, (int file, void* to, size_t size), file, to, size)
HOOK(__read_chk, kFileRead, (int file, void* to, size_t size, size_t room), file, to, size, room)
HOOK(pread, kFileRead, (int file, void* to, size_t size, off_t at), file, to, size, at)
HOOK(pread64, kFileRead, (int file, void* to, size_t size, off_t at), file, to, size, at)
HOOK(__pread_chk, kFileRead, (int file, void* to, size_t size, off_t at, size_t room), file, to, size, at,
     room)
HOOK(__pread64_chk, kFileRead, (int file, void* to, size_t size, off_t at, size_t room), file, to, size, at,
     room)
HOOK(readv, kFileRead, (int file, const iovec* parts, int count), file, parts, count)
HOOK(preadv, kFileRead, (int file, const iovec* parts, int count, off_t at), file, parts, count, at)
HOOK(preadv64, kFileRead, (int file, const iovec* parts, int count, off_t at), file, parts, count, at)
HOOK(write, kFileWrite, (int file, const void* from, size_t size), file, from, size)
HOOK(pwrite, kFileWrite, (int file, const void* from, size_t size, off_t at), file, from, size, at)
HOOK(pwrite64, kFileWrite, (int file, const void* from, size_t size, off_t at), file, from, size, at)
HOOK(writev, kFileWrite, (int file, const iovec* parts, int count), file, parts, count)
HOOK(pwritev, kFileWrite, (int file, const iovec* parts, int count, off_t at), file, parts, count, at)
HOOK(pwritev64, kFileWrite, (int file, const iovec* parts, int count, off_t at), file, parts, count, at)
HOOK(sendfile, kFileWrite, (int file, int from, off_t* at, size_t size), file, from, at, size)
HOOK(sendfile64, kFileWrite, (int file, int from, off_t* at, size_t size), file, from, at, size)
HOOK(recv, kSocketRead, (int socket, void* to, size_t size, int flags), socket, to, size, flags)
HOOK(__recv_chk, kSocketRead, (int socket, void* to, size_t size, size_t room, int flags), socket, to, size,
     room, flags)
HOOK(recvfrom, kSocketRead, (int socket, void* to, size_t size, int flags, void* peer, void* length), socket,
     to, size, flags, peer, length)
HOOK(__recvfrom_chk, kSocketRead,
     (int socket, void* to, size_t size, size_t room, int flags, void* peer, void* length), socket, to, size,
     room, flags, peer, length)
HOOK(recvmsg, kSocketRead, (int socket, msghdr* message, int flags), socket, message, flags)
HOOK(send, kSocketWrite, (int socket, const void* from, size_t size, int flags), socket, from, size, flags)
HOOK(sendto, kSocketWrite,
     (int socket, const void* from, size_t size, int flags, const void* peer, socklen_t length), socket, from,
     size, flags, peer, length)
HOOK(sendmsg, kSocketWrite, (int socket, const msghdr* message, int flags), socket, message, flags)
// NOLINTEND(bugprone-reserved-identifier)

// These came with glibc 2.26, and a program may ask whether it has them.
#define HOOK_WITH_FLAGS(function, setting)                                                                \
  __asm__(".symver versioned_" #function ", " #function "@" NFR_VECTORS_WITH_FLAGS_VERSION);              \
  NFR_EXPORT ssize_t versioned_##function(int file, const iovec* parts, int count, off_t at, int flags) { \
    return hook<#function, setting>(file, parts, count, at, flags);                                       \
  }

HOOK_WITH_FLAGS(preadv2, kFileRead)
HOOK_WITH_FLAGS(preadv64v2, kFileRead)
HOOK_WITH_FLAGS(pwritev2, kFileWrite)
HOOK_WITH_FLAGS(pwritev64v2, kFileWrite)

NFR_EXPORT int fsync(int file) { return hook<"fsync", kFileSync, int, true>(file); }

NFR_EXPORT int fdatasync(int file) { return hook<"fdatasync", kFileSync, int>(file); }
