#pragma once

#include "compiler/Dialect/TTKernel/TTKernelOps.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Support/IndexDomain.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tt {

class KernelBuilder;

/// An i32 in a kernel. Its operators build `arith` ops, and fold what they can.
/// Division is for values that are not negative.
class Int {
public:
  Int(int64_t constant = 0) : constant(constant) {}
  Int(KernelBuilder &kernel, Value value) : kernel(&kernel), value(value) {}

  std::optional<int64_t> getConstant() const {
    return value ? std::nullopt : std::optional(constant);
  }

  friend Int operator+(Int a, Int b);
  friend Int operator-(Int a, Int b);
  friend Int operator*(Int a, int64_t b);
  friend Int operator/(Int a, int64_t b);
  friend Int operator%(Int a, int64_t b);
  friend Int min(Int a, Int b);
  friend Int max(Int a, Int b);

  /// Gives the C++ variable a name, unless it has one.
  Int named(const Twine &name) const;

private:
  friend class KernelBuilder;
  template <typename Op> static Int build(Int a, Int b);

  KernelBuilder *kernel = nullptr;
  Value value;
  int64_t constant = 0;
};

/// Builds the region of one kernel.
class KernelBuilder {
public:
  explicit KernelBuilder(Location loc);

  /// Creates a TTKernel op. Integers and buffers become operands.
  template <typename Op, typename... Args> Op call(const Args &...args) {
    return Op::create(builder, loc, lower(args)...);
  }
  template <typename Op, typename... Args> Int callInt(const Args &...args) {
    return {*this, call<Op>(builder.getI32Type(), args...)};
  }
  template <typename Op, typename... Args> Value callNoc(const Args &...args) {
    return call<Op>(ttkernel::NocAddrType::get(getContext()), args...);
  }
  Value pointer(Int address, unsigned width, const Twine &name);

  /// Runs `body` for each value from `begin` up to `end`.
  void loop(const Twine &name, Int begin, Int end,
            function_ref<void(Int)> body);
  void loop(const Twine &name, Int count, function_ref<void(Int)> body) {
    loop(name, 0, count, body);
  }
  /// Cuts the values up to `count` into spans. `body` takes the first of each,
  /// and gives its length.
  void forEachSpan(const Twine &name, Int count, function_ref<Int(Int)> body);
  /// Whether `test` holds for any value up to `count`.
  Value any(const Twine &name, Int count, function_ref<Value(Int)> test);

  /// Calls `tw::function<parameters>(args)`, of our SFPU library.
  void callLibrary(const Twine &function, ArrayRef<StringRef> parameters,
                   ArrayRef<Int> args);

  Value compare(arith::CmpIPredicate predicate, Int a, Int b);
  /// For these two, a null condition is true.
  Value both(Value a, Value b);
  void when(Value condition, function_ref<void()> then,
            function_ref<void()> otherwise = nullptr);

  /// The value of an index expression, given those of its variables.
  Int evaluate(AffineExpr expr, const IndexDomain &domain, ArrayRef<Int> dims,
               ArrayRef<Int> symbols = {});

  /// The coordinates of a row-major position in `shape`.
  SmallVector<Int> delinearize(Int position, ArrayRef<int64_t> shape);

  /// Adds a runtime argument, and returns its index.
  int64_t addArgument(Attribute value);
  /// Adds one, and reads it when the kernel starts.
  Int argument(const Twine &name, Attribute value);

  /// Runs `build` at the start of the kernel, once for each `key`.
  Value once(const Twine &key, function_ref<Value()> build);

  Value lower(Int value);
  Value lower(ttkernel::CBType buffer);
  template <typename T>
    requires(!std::is_integral_v<T>)
  const T &lower(const T &other) {
    return other;
  }

  void setName(Value value, const Twine &name);
  void setLoc(Location newLoc) { loc = newLoc; }
  MLIRContext *getContext() const { return builder.getContext(); }

  /// Ends the kernel, and moves its body into `region`.
  void finish(Region &region);

  OpBuilder builder;
  SmallVector<Attribute> arguments;

private:
  friend class Int;

  Location loc;
  std::unique_ptr<Block> body;
  /// Holds the start of the kernel until it is finished.
  Block prologue;
  llvm::StringMap<Value> shared;
};

} // namespace mlir::tt
