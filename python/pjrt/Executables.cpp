// Compiling programs, and running them.

#include "Objects.h"

#include <algorithm>

namespace tilewright::pjrt {

/// It serves as PJRT's executable and as its loaded one.
struct Executable {
  Executable(Client *client, Compiled given)
      : client(client), compiled(std::move(given)) {
    for (size_t i = 0; i < compiled.program.outputCount(); ++i) {
      const TensorSpec &output = compiled.program.output(i);
      types.push_back(toBufferType(output.type));
      ranks.push_back(output.shape.size());
      lengths.insert(lengths.end(), output.shape.begin(), output.shape.end());
    }
    kinds.resize(types.size(), kMemoryKind.data());
    kindSizes.resize(types.size(), kMemoryKind.size());
  }

  Client *client;
  Compiled compiled;
  bool isDeleted = false;
  // The outputs, in the arrays that JAX reads.
  std::vector<BufferType> types;
  std::vector<size_t> ranks;
  Shape lengths;
  std::vector<const char *> kinds;
  std::vector<size_t> kindSizes;
};

namespace {

std::string_view toView(Text text) { return {text.items, text.count}; }

Status compile(Compile &call) {
  TW_TRY_VALUE(compiled, getHost().compile(toView(call.source->code),
                                           toView(call.options)));
  call.executable = new Executable(call.object, compiled);
  return {};
}

Status execute(Execute &call) {
  Executable &executable = *call.object;
  Program &program = executable.compiled.program;
  std::span<Buffer *const> buffers(call.inputs[0], call.inputCount);
  std::vector<Argument> inputs;
  for (Buffer *buffer : buffers) {
    TW_TRY_VALUE(tensor, buffer->get());
    inputs.emplace_back(tensor);
  }
  RunOptions options;
  options.stopWhen(getHost().watchSignals());
  if (executable.compiled.checksFinite) {
    options.checkFinite();
  }
  std::span<const int64_t> kept(call.options->kept.items,
                                call.options->kept.count);
  std::vector<Buffer *> donated;
  for (size_t input : executable.compiled.donated) {
    if (input < buffers.size() && std::ranges::count(kept, input) == 0) {
      options.donate(input);
      donated.push_back(buffers[input]);
    }
  }

  Result<std::vector<DeviceTensor>> results =
      program.runOnDevice(inputs, options);
  // A failed run may have begun to write over them.
  std::ranges::for_each(donated, &Buffer::markDeleted);
  // A stopped run gives failed arrays, and not an error, so that the first
  // exception which Python sees is that of the signal.
  if (!results.ok() && results.status().kind() != ErrorKind::Stopped) {
    return results.status();
  }
  for (size_t i = 0; i < program.outputCount(); ++i) {
    call.outputs[0][i] = new Buffer(
        executable.client, program.output(i).type, program.output(i).shape,
        results.ok() ? Result((*results)[i]) : results.status());
  }
  if (call.done) {
    call.done[0] = new Event{results.status()};
  }
  return {};
}

} // namespace

void addExecutableCalls(Slots &slots) {
  using enum Slot;
  slots.set<Compile>(ClientCompile, [](auto &call) { return compile(call); });
  slots.set<Execute>(LoadedExecute, [](auto &call) { return execute(call); });
  slots.destroy<Executable>(ExecutableDestroy);
  slots.destroy<Executable>(LoadedDestroy);
  slots.answer<Executable>(LoadedExecutable, [](Executable &loaded) {
    return new Executable(loaded);
  });
  slots.set<Command<Executable>>(
      LoadedDelete, [](auto &call) { call.object->isDeleted = true; });
  slots.answer<Executable>(LoadedIsDeleted,
                           [](Executable &loaded) { return loaded.isDeleted; });
  slots.answer<Executable>(LoadedDevices, [](Executable &loaded) {
    return List<Device *>{&loaded.client->device, 1};
  });
  slots.answer<Executable>(LoadedLogicalIds, [](Executable &) {
    static constexpr LogicalId kOnly = {0, 0};
    return List<LogicalId>{&kOnly, 1};
  });
  slots.answer<Executable>(LoadedDeviceAssignment, [](Executable &) {
    // XLA's DeviceAssignmentProto: one replica of one computation, on device 0.
    static constexpr char kOnly[] = {8, 1, 16, 1, 26, 3, 10, 1, 0};
    return OwnedBytes{{kOnly, sizeof(kOnly)}, nullptr, [](void *) {}};
  });

  slots.answer<Executable>(ExecutableName, [](Executable &executable) {
    return toText(executable.compiled.name);
  });
  for (Slot slot : {ExecutableReplicas, ExecutablePartitions}) {
    slots.answer<Executable>(slot, [](Executable &) { return size_t{1}; });
  }
  slots.answer<Executable>(ExecutableOutputCount, [](Executable &executable) {
    return executable.types.size();
  });
  slots.answer<Executable>(ExecutableOutputTypes, [](Executable &executable) {
    return toList(executable.types);
  });
  slots.answer<Executable>(ExecutableOutputShapes, [](Executable &executable) {
    return OutputShapes{executable.ranks.size(), executable.lengths.data(),
                        executable.ranks.data()};
  });
  slots.answer<Executable>(
      ExecutableOutputMemoryKinds, [](Executable &executable) {
        return MemoryKinds{executable.kinds.size(), executable.kinds.data(),
                           executable.kindSizes.data()};
      });
}

} // namespace tilewright::pjrt
