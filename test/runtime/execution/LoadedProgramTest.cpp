#include "test/runtime/Support.h"

namespace tilewright::test {
namespace {

/// Returns its parameter by way of its pages, and its input by way of a
/// dispatch.
struct Model : BinaryBuilder {
  explicit Model(uint32_t format = kFormatVersion) {
    version = format;
    uint32_t weight = write(version == 1 ? program.init : program.main,
                            input("w", fb::ValueKind::Parameter));
    uint32_t x = write(program.main, input("x"), fb::Arena::Transient);
    dispatch(program.main, x, x);
    program.outputs = {read(program.main, weight), read(program.main, x)};
  }
};

class Execution : public OnMemory {};

TEST_F(Execution, AParameterIsWrittenAgainOnlyWhenItChanges) {
  for (uint32_t version : {1U, kFormatVersion}) {
    Loaded program = load(Model(version));
    device->writes = 0;
    EXPECT_EQ(run(program, {one, two}), Floats({1, 2}));
    EXPECT_EQ(device->writes, 2U);
    EXPECT_EQ(run(program, {one, three}), Floats({1, 3}));
    EXPECT_EQ(program->statistics.hostToDeviceBytes, 4096U);
    EXPECT_EQ(run(program, {two, three}), Floats({2, 3}));
    EXPECT_EQ(device->writes, 5U);
    EXPECT_EQ(session->dram.bytesInUse(), 4096U);
  }
}

TEST_F(Execution, ProgramsShareAParameterOrKeepTheirOwn) {
  Loaded first = load(Model());
  Loaded second = load(Model());
  run(first, {one, three});
  run(second, {one, three});
  EXPECT_EQ(session->dram.bytesInUse(), 4096U);
  run(second, {two, three});
  EXPECT_EQ(session->dram.bytesInUse(), 2 * 4096U);
  EXPECT_EQ(run(first, {one, three}), Floats({1, 3}));
  EXPECT_EQ(first->statistics.hostToDeviceBytes, 4096U);
  first.reset();
  EXPECT_EQ(session->dram.bytesInUse(), 4096U);
}

TEST_F(Execution, RelocatesTheArgumentsOfEveryCore) {
  std::vector<uint32_t> arguments;
  device->kernel = [&](const Launch &launch) {
    arguments = launch.kernels.at(0).runtimeArgs;
  };
  Model model;
  model.program.main[3]->action.AsDispatch()->kernels[0]->runtime_args[4] = 100;
  Loaded program = load(model);
  run(program, {one, two});
  run(program, {one, two});
  uint32_t at = device->memory.begin()->first;
  EXPECT_GE(at, device->chip().dram_unreserved_base);
  EXPECT_EQ(arguments, (std::vector<uint32_t>{7, at, at, 8, 100 + at, at}));
  EXPECT_EQ(program->statistics.coresUsed, 2U);
}

TEST_F(Execution, AFaultNamesItsOpAndVoidsTheParameters) {
  Loaded program = load(Model());
  device->nextRun = {ErrorKind::Kernel, "deadlock"};
  EXPECT_EQ(
      program->run(std::vector{one, two}, Destination::Host).status().message(),
      "program @main: dispatch %3 (ttir.exp at model.mlir:3:10):\ndeadlock");
  device->nextRun = {};
  device->memory.clear();
  EXPECT_EQ(run(program, {one, two}), Floats({1, 2}));
}

TEST_F(Execution, AViewOfAParameterIsKnownByItsContents) {
  Loaded program = load(Model());
  Floats weight(1024, 1);
  RunInput view = {*Tensor::view(ElementType::F32, {32, 32},
                                 std::as_bytes(std::span(weight)))};
  run(program, {view, two});
  run(program, {view, two});
  EXPECT_EQ(device->writes, 3U);
  weight.back() = 5;
  EXPECT_EQ(run(program, {view, two}), Floats({5, 2}));
}

TEST_F(Execution, AnOutputMayBeAnInputAConstantOrARepeat) {
  BinaryBuilder builder;
  builder.version = 1;
  uint32_t x = builder.input("x");
  uint32_t early =
      builder.read(builder.program.init,
                   builder.write(builder.program.init, builder.splat(5),
                                 fb::Arena::Transient));
  builder.program.outputs = {x, builder.splat(7), early, x};
  Loaded program = load(builder);
  EXPECT_EQ(run(program, {one}), Floats({1, 7, 5, 1}));
  EXPECT_EQ(run(program, {two}), Floats({2, 7, 5, 2}));
}

TEST_F(Execution, RefusesTheWrongInputs) {
  Loaded program = load(Model());
  EXPECT_TRUE(failsWith(program->run(std::vector{filledTile(1)}).status(),
                        "takes 2 inputs, but was given 1"));
  Tensor flat = tensorOf(ElementType::F32, {1024}, Floats(1024));
  EXPECT_TRUE(failsWith(
      program->run(std::vector{filledTile(1), flat}).status(),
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
    return LoadedProgram::load(session, *builder.build()).status();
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

TEST_F(Execution, CountsPeaksAndFindsLeaks) {
  Model model;
  Loaded program = load(model);
  run(program, {one, two});
  EXPECT_EQ(program->statistics.dramPeakBytes, 2 * 4096U);
  EXPECT_EQ(program->statistics.l1PeakBytes, 2 * 4096U);
  EXPECT_EQ(program->statistics.leakedBuffers,
            (std::vector<std::string>{"the buffer of %1 (4.0 KiB of DRAM)",
                                      "the buffer of %3 (4.0 KiB of DRAM)"}));
  model.release(model.program.main, 1);
  model.release(model.program.main, 3);
  program = load(model);
  run(program, {one, two});
  EXPECT_TRUE(program->statistics.leakedBuffers.empty());
}

} // namespace
} // namespace tilewright::test
