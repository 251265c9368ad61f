#include "runtime/binary/Memory.h"
#include "test/runtime/Support.h"

namespace tilewright::test {
namespace {

/// Returns its parameter by way of the persistent arena, and its input by way
/// of a dispatch.
struct Model : BinaryBuilder {
  Model() {
    uint32_t weight = write(program.init, input("w", fb::ValueKind::Parameter),
                            fb::Arena::Persistent);
    uint32_t x = write(program.main, input("x"));
    dispatch(x);
    program.outputs = {read(program.main, weight), read(program.main, x)};
  }
};

using Loaded = std::unique_ptr<LoadedProgram>;

class Execution : public testing::Test {
protected:
  /// The last element of each output.
  std::vector<float> run(Loaded &program, std::vector<Tensor> inputs) {
    Result<std::vector<Tensor>> outputs = program->run(inputs);
    EXPECT_EQ(outputs.status().message(), "");
    std::vector<float> lasts;
    for (size_t i = 0; outputs.ok() && i < outputs->size(); ++i) {
      lasts.push_back((*outputs)[i].elements<float>().back());
    }
    return lasts;
  }
  Loaded load(const BinaryBuilder &builder) {
    return std::move(*LoadedProgram::load(shared, *builder.build()));
  }

  MemoryDevice *device = new MemoryDevice;
  std::shared_ptr<SharedDevice> shared =
      std::make_shared<SharedDevice>(std::unique_ptr<Device>(device));
  Tensor one = filledTile(1), two = filledTile(2), three = filledTile(3);
};

using Floats = std::vector<float>;

TEST_F(Execution, InitRunsAgainOnlyWhenAParameterChanges) {
  Loaded program = load(Model());
  EXPECT_EQ(run(program, {one, two}), Floats({1, 2}));
  EXPECT_EQ(device->writes, 2U);
  EXPECT_EQ(run(program, {one, three}), Floats({1, 3}));
  EXPECT_EQ(device->writes, 3U);
  EXPECT_EQ(run(program, {two, three}), Floats({2, 3}));
  EXPECT_EQ(device->writes, 5U);
}

TEST_F(Execution, ProgramsKeepTheirOwnParameters) {
  Loaded first = load(Model());
  Loaded second = load(Model());
  run(first, {one, three});
  run(second, {two, three});
  EXPECT_EQ(run(first, {one, three}), Floats({1, 3}));
  EXPECT_EQ(device->writes, 5U);
}

TEST_F(Execution, AnUnloadedProgramGivesItsArenaBack) {
  Model large;
  large.program.persistent_size = 600 << 20;
  Loaded first = load(large);
  EXPECT_TRUE(failsWith(LoadedProgram::load(shared, *large.build()).status(),
                        "no such room"));
  first.reset();
  EXPECT_TRUE(LoadedProgram::load(shared, *large.build()).ok());
}

TEST_F(Execution, RelocatesTheArgumentOfEveryCore) {
  Loaded program = load(Model());
  run(program, {one, two});
  uint32_t address = device->memory.begin()->first;
  EXPECT_GE(address, device->chip().dram_unreserved_base);
  EXPECT_EQ(device->prepared.at(0).kernels.at(0).runtimeArgs,
            (std::vector<uint32_t>{7, 100 + address, 8, 200 + address}));
  EXPECT_EQ(program->lastStatistics().coresUsed, 2U);
}

TEST_F(Execution, AFaultNamesItsOpAndVoidsTheParameters) {
  Loaded program = load(Model());
  device->nextRun = {ErrorKind::Kernel, "deadlock"};
  EXPECT_EQ(
      program->run(std::vector{one, two}).status().message(),
      "program @main: dispatch %3 (ttir.exp at model.mlir:3:10):\ndeadlock");
  device->nextRun = {};
  device->memory.clear();
  EXPECT_EQ(run(program, {one, two}), Floats({1, 2}));
}

TEST_F(Execution, AnyFailureOfTheBackEndVoidsTheParameters) {
  Loaded program = load(Model());
  for (Status *failure : {&device->nextWrite, &device->nextPrepare}) {
    run(program, {one, two});
    *failure = {ErrorKind::Device, "the worker died"};
    Status status =
        failure == &device->nextWrite
            ? program->run(std::vector{one, two}).status()
            : LoadedProgram::load(shared, *Model().build()).status();
    EXPECT_TRUE(failsWith(status, "the worker died"));
    *failure = {};
    device->memory.clear();
    EXPECT_EQ(run(program, {one, two}), Floats({1, 2}));
  }
}

TEST_F(Execution, AViewOfAParameterIsKnownByItsContents) {
  Loaded program = load(Model());
  Floats weight(1024, 1);
  Tensor view = *Tensor::view(ElementType::F32, {32, 32},
                              std::as_bytes(std::span(weight)));
  run(program, {view, two});
  run(program, {view, two});
  EXPECT_EQ(device->writes, 3U);
  weight.back() = 5;
  EXPECT_EQ(run(program, {view, two}), Floats({5, 2}));
}

TEST_F(Execution, AnOutputMayBeAnInputAConstantOrARepeat) {
  BinaryBuilder builder;
  uint32_t x = builder.input("x");
  uint32_t early =
      builder.read(builder.program.init,
                   builder.write(builder.program.init, builder.splat(5)));
  builder.program.outputs = {x, builder.splat(7), early, x};
  Loaded program = load(builder);
  EXPECT_EQ(run(program, {one}), Floats({1, 7, 5, 1}));
  EXPECT_EQ(run(program, {two}), Floats({2, 7, 5, 2}));
}

TEST_F(Execution, RefusesTheWrongInputs) {
  Loaded program = load(Model());
  EXPECT_TRUE(failsWith(program->run(std::vector{one}).status(),
                        "takes 2 inputs, but was given 1"));
  Tensor flat = tensorOf(ElementType::F32, {1024}, Floats(1024));
  EXPECT_TRUE(failsWith(
      program->run(std::vector{one, flat}).status(),
      "input 1 (x) must have the shape of 32x32xf32, but is 1024xf32"));
}

TEST_F(Execution, RefusesCpuCodeForAnotherTarget) {
  BinaryBuilder builder;
  auto &library = *builder.binary.cpu_libraries.emplace_back(
      std::make_unique<fb::CpuLibraryT>());
  library.data = std::make_unique<fb::Blob>();
  builder.input("x");
  builder.program.main.emplace_back(std::make_unique<fb::CommandT>())
      ->action.Set(fb::CpuCallT{{}, 0, "f"});
  auto status = [&] {
    return LoadedProgram::load(shared, *builder.build()).status();
  };
  library.triple = "aarch64-unknown-linux-gnu";
  EXPECT_TRUE(failsWith(status(), "is for aarch64"));
  library.triple = "x86_64-unknown-linux-gnu";
  library.features = "+sse2,+future";
  EXPECT_TRUE(failsWith(status(), "needs future"));
  library.features = "";
  EXPECT_TRUE(failsWith(status(), "cannot load its CPU code"));
  library.abi_version = 99;
  EXPECT_TRUE(failsWith(status(), "ABI version 99"));
}

TEST(Memory, CountsPeaksAndFindsLeaks) {
  Model model;
  fb::ChipDescT chip = builtinChip(fb::Arch::WormholeB0);
  MemoryProfile profile = profileMemory(model.program, chip);
  EXPECT_EQ(profile.peak.dramBytes, 2 * 4096U);
  EXPECT_EQ(profile.peak.l1Bytes, 2 * 4096U);
  EXPECT_EQ(profile.leaked, std::vector<uint32_t>{1});
  model.program.main.emplace_back(std::make_unique<fb::CommandT>())
      ->action.Set(fb::DeallocateT{{}, 1});
  EXPECT_TRUE(profileMemory(model.program, chip).leaked.empty());
}

} // namespace
} // namespace tilewright::test
