// The specification leaves the bits to each compiler. These are XLA's.

#include "compiler/Import/StableHLO/Rules.h"

#include <numbers>

namespace mlir::tt::stablehlo {

static WordPair split(Formula wide) {
  return {wide.toInteger(32, /*isSigned=*/false),
          (wide >> 32).toInteger(32, /*isSigned=*/false)};
}

static Formula joinWords(Formula low, Formula high) {
  return low.toInteger(64, /*isSigned=*/false) |
         (high.toInteger(64, /*isSigned=*/false) << 32);
}

/// The vectors' first elements, then their second, and so on.
static Value interleave(TTIRBuilder &b, ArrayRef<Formula> vectors) {
  auto columns = llvm::map_to_vector(
      vectors, [&](Value vector) { return b.along(vector, 0, 2); });
  return b.along(b.concat(columns, 1), 0, 1);
}

namespace {
struct Generated {
  /// Of 64 bits if those were asked for, and else of 32.
  Value bits;
  int64_t countersUsed;
};
} // namespace

static Formula countFrom(TTIRBuilder &b, Formula first, int64_t count) {
  return b(b.count(count, 0, first.getType())) + first;
}

static Generated runThreefry(TTIRBuilder &b, Formula key, Formula counter,
                             ArrayRef<int64_t> wanted, bool isWide) {
  auto generate = [&](int64_t count) {
    return buildThreefry(split(key), split(countFrom(b, counter, count)));
  };
  if (int64_t count = countElements(wanted); isWide) {
    WordPair words = generate(count);
    return {joinWords(words[0], words[1]), count};
  }
  // The two words alternate along the first even axis, or else the longest.
  Shape shape = wanted.empty() ? Shape{1} : Shape(wanted);
  auto *chosen = llvm::find_if(shape, [](int64_t n) { return n % 2 == 0; });
  int64_t axis = (chosen != shape.end() ? chosen : llvm::max_element(shape)) -
                 shape.begin();
  int64_t length = shape[axis];
  Shape half{countElements(ArrayRef(shape).take_front(axis)), (length + 1) / 2,
             1, countElements(ArrayRef(shape).drop_front(axis + 1))};
  WordPair words = generate(countElements(half));
  Value both =
      b.concat({b.reshape(words[0], half), b.reshape(words[1], half)}, 2);
  both = b.reshape(both, {half[0], 2 * half[1], half[3]});
  return {b.pickEvery(both, 1, 0, length), countElements(half)};
}

/// Philox-4x32, in ten rounds. The counter has 128 bits.
static Generated runPhilox(TTIRBuilder &b, Formula key, Formula low,
                           Formula high, int64_t count, bool isWide) {
  int64_t blocks = llvm::divideCeilSigned(count, isWide ? 2 : 4);
  Formula lows = countFrom(b, low, blocks);
  auto [x0, x1] = split(lows);
  auto [x2, x3] = split(high + (lows < low).to(high.getType()));
  auto [k0, k1] = split(key);
  for (int round = 0; round < 10; ++round) {
    WordPair first = split(x0.to(key.getType()) * 0xD2511F53);
    WordPair second = split(x2.to(key.getType()) * 0xCD9E8D57);
    x0 = second[1] ^ x1 ^ k0;
    x2 = first[1] ^ x3 ^ k1;
    x1 = second[0];
    x3 = first[0];
    k0 = k0 + 0x9E3779B9;
    k1 = k1 + 0xBB67AE85;
  }
  Value all = isWide ? interleave(b, {joinWords(x0, x1), joinWords(x2, x3)})
                     : interleave(b, {x0, x1, x2, x3});
  return {b.pickEvery(all, 0, 0, count), blocks};
}

static Lowered lowerBitGenerator(TTIRBuilder &b, Op op) {
  bool isThreefry = op.getText("rng_algorithm") == "THREE_FRY";
  ArrayRef<int64_t> given = getShape(op[0]);
  if (!getElementType(op[0]).isInteger(64) ||
      !(given.equals(2) || (given.equals(3) && !isThreefry))) {
    return op->emitOpError("needs a state of two 64-bit integers, or three for "
                           "Philox");
  }
  RankedTensorType type = op.getType(1);
  if (type.getNumElements() == 0) {
    return Values{op[0], b.zeros(type.getShape(), type.getElementType())};
  }
  auto word = [&](int64_t i) {
    return b(b.pickEvery(op[0], 0, i, 1)).asInteger(/*isSigned=*/false);
  };
  Formula high = word(given[0] == 3 ? 2 : 0);
  Generated generated =
      isThreefry
          ? runThreefry(b, word(0), word(1), type.getShape(), isWide(type))
          : runPhilox(b, word(0), word(1), high, type.getNumElements(),
                      isWide(type));
  Formula next = word(1) + generated.countersUsed;
  Values state{word(0), next, high + (next < word(1)).to(high.getType())};
  state.resize(given[0]);
  return Values{
      b.cast(b.concat(state, 0), getElementType(op[0])),
      b(b.reshape(generated.bits, type.getShape()))
          .toInteger(type.getElementTypeBitWidth(), /*isSigned=*/false)
          .as(type.getElementType())};
}

static Lowered lowerRng(TTIRBuilder &b, Op op) {
  if (failed(ttir::checkRank(op, op[0], "first bound", 0)) ||
      failed(ttir::checkRank(op, op[1], "second bound", 0))) {
    return failure();
  }
  Type type = op.getType().getElementType();
  Type real = getRealType(op);
  auto draw = [&] {
    return b(b.emit("rand", op.getType().clone(real), {},
                    b.list("size", op.getType().getShape())));
  };
  Formula first = b(op[0]).to(real);
  Formula second = b(op[1]).to(real);
  if (op.getText("rng_distribution") == "NORMAL") {
    // The transform of Box and Muller.
    Formula radius = ((1 - draw()).apply(Fn::Log) * -2).apply(Fn::Sqrt);
    Formula cosine = (draw() * (2 * std::numbers::pi)).apply(Fn::Cos);
    return one((first + second * radius * cosine).to(type));
  }
  Formula offset = (second - first) * draw();
  Formula low = b(op[0]).to(type);
  Formula value = type.isFloat() ? (first + offset).to(type)
                                 : low + offset.apply(Fn::Floor).to(type);
  // Rounding must not reach the upper bound.
  return one(value.unless(value >= b(op[1]).to(type), low));
}

void addRandomRules(Rules &rules) {
  rules["rng"] = lowerRng;
  rules["rng_bit_generator"] = lowerBitGenerator;
}

} // namespace mlir::tt::stablehlo
