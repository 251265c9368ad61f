// The library's functions whose results are exact, against scalar C++.

#include "test/runtime/devices/simulator/sfpu/Harness.h"

#include <functional>

namespace tilewright::sfpu_test {
namespace {

TW_ON_EACH_BACKEND(Exact);

/// Calls, with the results that they should give.
class Expectations {
public:
  void add(Call call, const std::function<uint32_t(size_t)> &valueAt,
           bool floats = false) {
    Words &words = expected.emplace_back();
    for (size_t i = 0; i < call.a.size(); i++) {
      words.push_back(valueAt(i));
    }
    calls.push_back(std::move(call));
    anyNan.push_back(floats);
  }

  void check(const std::vector<Words> &results) const {
    for (size_t n = 0; n < calls.size(); n++) {
      for (size_t i = 0; i < expected[n].size(); i++) {
        uint32_t actual = results[n][i], wanted = expected[n][i];
        if (anyNan[n] ? !sameFloat(actual, wanted) : actual != wanted) {
          const Call &call = calls[n];
          ADD_FAILURE() << fmt::format(
              "{} of {:#x}, {:#x} at {} gave {:#x}, not {:#x}", call.code,
              call.a[i], call.b.empty() ? 0 : call.b[i], i, actual, wanted);
          break;
        }
      }
    }
  }

  std::vector<Call> calls;

private:
  std::vector<Words> expected;
  std::vector<bool> anyNan;
};

/// Awkward as integers, or as floats.
const Words kEdges = {
    0,          1,          2,          3,          7,          0xffffffff,
    0xfffffffe, 0xfffffff9, 0x7fffffff, 0x80000000, 0x80000001, 0x01000001,
    0x01010001, 0x8100ffff, 0x80800001, 0x80000081, 0x7f800000, 0xff800000,
    0x7fc00000, 0x3f800000, 0xbf800000, 0x3f7fffff, 0x4f000000, 0xcf000000,
    0x4f800000, 0x4effffff, 0x43808000, 0x43818000, 0x7f7fffff, 0x7f800001};

/// Every pair of edges, then random values of every size.
Call operands() {
  Call call;
  for (uint32_t a : kEdges) {
    for (uint32_t b : kEdges) {
      call.a.push_back(a);
      call.b.push_back(b);
    }
  }
  Words random = randomBits(4 * kTile, 1);
  for (size_t i = 0; call.a.size() < 2 * kTile; i += 3) {
    call.a.push_back(int32_t(random[i]) >> random[i + 2] % 3 * 9);
    call.b.push_back(int32_t(random[i + 1]) >> random[i + 2] % 32);
  }
  return call;
}

Words lowBits(Words words) {
  for (uint32_t &word : words) {
    word &= 1;
  }
  return words;
}

Call operandsOf(const std::string &type) {
  Call call = operands();
  return type == "Bool" ? Call{"", lowBits(call.a), lowBits(call.b)} : call;
}

double valueOf(const std::string &type, uint32_t bits) {
  return type == "F32"    ? floatOf(bits)
         : type == "BF16" ? floatOf(bits)
         : type == "I32"  ? double(int32_t(bits))
                          : double(bits);
}

uint32_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && std::abs(base) != 1) {
    return 0;
  }
  uint32_t result = 1, square = base;
  for (exponent = std::abs(exponent); exponent != 0; exponent /= 2) {
    result *= exponent % 2 ? square : 1;
    square *= square;
  }
  return result;
}

#define EXPECT_FUNCTION(Number, name, slots, ...)                              \
  data.code = "tw::" #name "_tile<tw::" + type + ">(" slots ")";               \
  all.add(data, [&](size_t i) -> uint32_t {                                    \
    [[maybe_unused]] Number x = valueOf(type, data.a[i]);                      \
    [[maybe_unused]] Number y = valueOf(type, data.b[i]);                      \
    return __VA_ARGS__;                                                        \
  })

TEST_P(Exact, Integers) {
  Expectations all;
  for (std::string type : {"I32", "U32", "Bool"}) {
    Call data = operandsOf(type);
    EXPECT_FUNCTION(int64_t, max, "a, b", std::max(x, y));
    EXPECT_FUNCTION(int64_t, min, "a, b", std::min(x, y));
    EXPECT_FUNCTION(int64_t, bitwise_and, "a, b", x &y);
    EXPECT_FUNCTION(int64_t, bitwise_or, "a, b", x | y);
    EXPECT_FUNCTION(int64_t, bitwise_xor, "a, b", x ^ y);
    if (type == "Bool") {
      EXPECT_FUNCTION(int64_t, logical_not, "a", !x);
      continue;
    }
    EXPECT_FUNCTION(int64_t, negative, "a", -x);
    EXPECT_FUNCTION(int64_t, abs, "a", std::abs(x));
    EXPECT_FUNCTION(int64_t, relu, "a", x < 0 ? 0 : x);
    EXPECT_FUNCTION(int64_t, sign, "a", (x > 0) - (x < 0));
    EXPECT_FUNCTION(int64_t, bitwise_not, "a", ~x);
    EXPECT_FUNCTION(int64_t, add, "a, b", x + y);
    EXPECT_FUNCTION(int64_t, sub, "a, b", x - y);
    EXPECT_FUNCTION(int64_t, mul, "a, b", uint32_t(x) * uint32_t(y));
    EXPECT_FUNCTION(int64_t, div, "a, b", y ? x / y : 0);
    EXPECT_FUNCTION(int64_t, remainder, "a, b", y ? (x % y + y) % y : 0);
    EXPECT_FUNCTION(int64_t, pow, "a, b", power(x, y));
  }
  all.check(run(all.calls));
}

TEST_P(Exact, Comparisons) {
  Expectations all;
  for (std::string type : {"F32", "BF16", "I32", "U32", "Bool"}) {
    Call data = operandsOf(type);
    EXPECT_FUNCTION(double, eq, "a, b", x == y);
    EXPECT_FUNCTION(double, ne, "a, b", x != y);
    EXPECT_FUNCTION(double, lt, "a, b", x < y);
    EXPECT_FUNCTION(double, le, "a, b", x <= y);
    EXPECT_FUNCTION(double, gt, "a, b", x > y);
    EXPECT_FUNCTION(double, ge, "a, b", x >= y);
  }
  all.check(run(all.calls));
}

uint32_t cast(const std::string &from, const std::string &to, uint32_t bits) {
  double x = valueOf(from, bits);
  if (to == "F32" || to == "BF16") {
    return bitsOf(to == "F32" ? float(x) : toBf16(x));
  }
  if (to == "Bool") {
    return x != 0;
  }
  if (from != "F32" && from != "BF16") {
    return bits;
  }
  double low = to == "I32" ? INT32_MIN : 0;
  return std::isnan(x) ? 0 : int64_t(std::clamp(x, low, low + UINT32_MAX));
}

TEST_P(Exact, Typecasts) {
  Expectations all;
  for (std::string from : {"F32", "BF16", "I32", "U32", "Bool"}) {
    Words x = concat({kEdges, operands().b, randomBits(kTile, 2),
                      uniform(512, -5e9, 5e9, 3), uniform(482, -300, 300, 4)});
    for (uint32_t &bits : x) {
      bits &= from == "Bool" ? 1 : from == "BF16" ? 0xffff0000 : ~0u;
    }
    for (std::string to : {"F32", "BF16", "I32", "U32", "Bool"}) {
      all.add(
          {fmt::format("tw::typecast_tile<tw::{}, tw::{}>(a)", from, to), x},
          [&](size_t i) { return cast(from, to, x[i]); },
          to == "F32" || to == "BF16");
    }
  }
  all.check(run(all.calls));
}

/// Garbage includes NaN and denormals only where the CBs can carry them.
Words garbage(bool wide, unsigned seed) {
  Words words = wide ? randomBits(kTile, seed) : uniform(kTile, 1, 9, seed);
  for (uint32_t &word : words) {
    word &= wide ? ~0u : 0xffff0000;
  }
  return wide ? concat({words, operands().b}) : words;
}

Expectations moves(bool wide) {
  Expectations all;
  Words x = garbage(wide, 1), y = garbage(wide, 2);
  all.add({"tw::move_tile<tw::BF16>(a, b)", x, y},
          [&](size_t i) { return y[i]; });
  all.add({"tw::fill_tile<tw::BF16>(a, 0x43818000)", x},
          [](size_t) { return bitsOf(260); });
  all.add({"tw::broadcast_row_tile<tw::F32>(a)", x},
          [&](size_t i) { return x[i / kTile * kTile + i % 32]; });
  all.add({"tw::broadcast_column_tile<tw::F32>(a)", x},
          [&](size_t i) { return x[i / 32 * 32]; });
  for (auto [rows, cols] : {std::pair<size_t, size_t>{32, 32},
                            {1, 1},
                            {17, 32},
                            {32, 15},
                            {6, 30},
                            {0, 99}}) {
    all.add({fmt::format("tw::mask_tile<tw::F32>(a, {}, {}, 0xff800000)", rows,
                         cols),
             x},
            [&](size_t i) {
              return i / 32 % 32 < rows && i % 32 < cols ? x[i] : 0xff800000;
            });
  }
  for (auto [least, most] : {std::pair(-99, 0), {-3, 20}, {31, 31}, {40, 50}}) {
    all.add({fmt::format("tw::mask_band_tile<tw::F32>(a, {}, {}, 0xff800000)",
                         least, most),
             x},
            [&](size_t i) {
              const int diagonal = int(i % 32) - int(i / 32 % 32);
              return diagonal >= least && diagonal <= most ? x[i] : 0xff800000;
            });
  }
  if (wide) {
    Words condition = lowBits(x);
    all.add({"tw::where_tile<tw::F32>(a, b, c)", condition, x, y},
            [&](size_t i) { return condition[i] ? x[i] : y[i]; });
    all.add({"tw::fill_tile<tw::I32>(a, 5)", x}, [](size_t) { return 5; });
  }
  return all;
}

TEST_P(Exact, Moves) {
  for (bool wide : {true, false}) {
    Expectations all = moves(wide);
    all.check(run(all.calls, {.wideDst = wide}));
  }
}

/// Sums and products of these are exact in f32, in any order.
Words reducible(const std::string &type, const std::string &kind, bool wide) {
  Words words = randomBits(kTile, 1);
  if (type == "Bool") {
    for (uint32_t &word : words) {
      word = (word % 32 == 0) == (kind == "Sum" || kind == "Max");
    }
  } else if (type == "I32" || type == "U32") {
    for (uint32_t &word : words) {
      word |= 1;
    }
  } else {
    const float factors[] = {0.5, -1, 2, 1, -2, 1.5};
    for (uint32_t &word : words) {
      word = bitsOf(kind == "Prod" ? factors[word % 6] : word % 256 - 255.5f);
      word &= 0xffff0000;
    }
    words[70] = wide ? bitsOf(NAN) : words[70];
    words[700] = wide ? bitsOf(-NAN) : words[700];
    words[500] = bitsOf(INFINITY);
  }
  return words;
}

uint32_t reduce(const std::string &type, const std::string &kind,
                const Words &x, size_t first, size_t stride) {
  bool floats = type == "F32" || type == "BF16";
  double total = valueOf(type, x[first]);
  uint32_t wrapped = x[first];
  for (size_t i = 1; i < 32; i++) {
    uint32_t bits = x[first + i * stride];
    double value = valueOf(type, bits);
    wrapped = kind == "Sum" ? wrapped + bits : wrapped * bits;
    total = kind == "Sum" || std::isnan(value) ? total + value
            : kind == "Prod"                   ? total * value
            : kind == "Max"                    ? std::max(total, value)
                                               : std::min(total, value);
  }
  if (floats || type == "Bool") {
    return floats ? bitsOf(type == "F32" ? total : toBf16(total)) : total != 0;
  }
  return kind == "Sum" || kind == "Prod" ? wrapped : int64_t(total);
}

Expectations reductions(std::initializer_list<std::string> types, bool wide) {
  Expectations all;
  for (const std::string &type : types) {
    for (std::string kind : {"Sum", "Max", "Min", "Prod"}) {
      Words x = reducible(type, kind, wide);
      std::string call = fmt::format("_tile<tw::{}, tw::{}>(a)", type, kind);
      bool floats = type == "F32" || type == "BF16";
      all.add(
          {"tw::reduce_rows" + call, x},
          [&](size_t i) { return reduce(type, kind, x, i % 32, 32); }, floats);
      all.add(
          {"tw::reduce_columns" + call, x},
          [&](size_t i) { return reduce(type, kind, x, i / 32 * 32, 1); },
          floats);
    }
  }
  return all;
}

TEST_P(Exact, Reductions) {
  Expectations all = reductions({"F32", "BF16", "I32", "U32", "Bool"}, true);
  all.check(run(all.calls));
  all = reductions({"BF16"}, false);
  all.check(run(all.calls, {.wideDst = false}));
}

TEST(SfpuSimulator, RefusesIntegersInANarrowDst) {
  auto result =
      runCalls(*open(Backend::Simulator),
               {{"tw::eq_tile<tw::BF16>(a, b)", {0}}}, {.wideDst = false});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "needs a 32-bit DST",
                      result.status().message());
}

TEST(SfpuSimulator, RefusesAProductLargerThanATile) {
  for (const char *code :
       {"tw::matmul_f32_tile(a, 33, 32)", "tw::matmul_f32_tile(a, 32, -8)"}) {
    auto result = runCalls(*open(Backend::Simulator), {{code, {0}, {0}, {0}}},
                           {.slots = "a = 0, b = 1, c = 2"});
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "at most 32 rows and 32 steps",
                        result.status().message());
  }
}

} // namespace
} // namespace tilewright::sfpu_test
