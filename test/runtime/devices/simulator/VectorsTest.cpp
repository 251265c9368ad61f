// The simulator against results recorded on ttsim, with the kernels that made
// them. It prints the table in docs/numerics.md.
#include "runtime/support/Files.h"
#include "runtime/tensor/Npy.h"
#include "test/runtime/devices/simulator/Rig.h"

#include <cmath>
#include <map>
#include <sstream>

namespace tilewright::test {
namespace {

/// test/test_unit.py says where the shared files are.
const std::filesystem::path kFolder =
    environmentPath("TILEWRIGHT_SHARED") / "vectors";

std::vector<std::string> split(const std::string &text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

Tiles load(const std::string &name, Format format = Format::Float32) {
  const Tensor matrix = *readNpy(kFolder / name);
  const size_t across = matrix.shape().at(1) / 32;
  return Tiles::of(format, matrix.size() / 1024, [&](uint32_t i) {
    const size_t tile = i / 1024;
    return matrix
        .elements<float>()[(tile / across * 32 + i / 32 % 32) * across * 32 +
                           tile % across * 32 + i % 32];
  });
}

KernelCode loadKernel(const std::string &name) {
  KernelCode code;
  code.path = kFolder / "kernels" / name;
  code.text = *readFile(code.path);
  return code;
}

Format parseFormat(const std::string &name) {
  return name == "f32"    ? Format::Float32
         : name == "bf16" ? Format::Float16_b
                          : Format::Bfp8_b;
}

Pipeline parseRow(const std::vector<std::string> &row) {
  fb::TensixConfigT config =
      row[11] == "1" ? wideDst({0}) : fb::TensixConfigT();
  for (const fb::MathFidelity fidelity : fb::EnumValuesMathFidelity()) {
    if (row[7] == fb::EnumNameMathFidelity(fidelity)) {
      config.math_fidelity = fidelity;
    }
  }
  config.fp32_dest_acc_en = row[8] == "1";
  config.math_approx_mode = row[9] == "1";
  config.bfp8_pack_precise = row[10] == "1";
  const bool isMatmul = row[3] == "matmul.cpp";
  Pipeline pipeline = {
      compute("", config), {}, parseFormat(row[6]), isMatmul ? 1U : 2U};
  pipeline.kernel.code = loadKernel(row[3]);
  pipeline.kernel.runtimeArgs = {pipeline.outputTiles, 2};
  for (const std::string &define : split(row[4], ' ')) {
    if (const size_t equals = define.find('='); equals != define.npos) {
      pipeline.kernel.code.defines.emplace_back(define.substr(2, equals - 2),
                                                define.substr(equals + 1));
    }
  }
  for (const std::string &input : {row[1], row[2]}) {
    if (input != "-") {
      pipeline.inputs.push_back(load(input, parseFormat(row[5])));
    }
  }
  return pipeline;
}

/// The root mean square of the difference, over that of `reference`.
double distance(const Tiles &tiles, const Tiles &reference) {
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < tiles.words.size(); ++i) {
    difference += std::pow(double(tiles[i]) - reference[i], 2);
    size += std::pow(double(reference[i]), 2);
  }
  return std::sqrt(difference / size);
}

/// In units of the last place of the recorded value.
double largestUlps(const Tiles &found, const Tiles &recorded) {
  const int mantissa = found.format == Format::Float32 ? 23 : 7;
  double largest = 0;
  for (size_t i = 0; i < found.words.size(); ++i) {
    const double difference = std::abs(double(found[i]) - recorded[i]);
    largest = std::max(
        largest,
        std::ldexp(difference, mantissa - std::ilogb(recorded[i] + 1e-38)));
  }
  return largest;
}

class Vectors : public testing::Test {
protected:
  void SetUp() override {
    if (!std::filesystem::exists(kFolder)) {
      GTEST_SKIP() << "the recorded vectors are not at " << kFolder;
    }
  }
};

TEST_F(Vectors, AreReproduced) {
  std::vector<std::string> names;
  std::vector<Pipeline> pipelines;
  for (const std::string &line :
       split(*readFile(kFolder / "manifest.tsv"), '\n')) {
    const std::vector<std::string> row = split(line, '\t');
    // That kernel calls the vendor's internals.
    if (row.back() == "ok" && row[3] != "exp_approx.cpp") {
      names.push_back(row[0]);
      pipelines.push_back(parseRow(row));
    }
  }
  ASSERT_GT(names.size(), 50U);
  const std::vector<Tiles> results = Rig().run(pipelines);

  for (size_t i = 0; i < names.size(); ++i) {
    const Tiles recorded = load(names[i]);
    fmt::print("{:52} {:8.2g} in norm, at most {:.3g} ulps\n", names[i],
               distance(results[i], recorded),
               largestUlps(results[i], recorded));
    if (names[i].starts_with("exp") || names[i].starts_with("recip")) {
      EXPECT_LT(distance(results[i], recorded), 1e-6) << names[i];
    } else {
      EXPECT_TRUE(results[i].words == recorded.words) << names[i];
    }
  }
}

TEST_F(Vectors, MoversRunUnchanged) {
  Launch launch;
  addCb(launch, 0, 2);
  addCb(launch, 1, 2);
  addCb(launch, 16, 2);
  const DeviceBuffer input = {fb::MemorySpace::Dram, kDramBase, 2048, 30};
  const DeviceBuffer output = {fb::MemorySpace::Dram, 1 << 20, 2048, 30};
  launch.kernels = {mover(0, "", {0, 0, 1, 1}, {kDramBase, kDramBase, 5, 0, 6}),
                    mover(1, "", {0, 0, 1, 1}, {1 << 20, 30}), compute("")};
  launch.kernels[0].code = loadKernel("reader.cpp");
  launch.kernels[1].code = loadKernel("writer.cpp");
  launch.kernels[2].code = loadKernel("add.cpp");
  launch.kernels[2].runtimeArgs = {30};
  Rig rig;
  rig.write(input, Words(30 * 512, 0x3f804040)); // 1 and 3
  ASSERT_TRUE(succeeds(rig.run(launch)));
  EXPECT_TRUE(rig.read(output) == Words(30 * 512, 0x400040c0)); // 2 and 6
}

} // namespace
} // namespace tilewright::test
