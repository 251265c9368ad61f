// Runs SFPU calls on a device, over lists of values.
#pragma once

#include "runtime/devices/Device.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

namespace tilewright::sfpu_test {

/// 32-bit patterns. Each 1024 are a row-major tile.
using Words = std::vector<uint32_t>;
constexpr size_t kTile = 1024;

inline uint32_t bitsOf(float x) { return std::bit_cast<uint32_t>(x); }
inline float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }

/// Rounds once, with ties to even.
float toBf16(double x);

/// Equal bits, or both NaN.
inline bool sameFloat(uint32_t a, uint32_t b) {
  return a == b || (std::isnan(floatOf(a)) && std::isnan(floatOf(b)));
}

Words randomBits(size_t count, unsigned seed);
Words uniform(size_t count, float low, float high, unsigned seed);
Words concat(std::initializer_list<Words> parts);

/// C++ that names the DST slots `a`, `b` and `c`, and what they start with.
struct Call {
  std::string code;
  Words a;
  Words b = {};
  Words c = {};
};

struct Options {
  bool wideDst = true;
  bool approximate = false;
  /// Out of order, as the library allows.
  std::string slots = "a = 2, b = 0, c = 3";
  std::string preamble = "";
  /// Changes the library's text, so that the simulator has to compile it.
  bool foreignLibrary = false;
};

/// Returns slot `a` after each call. It is an error to change `b` or `c`.
Result<std::vector<Words>> runCalls(Device &device,
                                    const std::vector<Call> &calls,
                                    const Options &options = {});

enum class Backend { Simulator, Ttsim };

/// Null where the back end is not set up.
std::unique_ptr<Device> open(Backend backend);

class OnDevice : public testing::TestWithParam<Backend> {
protected:
  void SetUp() override;

  /// As runCalls. After a failure, results are zeros.
  std::vector<Words> run(const std::vector<Call> &calls,
                         const Options &options = {});

  std::unique_ptr<Device> device;
};

#define TW_ON_EACH_BACKEND(Suite)                                              \
  using Suite = OnDevice;                                                      \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      Sfpu, Suite, testing::Values(Backend::Simulator, Backend::Ttsim),        \
      [](const auto &info) { return info.index ? "ttsim" : "simulator"; })

} // namespace tilewright::sfpu_test
