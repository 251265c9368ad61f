// The one place where the core names its back ends.

#include "runtime/execution/Session.h"

namespace tilewright {
namespace {

Status checkOptions(const DeviceOptions &options) {
  if (options.threads > kMaxThreads) {
    return makeError(ErrorKind::InvalidInput,
                     "{} threads are too many; the most is {}", options.threads,
                     kMaxThreads);
  }
  if (double seconds = options.debug.timeoutSeconds.value_or(1);
      !(seconds > 0 && seconds <= kMaxTimeoutSeconds)) {
    return makeError(ErrorKind::InvalidInput,
                     "the timeout must be above 0 and at most {} s, not {}",
                     kMaxTimeoutSeconds, seconds);
  }
  return {};
}

/// This process's card. Opening and closing it happen under one lock, so that
/// an opening never finds it half closed, and still locked.
struct Card {
  std::mutex mutex;
  std::shared_ptr<SharedDevice> device;
  size_t users = 0;
};

} // namespace

Result<std::shared_ptr<SharedDevice>>
SharedDevice::open(Backend backend, const DeviceOptions &options) {
  TW_TRY(checkOptions(options));
  TW_TRY_VALUE(device, backend == Backend::Simulator ? openSimulator(options)
                                                     : openMetalium(options));
  return std::make_shared<SharedDevice>(std::move(device), options.debug);
}

Result<std::shared_ptr<SharedDevice>>
SharedDevice::share(Backend backend, const DeviceOptions &options) {
  if (backend != Backend::Metalium) {
    return open(backend, options);
  }
  TW_TRY(checkOptions(options));
  // Never destroyed, as a user's own static may outlive it.
  static Card &card = *new Card;
  std::lock_guard lock(card.mutex);
  if (!card.device || card.device->isInherited()) {
    TW_TRY_VALUE(opened, open(backend, {}));
    card.device = opened;
    card.users = 0;
  }
  ++card.users;
  auto release = [device = card.device](SharedDevice *) mutable {
    std::lock_guard lock(card.mutex);
    if (device == card.device && --card.users == 0) {
      card.device.reset();
    }
    device.reset();
  };
  return std::shared_ptr<SharedDevice>(card.device.get(), std::move(release));
}

} // namespace tilewright
