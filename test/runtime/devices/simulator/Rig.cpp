#include "test/runtime/devices/simulator/Rig.h"

#include "runtime/binary/Migration.h"
#include "runtime/execution/BlockFloat.h"

#include <algorithm>
#include <cstring>

namespace tilewright::test {
namespace {

uint32_t tileBytes(Format format) {
  return format == Format::Bfp8_b                                  ? 1088
         : format == Format::Float16_b || format == Format::UInt16 ? 2048
                                                                   : 4096;
}

/// Where element `i` of row-major tiles lies when each is four faces.
size_t inFaces(size_t i) {
  return (i & ~size_t{511}) + (i & 16) * 16 + (i & 480) / 2 + (i & 15);
}

Words encode(const Tiles &tiles) {
  Words stored(tiles.words.size() / 1024 * tileBytes(tiles.format) / 4);
  for (size_t i = 0; i < tiles.words.size(); ++i) {
    const uint32_t word = tiles.words[i];
    if (tileBytes(tiles.format) == 4096) {
      stored[inFaces(i)] = word;
    } else {
      stored[inFaces(i) / 2] |=
          (tiles.format == Format::UInt16 ? word : word >> 16) << i % 2 * 16;
    }
  }
  return stored;
}

Tiles decode(Format format, const Words &stored) {
  Tiles tiles = {format, Words(stored.size() * 4 / tileBytes(format) * 1024)};
  float values[1024];
  for (size_t i = 0; i < tiles.words.size(); ++i) {
    uint32_t &word = tiles.words[i];
    if (format == Format::Bfp8_b) {
      if (i % 1024 == 0) {
        decodeBlockFloats(
            format,
            reinterpret_cast<const std::byte *>(&stored[i / 1024 * 272]),
            values);
      }
      word = std::bit_cast<uint32_t>(values[inFaces(i % 1024)]);
    } else if (tileBytes(format) == 4096) {
      word = stored[inFaces(i)];
    } else {
      word = stored[inFaces(i) / 2] >> i % 2 * 16 & 0xffff;
      word <<= format == Format::UInt16 ? 0 : 16;
    }
  }
  return tiles;
}

constexpr const char *kPipelineReader = R"(
  for (uint32_t cb = 0; cb < get_arg_val<uint32_t>(0); ++cb) {
    const uint32_t size = get_arg_val<uint32_t>(3 * cb + 2);
    const InterleavedAddrGen<true> from{get_arg_val<uint32_t>(3 * cb + 1), size};
    for (uint32_t i = 0; i < get_arg_val<uint32_t>(3 * cb + 3); ++i) {
      cb_reserve_back(cb, 1);
      noc_async_read(get_noc_addr(i, from), get_write_ptr(cb), size);
      noc_async_read_barrier();
      cb_push_back(cb, 1);
    }
  })";

constexpr const char *kPipelineWriter = R"(
  const uint32_t size = get_arg_val<uint32_t>(1);
  const InterleavedAddrGen<true> to{get_arg_val<uint32_t>(0), size};
  for (uint32_t i = 0; i < get_arg_val<uint32_t>(2); ++i) {
    cb_wait_front(16, 1);
    noc_async_write(get_read_ptr(16), get_noc_addr(i, to), size);
    noc_async_write_barrier();
    cb_pop_front(16, 1);
  })";

/// Lets the kernels that can compile together do so, as generated ones do.
std::vector<Launch> withBodyOffsets(std::vector<Launch> launches) {
  for (Launch &launch : launches) {
    for (KernelLaunch &kernel : launch.kernels) {
      KernelCode &code = kernel.code;
      code.bodyOffset = code.generated ? findBodyOffset(code.text) : 0;
    }
  }
  return launches;
}

DeviceBuffer tileBuffer(uint32_t number, Format format, uint32_t tiles) {
  return {fb::MemorySpace::Dram, kDramBase + (number << 20), tileBytes(format),
          tiles};
}

} // namespace

KernelLaunch mover(int noc, const std::string &body, fb::CoreRange cores,
                   Words arguments) {
  KernelLaunch kernel;
  kernel.code.text =
      "#include \"dataflow_api.h\"\nvoid kernel_main() {\n" + body + "\n}\n";
  kernel.code.path = noc == 0 ? "reader.cpp" : "writer.cpp";
  kernel.code.generated = true;
  fb::NocConfigT config;
  config.noc = fb::Noc(noc);
  kernel.config = config;
  kernel.cores = cores;
  kernel.runtimeArgs = std::move(arguments);
  return kernel;
}

KernelLaunch compute(const std::string &body, fb::TensixConfigT config) {
  KernelLaunch kernel;
  for (const char *header :
       {"bcast", "eltwise_binary", "eltwise_unary/eltwise_unary",
        "eltwise_unary/exp", "matmul", "pack_untilize", "reduce",
        "tile_move_copy", "tilize", "transpose_wh", "untilize"}) {
    kernel.code.text +=
        fmt::format("#include \"compute_kernel_api/{}.h\"\n", header);
  }
  kernel.code.text += "namespace NAMESPACE { void MAIN {\n" + body + "\n} }\n";
  kernel.code.path = "compute.cpp";
  kernel.code.generated = true;
  kernel.config = std::move(config);
  kernel.cores = {0, 0, 1, 1};
  return kernel;
}

std::string section(const std::string &math, int cb) {
  return fmt::format(R"(
    tile_regs_acquire(); {0}; tile_regs_commit();
    cb_reserve_back({1}, 1); tile_regs_wait(); pack_tile(0, {1});
    tile_regs_release(); cb_push_back({1}, 1);)",
                     math, cb);
}

CircularBufferLaunch &addCb(Launch &launch, uint32_t index, uint32_t pages,
                            Format format) {
  auto &cbs = launch.circularBuffers;
  const uint32_t address =
      cbs.empty()
          ? kL1Base
          : cbs.back().address + cbs.back().pageSize * cbs.back().pageCount;
  cbs.push_back({index, format, address, tileBytes(format), pages});
  return cbs.back();
}

fb::TensixConfigT wideDst(std::initializer_list<uint32_t> directCbs) {
  fb::TensixConfigT config;
  config.fp32_dest_acc_en = true;
  config.unpack_to_dest_mode.resize(32);
  for (const uint32_t cb : directCbs) {
    config.unpack_to_dest_mode[cb] = fb::UnpackToDestMode::Fp32;
  }
  return config;
}

Tiles Tiles::of(Format format, uint32_t count,
                const std::function<float(uint32_t)> &value) {
  Tiles tiles = {format, Words(count * 1024)};
  for (uint32_t i = 0; i < tiles.words.size(); ++i) {
    tiles.words[i] = std::bit_cast<uint32_t>(value(i)) &
                     (format == Format::Float16_b ? 0xffff0000 : ~0U);
  }
  return tiles;
}

Rig::Rig(DeviceOptions options, decltype(&openSimulator) open) {
  options.debug.print = [this](auto line) { printed.emplace_back(line); };
  options.debug.note = [this](auto line) { notes.emplace_back(line); };
  auto opened = open(options);
  if (!opened.ok()) {
    throw std::runtime_error(opened.status().message());
  }
  device = std::move(*opened);
}

Status Rig::run(Launch launch) {
  TW_TRY_VALUE(prepared, device->prepare(withBodyOffsets({std::move(launch)})));
  return device->run(*prepared[0], trace);
}

std::vector<Tiles> Rig::run(const std::vector<Pipeline> &pipelines) {
  std::vector<Launch> launches;
  for (const Pipeline &pipeline : pipelines) {
    Launch &launch = launches.emplace_back();
    launch.generatesOnlyBf16 = pipeline.generatesOnlyBf16;
    Words arguments = {uint32_t(pipeline.inputs.size())};
    for (uint32_t cb = 0; cb < pipeline.inputs.size(); ++cb) {
      const auto &[format, words] = pipeline.inputs[cb];
      const uint32_t tiles = words.size() / 1024;
      addCb(launch, cb, tiles, format);
      arguments.insert(arguments.end(),
                       {uint32_t(tileBuffer(cb + 1, format, tiles).address),
                        tileBytes(format), tiles});
    }
    addCb(launch, 16, pipeline.outputTiles, pipeline.outputFormat);
    if (pipeline.intermediate) {
      addCb(launch, 24, 1, *pipeline.intermediate);
    }
    launch.kernels = {mover(0, kPipelineReader, {0, 0, 1, 1}, arguments),
                      pipeline.kernel,
                      mover(1, kPipelineWriter, {0, 0, 1, 1},
                            {kDramBase, tileBytes(pipeline.outputFormat),
                             pipeline.outputTiles})};
  }
  auto prepared = device->prepare(withBodyOffsets(launches));
  if (!prepared.ok()) {
    throw std::runtime_error(prepared.status().message());
  }
  std::vector<Tiles> results;
  for (size_t i = 0; i < pipelines.size(); ++i) {
    const Pipeline &pipeline = pipelines[i];
    for (uint32_t cb = 0; cb < pipeline.inputs.size(); ++cb) {
      const Tiles &input = pipeline.inputs[cb];
      write(tileBuffer(cb + 1, input.format, input.words.size() / 1024),
            encode(input));
    }
    const DeviceBuffer output =
        tileBuffer(0, pipeline.outputFormat, pipeline.outputTiles);
    device->discard(output);
    EXPECT_TRUE(succeeds(device->run(*(*prepared)[i], trace)))
        << "pipeline " << i;
    results.push_back(decode(pipeline.outputFormat, read(output)));
  }
  return results;
}

void Rig::expectFaults(const std::vector<Broken> &cases) {
  std::vector<Launch> launches;
  for (const Broken &broken : cases) {
    launches.push_back(broken.launch);
  }
  auto prepared = device->prepare(withBodyOffsets(launches));
  ASSERT_TRUE(succeeds(prepared.status()));
  for (size_t i = 0; i < cases.size(); ++i) {
    std::string place;
    for (const KernelLaunch &kernel : launches[i].kernels) {
      const std::string &text = kernel.code.text;
      if (const size_t mark = text.find("/*!*/"); mark != text.npos) {
        place = fmt::format(
            "{}:{}: ", kernel.code.path,
            kernel.code.firstLine +
                std::count(text.begin(), text.begin() + mark, '\n'));
      }
    }
    const Status status = device->run(*(*prepared)[i]);
    EXPECT_EQ(status.kind(), ErrorKind::Kernel) << cases[i].message;
    EXPECT_TRUE(contains(status.message(), place + cases[i].message));
  }
}

void Rig::write(const DeviceBuffer &buffer, const Words &words) {
  EXPECT_TRUE(
      succeeds(device->write(buffer, 0, std::as_bytes(std::span(words)))));
}

Words Rig::read(const DeviceBuffer &buffer) {
  Words words(buffer.pageCount * buffer.pageSize / 4);
  EXPECT_TRUE(succeeds(
      device->read(buffer, 0, std::as_writable_bytes(std::span(words)))));
  return words;
}

testing::AssertionResult succeeds(const Status &status) {
  return testing::AssertionResult(status.ok()) << status.message();
}

testing::AssertionResult contains(const std::string &text,
                                  const std::string &part) {
  return testing::AssertionResult(text.find(part) != text.npos)
         << "\nwanted: " << part << "\nfound:  " << text;
}

} // namespace tilewright::test
