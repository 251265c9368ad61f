#include "runtime/check/Sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tilewright {
namespace {

using Block = std::array<double, 1024>;

/// SplitMix64. The standard distributions differ between libraries.
class Random {
public:
  Random(uint64_t seed, uint64_t stream) : state(seed) {
    state = next() ^ stream;
    state = next();
  }

  void fillUniform(Block &block, double low, double high) {
    for (double &value : block) {
      value = low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
    }
  }

  /// The Box-Muller transform.
  void fillNormal(Block &block, double mean, double deviation) {
    for (size_t i = 0; i < block.size(); i += 2) {
      uint64_t bits = next();
      float unit = static_cast<float>((bits >> 40) + 1) * 0x1p-24F;
      float angle = static_cast<float>(bits & 0xffffff) * 0x1p-23F *
                    std::numbers::pi_v<float>;
      double radius = deviation * std::sqrt(-2 * std::log(unit));
      block[i] = mean + radius * std::cos(angle);
      block[i + 1] = mean + radius * std::sin(angle);
    }
  }

private:
  uint64_t next() {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state;
};

fb::SampleT distributionFor(const fb::ValueT &value, Fill fill) {
  fb::SampleT sample;
  if (fill == Fill::Auto && value.sample) {
    return *value.sample;
  }
  if (fill == Fill::Auto && !isFloat(typeOf(value))) {
    sample.distribution = fb::Distribution::Uniform;
    sample.b = typeOf(value) == ElementType::Bool ? 2 : 10;
  }
  return sample;
}

void draw(Random &random, const fb::SampleT &sample, ElementType type,
          Block &block) {
  bool uniform = sample.distribution == fb::Distribution::Uniform;
  if (uniform) {
    random.fillUniform(block, sample.a, sample.b);
  } else {
    random.fillNormal(block, sample.a, sample.b);
  }
  if (isFloat(type)) {
    return;
  }
  for (double &value : block) {
    value = uniform ? std::floor(value) : std::round(value);
    value = type >= ElementType::U8 ? std::abs(value) : value;
  }
}

} // namespace

Result<Tensor> makeSample(const fb::ValueT &value, Fill fill, uint64_t seed,
                          uint64_t stream) {
  Random random(seed, stream);
  fb::SampleT sample = distributionFor(value, fill);
  size_t size = elementSize(typeOf(value));
  return Tensor::create(typeOf(value), value.shape, [&](auto bytes) {
    Block block;
    block.fill(fill == Fill::Ones ? 1 : 0);
    size_t count = bytes.size() / size;
    for (size_t begin = 0; begin < count; begin += block.size()) {
      if (fill == Fill::Arange) {
        std::iota(block.begin(), block.end(), static_cast<double>(begin));
      } else if (fill <= Fill::Randn) {
        draw(random, sample, typeOf(value), block);
      }
      convertElements(ElementType::F64, std::as_bytes(std::span(block)).data(),
                      typeOf(value), &bytes[begin * size],
                      std::min(block.size(), count - begin), Overflow::Wrap);
    }
    return Status();
  });
}

} // namespace tilewright
