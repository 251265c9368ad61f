#include "runtime/devices/simulator/machine/Fiber.h"

#include <boost/context/detail/fcontext.hpp>
#include <sys/mman.h>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define IF_ASAN(...) __VA_ARGS__
#else
#define IF_ASAN(...)
#endif
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define IF_TSAN(...) __VA_ARGS__
#else
#define IF_TSAN(...)
#endif

namespace tilewright::sim {

// Boost's fiber class unwinds a stack to destroy it, which cannot be done to a
// kernel that has crashed.
using namespace boost::context::detail;

Fiber::~Fiber() {
  IF_ASAN(if (guarded) { __asan_unpoison_memory_region(base, kSize); })
  IF_TSAN(if (threadHandle) { __tsan_destroy_fiber(threadHandle); })
}

void Fiber::start(void (*newBody)()) {
  if (!guarded) {
    guarded = mprotect(base, kGuardSize, PROT_NONE) == 0;
  }
  IF_ASAN(__asan_unpoison_memory_region(base, kSize);)
  IF_TSAN(if (threadHandle) { __tsan_destroy_fiber(threadHandle); })
  IF_TSAN(threadHandle = __tsan_create_fiber(0);)
  body = newBody;
  context = make_fcontext(base + kSize, kSize - kGuardSize, [](transfer_t in) {
    auto *self = static_cast<Fiber *>(in.data);
    self->arrive(in.fctx);
    self->body();
  });
}

void Fiber::resume() {
  IF_ASAN(void *saved; __sanitizer_start_switch_fiber(&saved, base + kGuardSize,
                                                      kSize - kGuardSize);)
  IF_TSAN(callerHandle = __tsan_get_current_fiber();
          __tsan_switch_to_fiber(threadHandle, 0);)
  context = jump_fcontext(context, this).fctx;
  IF_ASAN(__sanitizer_finish_switch_fiber(saved, nullptr, nullptr);)
}

void Fiber::suspend() {
  IF_ASAN(
      __sanitizer_start_switch_fiber(&fakeStack, callerStack, callerStackSize);)
  IF_TSAN(__tsan_switch_to_fiber(callerHandle, 0);)
  arrive(jump_fcontext(caller, nullptr).fctx);
}

std::byte *Fiber::abandonStack() {
  IF_ASAN(__asan_unpoison_memory_region(base, kSize);)
  return base + kSize;
}

void Fiber::arrive(void *from) {
  IF_ASAN(__sanitizer_finish_switch_fiber(fakeStack, &callerStack,
                                          &callerStackSize);)
  caller = from;
}

} // namespace tilewright::sim
