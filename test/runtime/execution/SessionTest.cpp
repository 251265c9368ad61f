// Tensors that stay on the device: forms, updates in place, loops and globals.
#include "test/runtime/Support.h"

#include <cstring>

namespace tilewright::test {
namespace {

/// The first argument of a kernel that Sessions plays.
enum Op : uint32_t { kCopy, kIncrement, kIsBelowFive };

/// Emits commands as the compiler does, from tensor to tensor.
struct Emitter : BinaryBuilder {
  uint32_t apply(Commands &list, Op op, uint32_t tensor) {
    uint32_t from = write(list, tensor);
    uint32_t to = pages();
    if (op == kIsBelowFive) {
      program.values[to]->shape = {1, 1};
    }
    launch(list, op, from, to);
    release(list, from);
    uint32_t result = finish(list, to);
    if (op == kIsBelowFive) {
      program.values[result]->shape = {};
      program.values[result]->type = fb::ElementType::Bool;
    }
    return result;
  }

  uint32_t incrementInPlace(Commands &list, uint32_t tensor) {
    uint32_t from = write(list, tensor);
    uint32_t copy = pages();
    launch(list, kCopy, from, copy).may_hand_over = true;
    release(list, from);
    launch(list, kIncrement, copy, copy);
    return finish(list, copy);
  }

  fb::DispatchT &launch(Commands &list, Op op, uint32_t from, uint32_t to) {
    fb::DispatchT &added = dispatch(list, from, to);
    added.kernels[0]->runtime_args[0] = op;
    return added;
  }

  uint32_t finish(Commands &list, uint32_t pages) {
    uint32_t result = read(list, pages);
    release(list, pages);
    return result;
  }

  static fb::BlockT &open(std::unique_ptr<fb::BlockT> &block) {
    return *(block = std::make_unique<fb::BlockT>());
  }
};

/// Returns its input plus one.
struct Increment : Emitter {
  Increment() {
    program.outputs = {incrementInPlace(program.main, input("x"))};
  }
};

/// Adds one to its input.
struct Update : Emitter {
  Update() {
    program.updates = {{0, incrementInPlace(program.main, input("x"))}};
  }
};

/// Increments its input until that is five.
struct CountToFive : Emitter {
  CountToFive() {
    program.outputs = {hostValue("%count")};
    auto &loop =
        appendCommand<fb::WhileT>(program.main, {input("x")}, program.outputs);
    fb::BlockT &before = open(loop.before);
    before.arguments = {hostValue("%tested")};
    before.results = {apply(before.commands, kIsBelowFive, before.arguments[0]),
                      before.arguments[0]};
    fb::BlockT &after = open(loop.after);
    after.arguments = {hostValue("%old")};
    after.results = {incrementInPlace(after.commands, after.arguments[0])};
  }
};

class Sessions : public OnMemory {
protected:
  Sessions() {
    device->kernel = [this](const Launch &launch) {
      const std::vector<uint32_t> &args = launch.kernels[0].runtimeArgs;
      Floats tile(1024);
      std::memcpy(tile.data(), device->memory.at(args[1]).data(), 4096);
      for (float &x : tile) {
        x = args[0] == kIsBelowFive ? x < 5 : x + (args[0] == kIncrement);
      }
      Bytes bytes = std::as_bytes(std::span(tile));
      device->memory[args[2]].assign(bytes.begin(), bytes.end());
      copies += args[0] == kCopy;
    };
  }

  TensorRef store(float value) { return *session->store(filledTile(value)); }
  float valueOf(const TensorRef &tensor) {
    return session->toHost(*tensor)->elements<float>().back();
  }
  Result<RunResults> onDevice(const Loaded &program,
                              const std::vector<RunInput> &inputs,
                              const Observer &observer = {}) {
    return program->run(inputs, Destination::Device, observer);
  }

  size_t copies = 0;
};

TEST_F(Sessions, ATensorGoesFromRunToRunWithoutMoving) {
  Loaded program = load(Increment());
  TensorRef first = store(1);
  TensorRef second = onDevice(program, {{&first}})->onDevice[0];
  RunResults results = *onDevice(program, {{&second}});
  EXPECT_EQ(results.statistics.hostToDeviceBytes +
                results.statistics.deviceToHostBytes,
            0U);
  EXPECT_EQ(
      Floats({valueOf(first), valueOf(second), valueOf(results.onDevice[0])}),
      Floats({1, 2, 3}));
  EXPECT_EQ(copies, 2U);
}

TEST_F(Sessions, TheMemoryOfAHostInputIsReusedAndFreed) {
  EXPECT_EQ(run(load(Increment()), {one}), Floats({2}));
  EXPECT_EQ(copies, 0U);
  EXPECT_EQ(session->dram.bytesInUse(), 0U);
}

TEST_F(Sessions, ADonatedTensorGivesItsPagesUnlessTheyAreShared) {
  Loaded program = load(Increment());
  TensorRef x = store(1);
  TensorRef y = onDevice(program, {{&x, true}})->onDevice[0];
  EXPECT_EQ(copies, 0U);
  EXPECT_TRUE(
      failsWith(onDevice(program, {{&x}}).status(), "input 0 (x) was donated"));
  TensorRef alias = y;
  EXPECT_EQ(run(program, {{&y, true}}), Floats({3}));
  EXPECT_EQ(y, nullptr);
  EXPECT_EQ(valueOf(alias), 2);
}

TEST_F(Sessions, AnUpdateIsInPlaceUnlessThePagesAreShared) {
  Loaded program = load(Update());
  TensorRef x = store(1);
  run(program, {{&x}});
  EXPECT_EQ(copies, 0U);
  TensorRef alias = x;
  run(program, {{&x}});
  EXPECT_EQ(Floats({valueOf(alias), valueOf(x)}), Floats({2, 3}));
  EXPECT_TRUE(
      failsWith(onDevice(program, {{&x, true}}).status(), "cannot be donated"));
}

TEST_F(Sessions, OnlyItsOwnUpdateMayTakeATensorsPages) {
  Increment builder;
  builder.program.updates = {{0, builder.splat(9)}};
  Loaded program = load(builder);
  TensorRef x = store(1);
  Observer failsLate;
  failsLate.after = [](const RunStep &step) {
    return step.command.action.AsHostRead() ? Status(ErrorKind::Stopped, "")
                                            : Status();
  };
  EXPECT_FALSE(onDevice(program, {{&x}}, failsLate).ok());
  EXPECT_EQ(valueOf(x), 1);
  EXPECT_EQ(run(program, {{&x}}), Floats({2}));
  EXPECT_EQ(valueOf(x), 9);
}

TEST_F(Sessions, AStoppedRunLeavesTheOldValueOrTheNew) {
  Loaded program = load(Update());
  for (int steps : {0, 1, 2}) {
    TensorRef x = store(1);
    Observer observer;
    observer.shouldStop = [left = steps]() mutable { return left-- == 0; };
    EXPECT_EQ(onDevice(program, {{&x}}, observer).status().kind(),
              ErrorKind::Stopped);
    EXPECT_EQ(valueOf(x), steps == 2 ? 2 : 1);
  }
}

TEST_F(Sessions, ADispatchNeverChangesPagesThatATensorHas) {
  Emitter builder;
  uint32_t pages = builder.write(builder.program.main, builder.input("x"));
  builder.launch(builder.program.main, kIncrement, pages, pages);
  builder.program.outputs = {builder.finish(builder.program.main, pages)};
  TensorRef x = store(1);
  EXPECT_EQ(run(load(builder), {{&x}}), Floats({2}));
  EXPECT_EQ(valueOf(x), 1);
}

TEST_F(Sessions, ALoopKeepsItsStateOnTheDevice) {
  Loaded program = load(CountToFive());
  TensorRef x = store(1);
  RunResults results = *onDevice(program, {{&x}});
  EXPECT_EQ(Floats({valueOf(x), valueOf(results.onDevice[0])}), Floats({1, 5}));
  EXPECT_EQ(copies, 1U);
  EXPECT_EQ(results.statistics.hostToDeviceBytes, 0U);
  EXPECT_EQ(results.statistics.deviceToHostBytes, 5 * 32U);
  EXPECT_EQ(results.statistics.dramPeakBytes, 3 * 4096U);
  EXPECT_EQ(run(program, {{filledTile(7)}}), Floats({7}));
}

TEST_F(Sessions, ALoopWithNoStepsCanBeStopped) {
  Emitter builder;
  uint32_t always = builder.input("always");
  builder.program.values[always]->type = fb::ElementType::Bool;
  builder.program.values[always]->shape = {};
  auto &loop = appendCommand<fb::WhileT>(builder.program.main, {}, {});
  Emitter::open(loop.before).results = {always};
  Emitter::open(loop.after);
  Observer observer;
  observer.shouldStop = [left = 100]() mutable { return left-- == 0; };
  RunInput yes = {tensorOf<uint8_t>(ElementType::Bool, {}, {1})};
  EXPECT_EQ(onDevice(load(builder), {yes}, observer).status().kind(),
            ErrorKind::Stopped);
}

TEST_F(Sessions, ABranchRunsOneBlock) {
  Emitter builder;
  Commands &main = builder.program.main;
  uint32_t x = builder.input("x");
  uint32_t condition = builder.apply(main, kIsBelowFive, x);
  builder.program.outputs = {builder.hostValue("%chosen")};
  auto &branch =
      appendCommand<fb::IfT>(main, {condition}, builder.program.outputs);
  fb::BlockT &then = Emitter::open(branch.then_block);
  then.results = {builder.incrementInPlace(then.commands, x)};
  Emitter::open(branch.else_block).results = {x};
  Loaded program = load(builder);
  EXPECT_EQ(run(program, {one}), Floats({2}));
  EXPECT_EQ(run(program, {{filledTile(7)}}), Floats({7}));
  EXPECT_EQ(copies, 0U);
}

TEST_F(Sessions, AGlobalLastsWhileAProgramOfItsBinaryIsLoaded) {
  Emitter builder;
  fb::GlobalT &global = append(builder.binary.globals);
  global.name = "count";
  global.shape = {32, 32};
  global.constant = builder.program.values[builder.splat(10)]->constant;
  fb::GlobalUseT &use = append(builder.program.globals);
  use.value = builder.hostValue("@count");
  use.update = builder.incrementInPlace(builder.program.main, use.value);
  builder.program.outputs = {uint32_t(use.update)};

  Loaded first = load(builder);
  EXPECT_EQ(run(first, {}), Floats({11}));
  Loaded second = load(builder);
  first.reset();
  copies = 0;
  EXPECT_EQ(run(second, {}), Floats({12}));
  TensorRef kept = onDevice(second, {})->onDevice[0];
  EXPECT_EQ(copies, 0U);
  EXPECT_EQ(run(second, {}), Floats({14}));
  EXPECT_EQ(valueOf(kept), 13);
  second.reset();
  EXPECT_EQ(run(load(builder), {}), Floats({11}));
}

TEST_F(Sessions, InitializersWithOneKeyRunOnceAndKeepOnlyTheirResults) {
  auto prepare = [&](std::string name, std::string key) {
    Emitter builder;
    builder.program.name = std::move(name);
    fb::InitializerT &initializer = append(builder.program.initializers);
    initializer.key = std::move(key);
    fb::BlockT &body = Emitter::open(initializer.body);
    body.arguments = {builder.input("w", fb::ValueKind::Parameter)};
    builder.program.outputs = body.results = {
        builder.apply(body.commands, kIncrement, body.arguments[0])};
    return load(builder);
  };
  Loaded first = prepare("first", "increment");
  Loaded second = prepare("second", "increment");
  Loaded other = prepare("other", "another");
  EXPECT_EQ(run(first, {one}), Floats({2}));
  EXPECT_EQ(run(second, {one}), Floats({2}));
  EXPECT_EQ(second->statistics.dispatches, 0U);
  EXPECT_EQ(session->dram.bytesInUse(), 4096U);
  EXPECT_EQ(run(second, {two}), Floats({3}));
  run(other, {one});
  EXPECT_EQ(other->statistics.dispatches, 1U);
}

TEST_F(Sessions, ALossyFormIsNeverReadBack) {
  Emitter builder;
  uint32_t pages = builder.write(builder.program.main, builder.input("x"));
  builder.program.values[pages]->layout->format = fb::DataFormat::Bfp8_b;
  builder.program.outputs = {builder.finish(builder.program.main, pages)};
  Loaded program = load(builder);
  TensorRef x = store(1.001F);
  EXPECT_EQ(run(program, {{&x}}), Floats({1}));
  EXPECT_EQ(valueOf(x), 1.001F);
  run(program, {{&x}});
  EXPECT_EQ(program->statistics.hostToDeviceBytes, 0U);
}

TEST_F(Sessions, StoresEveryTypeAndShapeInProportion) {
  const std::vector<int64_t> wide = {INT64_MIN, -1, int64_t{1} << 40};
  TensorRef words = *session->store(tensorOf(ElementType::I64, {3}, wide));
  EXPECT_EQ(session->dram.bytesInUse(), 2 * 4096U);
  EXPECT_TRUE(
      std::ranges::equal(session->toHost(*words)->elements<int64_t>(), wide));
  words.reset();
  for (const Tensor &awkward :
       {tensorOf(ElementType::F64, {1}, std::vector{0.1}),
        tensorOf(ElementType::F32, {1 << 16, 1, 1}, Floats(1 << 16, 3))}) {
    TensorRef stored = *session->store(awkward);
    EXPECT_EQ(session->dram.bytesInUse(), 0U);
    EXPECT_TRUE(
        std::ranges::equal(session->toHost(*stored)->bytes(), awkward.bytes()));
  }
}

TEST_F(Sessions, FullDramSaysWhatHoldsIt) {
  Increment builder;
  builder.program.transient_size = 600 << 20;
  Loaded program = load(builder);
  TensorRef x = store(1);
  auto large = *session->dram.allocate(4096, 6 << 18,
                                       {Holder::Parameter, "w of @other"});
  Status status = onDevice(program, {{&x}}).status();
  EXPECT_TRUE(
      failsWith(status, "DRAM is full: the arena of @main needs 7.0 GiB"));
  EXPECT_TRUE(
      failsWith(status, "6.0 GiB in 1 parameter; the largest is w of @other"));
  EXPECT_TRUE(
      failsWith(status, "1 caller's tensor; the largest is a 32x32xf32"));
  large.reset();
  EXPECT_EQ(run(program, {{&x}}), Floats({2}));
}

TEST_F(Sessions, ARestartLosesOnlyWhatTheHostCannotGiveAgain) {
  Increment builder;
  builder.program.values[0]->kind = fb::ValueKind::Parameter;
  Loaded program = load(builder);
  run(program, {one});
  TensorRef x = store(1);
  device->memory.clear();
  ++device->restarts;
  EXPECT_EQ(run(program, {one}), Floats({2}));
  EXPECT_TRUE(failsWith(onDevice(program, {{&x}}).status(),
                        "lost when the device restarted"));
}

} // namespace
} // namespace tilewright::test
