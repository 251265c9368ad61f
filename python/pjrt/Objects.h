// What PJRT's handles point to. Every call finishes its work before it returns,
// so an event is always ready.
#pragma once

#include "Abi.h"
#include "Host.h"

#include <map>
#include <mutex>

namespace tilewright::pjrt {

constexpr std::string_view kMemoryKind = "device";

struct Error {
  const ErrorMethods *methods;
  Code code;
  std::string message;
};

/// Null for success.
Error *toError(const Status &status);

struct Event {
  Status status;
};

struct Memory {
  const MemoryMethods *methods;
  Client *client;
  std::map<const void *, std::shared_ptr<void>> userData = {};
};

/// It is its own description.
struct Device {
  Client *client;
};

/// One device, with one memory. The pointers are the lists of those.
struct Client {
  Executor executor;
  Device *device = nullptr;
  Memory *memory = nullptr;
};

class Buffer {
public:
  /// A failure in place of the tensor is given to whoever reads it.
  Buffer(Client *client, ElementType type, Shape shape,
         Result<DeviceTensor> tensor)
      : client(client), type(type), shape(std::move(shape)),
        tensor(std::move(tensor)) {}

  Result<DeviceTensor> get() {
    std::lock_guard lock(mutex);
    return tensor;
  }
  bool isDeleted() { return get().status().kind() == ErrorKind::InvalidInput; }
  void markDeleted() {
    std::lock_guard lock(mutex);
    tensor =
        Status(ErrorKind::InvalidInput, "the array was deleted or donated");
  }

  Client *const client;
  const ElementType type;
  const Shape shape;

private:
  std::mutex mutex;
  Result<DeviceTensor> tensor;
};

BufferType toBufferType(ElementType type);

const Host &getHost();

/// Fills the table that JAX calls through.
class Slots {
public:
  explicit Slots(Api &api) : api(api) {}

  /// `call` is a lambda without captures, which gives a Status or nothing.
  template <typename Arguments, typename Call> void set(Slot slot, Call) {
    Error *(*function)(Arguments *) = [](Arguments *arguments) -> Error * {
      try {
        if constexpr (std::is_void_v<decltype(Call()(*arguments))>) {
          Call()(*arguments);
          return nullptr;
        } else {
          return toError(Call()(*arguments));
        }
      } catch (const std::exception &exception) {
        return toError({ErrorKind::System, exception.what()});
      }
    };
    api.slots[static_cast<size_t>(slot)] =
        reinterpret_cast<void (*)()>(function);
  }

  /// A query that `call` answers from the object.
  template <typename Object, typename Call> void answer(Slot slot, Call) {
    using Answer = decltype(Call()(std::declval<Object &>()));
    set<Query<Object, Answer>>(
        slot, [](auto &query) { query.answer = Call()(*query.object); });
  }

  template <typename Object> void destroy(Slot slot) {
    set<Command<Object>>(slot, [](auto &command) { delete command.object; });
  }

private:
  Api &api;
};

inline Text toText(std::string_view text) { return {text.data(), text.size()}; }

template <typename T> List<T> toList(const std::vector<T> &items) {
  return {items.data(), items.size()};
}

void addBufferCalls(Slots &slots);
void addClientCalls(Slots &slots);
void addExecutableCalls(Slots &slots);

} // namespace tilewright::pjrt
