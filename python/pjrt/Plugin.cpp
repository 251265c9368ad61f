// The plugin's entry, and its errors and events.

#include "Objects.h"

namespace tilewright::pjrt {
namespace {

// It holds Python's objects, so it must not be destroyed after Python is.
const Host *host = nullptr;

constexpr ErrorMethods kErrorMethods = {
    sizeof(ErrorMethods),
    sizeof(void *),
    nullptr,
    [](Error *error) { delete error; },
    [](const Error *error, const char **text, size_t *size) {
      *text = error->message.data();
      *size = error->message.size();
    },
    [](const Error *error) { return error->code; },
    [](const Error *, void *, void *) {}};

Code toCode(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::InvalidInput:
  case ErrorKind::Compile:
    return Code::InvalidArgument;
  case ErrorKind::Unsupported:
    return Code::Unimplemented;
  case ErrorKind::Stopped:
    return Code::Cancelled;
  case ErrorKind::NotFinite:
    return Code::FailedPrecondition;
  default:
    return Code::Internal;
  }
}

Api buildApi() {
  using enum Slot;
  Api api = {{sizeof(Api), nullptr},
             {sizeof(Header) + 2 * sizeof(int), nullptr},
             kMajorVersion,
             kMinorVersion,
             {}};
  Slots slots(api);
  for (size_t slot = 0; slot < kSlotCount; ++slot) {
    slots.set<Header>(static_cast<Slot>(slot), [](Header &) {
      return Status(ErrorKind::Unsupported,
                    "the tilewright platform does not support this");
    });
  }
  slots.destroy<Error>(ErrorDestroy);
  slots.answer<Error>(ErrorMessage,
                      [](Error &error) { return toText(error.message); });
  slots.answer<Error>(ErrorCode, [](Error &error) { return error.code; });
  slots.set<Header>(ErrorPayloads, [](Header &) {});

  slots.set<Header>(PluginInitialize, [](Header &) {
    return host ? Status()
                : Status(ErrorKind::InvalidInput,
                         "the plugin is loaded by `tilewright.jax.initialize`");
  });
  slots.set<pjrt::PluginAttributes>(Slot::PluginAttributes, [](auto &call) {
    static const NamedIntegers kVersion = {{sizeof(NamedIntegers), nullptr},
                                           toText("stablehlo_current_version"),
                                           NamedIntegers::kType,
                                           toList(host->stablehloVersion)};
    call.attributes = {&kVersion, 1};
  });

  slots.destroy<Event>(EventDestroy);
  slots.answer<Event>(EventIsReady, [](Event &) { return true; });
  for (Slot slot : {EventError, EventAwait}) {
    slots.set<Command<Event>>(slot,
                              [](auto &call) { return call.object->status; });
  }
  slots.set<OnReady>(EventOnReady, [](OnReady &call) {
    call.callback(toError(call.object->status), call.argument);
  });

  addBufferCalls(slots);
  addClientCalls(slots);
  addExecutableCalls(slots);
  return api;
}

} // namespace

Error *toError(const Status &status) {
  return status.ok() ? nullptr
                     : new Error{&kErrorMethods, toCode(status.kind()),
                                 status.message()};
}

void setHost(Host given) { host = new Host(std::move(given)); }
const Host &getHost() { return *host; }

// NOLINTNEXTLINE(readability-identifier-naming): PJRT names it.
extern "C" [[gnu::visibility("default")]] const Api *GetPjrtApi() {
  static const Api kApi = buildApi();
  return &kApi;
}

} // namespace tilewright::pjrt
