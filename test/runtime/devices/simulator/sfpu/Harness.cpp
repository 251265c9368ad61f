#include "test/runtime/devices/simulator/sfpu/Harness.h"

#include "runtime/support/Files.h"

#include <random>

namespace tilewright::sfpu_test {
namespace {

constexpr uint32_t kOperands = 3;
/// As many of the largest functions as fit a kernel.
constexpr size_t kCallsPerKernel = 24;

constexpr const char *kMover = R"(#include "dataflow_api.h"
void kernel_main() {{
  InterleavedAddrGen<true> pages{{get_arg_val<uint32_t>(0), get_tile_size(0)}};
  for (uint32_t page = 0; page < get_arg_val<uint32_t>(1); page++) {{
    {}
  }}
}}
)";

constexpr const char *kRead = R"(cb_reserve_back(0, 1);
    noc_async_read(get_noc_addr(page, pages), get_write_ptr(0), get_tile_size(0));
    noc_async_read_barrier();
    cb_push_back(0, 1);)";

constexpr const char *kWrite = R"(cb_wait_front(16, 1);
    noc_async_write(get_read_ptr(16), get_noc_addr(page, pages), get_tile_size(0));
    noc_async_write_barrier();
    cb_pop_front(16, 1);)";

constexpr const char *kCompute = R"(
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/tile_move_copy.h"
#include "tilewright/sfpu.h"
{}
namespace NAMESPACE {{
void MAIN {{
  constexpr uint32_t {};
  const uint32_t slots[] = {{a, b, c}};
  unary_op_init_common(0, 16);
  tw::sfpu_init();
  for (uint32_t call = 0; call < get_arg_val<uint32_t>(0); call++) {{
    for (uint32_t n = get_arg_val<uint32_t>(call + 1); n > 0; n--) {{
      tile_regs_acquire();
      copy_tile_init(0);
      for (uint32_t slot : slots) {{
        cb_wait_front(0, 1);
        copy_tile(0, 0, slot);
        cb_pop_front(0, 1);
      }}
      switch (call) {{
{}      }}
      tile_regs_commit();
      tile_regs_wait();
      for (uint32_t slot : slots) {{
        cb_reserve_back(16, 1);
        pack_tile(slot, 16);
        cb_push_back(16, 1);
      }}
      tile_regs_release();
    }}
  }}
}}
}}
)";

size_t tilesOf(const Call &call) { return (call.a.size() + kTile - 1) / kTile; }

/// Where element `i` of an operand lies, in tiles stored as faces.
size_t place(size_t firstTile, size_t operand, size_t i) {
  size_t row = i % kTile / 32, col = i % 32;
  return ((firstTile + i / kTile) * kOperands + operand) * kTile +
         256 * (row / 16 * 2 + col / 16) + row % 16 * 16 + col % 16;
}

Result<std::vector<SupportHeader>> libraryHeaders(bool foreign) {
  std::filesystem::path root = TILEWRIGHT_SOURCE_DIR "/sfpu";
  std::vector<SupportHeader> headers;
  for (const auto &entry :
       std::filesystem::recursive_directory_iterator(root)) {
    if (entry.is_regular_file()) {
      TW_TRY_VALUE(text, readFile(entry.path()));
      headers.push_back({entry.path().lexically_relative(root),
                         foreign ? text + "// Another version.\n" : text});
    }
  }
  return headers;
}

KernelLaunch kernel(std::string text, KernelSettings config, Words arguments) {
  KernelLaunch result;
  result.code.text = std::move(text);
  result.code.path = "sfpu_test.cpp";
  result.config = std::move(config);
  result.cores = {0, 0, 1, 1};
  result.runtimeArgs = std::move(arguments);
  return result;
}

KernelLaunch mover(const char *step, fb::Noc noc, const DeviceBuffer &buffer) {
  fb::NocConfigT config;
  config.noc = noc;
  return kernel(fmt::format(kMover, step), config,
                {uint32_t(buffer.address), uint32_t(buffer.pageCount)});
}

KernelLaunch compute(std::span<const Call> calls, const Options &options) {
  std::string cases;
  Words arguments = {uint32_t(calls.size())};
  for (const Call &call : calls) {
    cases += fmt::format("      case {}: {}; break;\n", arguments.size() - 1,
                         call.code);
    arguments.push_back(tilesOf(call));
  }
  fb::TensixConfigT config;
  config.fp32_dest_acc_en = options.wideDst;
  config.math_approx_mode = options.approximate;
  if (options.wideDst) {
    config.unpack_to_dest_mode = {fb::UnpackToDestMode::Fp32};
  }
  return kernel(fmt::format(kCompute, options.preamble, options.slots, cases),
                config, arguments);
}

/// `Element` is the type of a word in memory.
template <class Element>
Result<Words> launch(Device &device, std::span<const Call> calls,
                     const Options &options, const Words &input) {
  constexpr int kShift = 32 - 8 * sizeof(Element);
  constexpr uint32_t kPage = kTile * sizeof(Element);
  DeviceBuffer in{
      .address = 1 << 20, .pageSize = kPage, .pageCount = input.size() / kTile};
  DeviceBuffer out = in;
  out.address = 64 << 20;
  std::vector<Element> data;
  for (uint32_t word : input) {
    data.push_back(word >> kShift);
  }
  TW_TRY(device.write(in, 0, std::as_bytes(std::span(data))));

  Launch work;
  work.kernels = {mover(kRead, fb::Noc::Noc0, in),
                  mover(kWrite, fb::Noc::Noc1, out), compute(calls, options)};
  auto format = kShift ? fb::DataFormat::Float16_b : fb::DataFormat::Float32;
  uint32_t base = device.chip().l1_unreserved_base;
  work.circularBuffers = {{0, format, base, kPage, 2},
                          {16, format, base + 2 * kPage, kPage, 2}};
  TW_TRY_VALUE(headers, libraryHeaders(options.foreignLibrary));
  work.headers = std::make_shared<std::vector<SupportHeader>>(headers);
  TW_TRY_VALUE(prepared, device.prepare({work}));
  TW_TRY(device.run(*prepared[0]));

  TW_TRY(device.read(out, 0, std::as_writable_bytes(std::span(data))));
  Words output;
  for (uint32_t element : data) {
    output.push_back(element << kShift);
  }
  return output;
}

Status runBatch(Device &device, std::span<const Call> calls,
                const Options &options, std::vector<Words> &results) {
  Words input;
  for (const Call &call : calls) {
    size_t first = input.size() / kTile / kOperands;
    input.resize(input.size() + tilesOf(call) * kTile * kOperands, bitsOf(1.5));
    size_t operand = 0;
    for (const Words *values : {&call.a, &call.b, &call.c}) {
      for (size_t i = 0; i < values->size(); i++) {
        input[place(first, operand, i)] = (*values)[i];
      }
      operand++;
    }
  }
  TW_TRY_VALUE(output, (options.wideDst
                            ? launch<uint32_t>
                            : launch<uint16_t>)(device, calls, options, input));
  size_t first = 0;
  for (const Call &call : calls) {
    Words &result = results.emplace_back();
    for (size_t i = 0; i < call.a.size(); i++) {
      size_t at = place(first, 0, i);
      result.push_back(output[at]);
      if (output[at + kTile] != input[at + kTile] ||
          output[at + 2 * kTile] != input[at + 2 * kTile]) {
        return makeError(ErrorKind::Kernel, "{} changed another slot",
                         call.code);
      }
    }
    first += tilesOf(call);
  }
  return {};
}

} // namespace

float toBf16(double x) {
  if (!std::isfinite(x) || x == 0) {
    return x;
  }
  double unit = std::ldexp(1.0, std::max(std::ilogb(x), -126) - 7);
  return std::nearbyint(x / unit) * unit;
}

Words randomBits(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Words words(count);
  std::ranges::generate(words, random);
  return words;
}

Words uniform(size_t count, float low, float high, unsigned seed) {
  Words words = randomBits(count, seed);
  for (uint32_t &word : words) {
    word = bitsOf(low + (double(high) - low) * word * 0x1p-32);
  }
  return words;
}

Words concat(std::initializer_list<Words> parts) {
  Words all;
  for (const Words &part : parts) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

Result<std::vector<Words>> runCalls(Device &device,
                                    const std::vector<Call> &calls,
                                    const Options &options) {
  std::vector<Words> results;
  while (results.size() < calls.size()) {
    auto rest = std::span(calls).subspan(results.size());
    TW_TRY(runBatch(device, rest.first(std::min(rest.size(), kCallsPerKernel)),
                    options, results));
  }
  return results;
}

std::unique_ptr<Device> open(Backend backend) {
  if (backend == Backend::Ttsim && !std::getenv("TILEWRIGHT_TTSIM")) {
    return nullptr;
  }
  auto device = (backend == Backend::Ttsim ? openMetalium : openSimulator)({});
  EXPECT_EQ(device.status().message(), "");
  return device.ok() ? std::move(*device) : nullptr;
}

void OnDevice::SetUp() {
  device = open(GetParam());
  if (!device) {
    GTEST_SKIP() << "TILEWRIGHT_TTSIM does not name a libttsim.so";
  }
}

std::vector<Words> OnDevice::run(const std::vector<Call> &calls,
                                 const Options &options) {
  auto results = runCalls(*device, calls, options);
  if (results.ok()) {
    return *results;
  }
  ADD_FAILURE() << results.status().message();
  std::vector<Words> zeros;
  for (const Call &call : calls) {
    zeros.emplace_back(call.a.size());
  }
  return zeros;
}

} // namespace tilewright::sfpu_test
