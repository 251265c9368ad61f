// Turns a signal raised by a kernel into a fault, and passes on any other.
#include "runtime/simulator/machine/Core.h"

#include <csignal>
#include <execinfo.h>
#include <mutex>
#include <ucontext.h>

namespace tilewright::sim {
namespace {

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
struct sigaction previous[NSIG];

const char *describe(int signal, const siginfo_t &info, const Thread &thread) {
  switch (signal) {
  case SIGSEGV:
  case SIGBUS:
    return thread.fiber.overflowsAt(info.si_addr)
               ? "its stack overflowed"
               : "it used an invalid pointer";
  case SIGFPE:
    return "it divided by zero";
  default:
    return "it trapped or aborted";
  }
}

Site programCounter(const ucontext_t &context) {
#if defined(__x86_64__)
  return reinterpret_cast<Site>(context.uc_mcontext.gregs[REG_RIP]);
#else
  return reinterpret_cast<Site>(context.uc_mcontext.pc);
#endif
}

void passOn(int signal, siginfo_t *info, void *context) {
  const struct sigaction &action = previous[signal];
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    sigaction(signal, &action, nullptr);
    raise(signal);
  } else if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void onSignal(int signal, siginfo_t *info, void *context) {
  Thread *thread = runningThread;
  if (!thread || thread->core->fault) {
    return passOn(signal, info, context);
  }
  // Kernel code holds no lock, so it is safe to allocate here.
  Fault &fault = thread->core->fault.emplace();
  fault.text = "the kernel crashed: ";
  fault.text += describe(signal, *info, *thread);
  fault.place.thread = thread;
  // A site is a return address, which is just past the instruction meant.
  const Site counter = programCounter(*static_cast<ucontext_t *>(context));
  fault.place.frames = {static_cast<const char *>(counter) + 1};
  if (counter && signal != SIGBUS) {
    void *frames[16];
    fault.place.frames.insert(fault.place.frames.end(), frames,
                              frames + backtrace(frames, std::size(frames)));
  }
  fault.place.frames.push_back(thread->site);
  thread->block({Wait::Kind::Finished});
}

/// A stack for the handler, as the kernel's own may be full.
class SignalStack {
public:
  SignalStack() {
    stack_t current;
    if (sigaltstack(nullptr, &current) == 0 && current.ss_flags & SS_DISABLE) {
      memory.resize(128 << 10);
      const stack_t stack = {memory.data(), 0, memory.size()};
      sigaltstack(&stack, nullptr);
    }
  }
  ~SignalStack() {
    if (!memory.empty()) {
      const stack_t none = {nullptr, SS_DISABLE, 0};
      sigaltstack(&none, nullptr);
    }
  }

private:
  std::vector<char> memory;
};

} // namespace

void catchCrashes() {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action = {};
    action.sa_sigaction = onSignal;
    // The handler never returns, so it must leave the signal unblocked.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : kSignals) {
      sigaction(signal, &action, &previous[signal]);
    }
  });
  thread_local const SignalStack stack;
}

} // namespace tilewright::sim
