// The client, and what JAX asks of its device and memory.

#include "Objects.h"

namespace tilewright::pjrt {
namespace {

constexpr MemoryMethods kMemoryMethods = {
    {sizeof(MemoryMethods), nullptr},
    sizeof(void *),
    [](Memory *memory, const void *key) {
      auto found = memory->userData.find(key);
      return found == memory->userData.end() ? nullptr : found->second.get();
    },
    [](Memory *memory, const void *key, void *data, void (*destroy)(void *)) {
      memory->userData[key] = {data, destroy ? destroy : +[](void *) {}};
    }};

Status createClient(CreateClient &call) {
  TW_TRY_VALUE(executor, getHost().open());
  call.client = new Client{executor};
  call.client->device = new Device{call.client};
  call.client->memory = new Memory{&kMemoryMethods, call.client};
  return {};
}

Status refuseSeveralDevices() {
  return {ErrorKind::InvalidInput, "the tilewright platform has one device"};
}

void addDeviceCalls(Slots &slots) {
  using enum Slot;
  for (Slot slot : {DescriptionId, DescriptionProcessIndex, DeviceHardwareId}) {
    slots.answer<Device>(slot, [](Device &) { return 0; });
  }
  slots.answer<Device>(DescriptionAttributes,
                       [](Device &) { return pjrt::DeviceAttributes{}; });
  slots.answer<Device>(Slot::DeviceAttributes, [](Device &) {
    return OwnedAttributes{{}, nullptr, [](void *) {}};
  });
  slots.answer<Device>(DescriptionKind, [](Device &device) {
    return toText(archName(device.client->executor.arch()));
  });
  slots.answer<Device>(DescriptionDebugString,
                       [](Device &) { return toText("tilewright:0"); });
  slots.answer<Device>(DescriptionToString, [](Device &) {
    return toText("TilewrightDevice(id=0)");
  });
  slots.answer<Device>(DeviceDescription,
                       [](Device &device) { return &device; });
  slots.answer<Device>(DeviceIsAddressable, [](Device &) { return true; });
  slots.answer<Device>(DeviceMemories, [](Device &device) {
    return List<Memory *>{&device.client->memory, 1};
  });
  slots.answer<Device>(DeviceDefaultMemory,
                       [](Device &device) { return device.client->memory; });
  slots.set<Query<Device, MemoryUse>>(DeviceMemoryUse, [](auto &call) {
    // The other figures each have a flag, which says that they are not known.
    auto *first = reinterpret_cast<std::byte *>(&call.answer);
    std::fill(first, reinterpret_cast<std::byte *>(&call) + call.size,
              std::byte{0});
    call.answer.bytesInUse =
        static_cast<int64_t>(call.object->client->executor.dramBytes());
  });

  for (Slot slot : {MemoryId, MemoryKindId}) {
    slots.answer<Memory>(slot, [](Memory &) { return 0; });
  }
  for (Slot slot : {MemoryKind, MemoryDebugString, MemoryToString}) {
    slots.answer<Memory>(slot, [](Memory &) { return toText(kMemoryKind); });
  }
  slots.answer<Memory>(MemoryDevices, [](Memory &memory) {
    return List<Device *>{&memory.client->device, 1};
  });
}

} // namespace

void addClientCalls(Slots &slots) {
  using enum Slot;
  slots.set<CreateClient>(ClientCreate,
                          [](auto &call) { return createClient(call); });
  slots.set<Command<Client>>(ClientDestroy, [](auto &call) {
    if (Client *client = call.object) {
      delete client->memory;
      delete client->device;
      delete client;
    }
  });
  slots.answer<Client>(ClientPlatformName,
                       [](Client &) { return toText("tilewright"); });
  slots.answer<Client>(ClientPlatformVersion,
                       [](Client &) { return toText(version()); });
  slots.answer<Client>(ClientProcessIndex, [](Client &) { return 0; });
  for (Slot slot : {ClientDevices, ClientAddressableDevices}) {
    slots.answer<Client>(
        slot, [](Client &client) { return List<Device *>{&client.device, 1}; });
  }
  slots.answer<Client>(ClientMemories, [](Client &client) {
    return List<Memory *>{&client.memory, 1};
  });
  for (Slot slot : {ClientLookUpDevice, ClientLookUpAddressableDevice}) {
    slots.set<LookUpDevice>(slot, [](LookUpDevice &call) {
      call.device = call.object->device;
      return call.id == 0 ? Status() : refuseSeveralDevices();
    });
  }
  slots.set<AssignDevices>(ClientAssignDevices, [](AssignDevices &call) {
    std::fill_n(call.ids, call.count, 0);
    return call.replicas * call.partitions == 1 ? Status()
                                                : refuseSeveralDevices();
  });
  addDeviceCalls(slots);
}

} // namespace tilewright::pjrt
