#include "compiler/Support/IndexDomain.h"

#include <numeric>

namespace mlir::tt {
namespace {

using llvm::divideFloorSigned;

AffineExpr lhsOf(AffineExpr expr) {
  return cast<AffineBinaryOpExpr>(expr).getLHS();
}

/// The right side of a product, quotient or remainder.
int64_t constantOf(AffineExpr expr) {
  return cast<AffineConstantExpr>(cast<AffineBinaryOpExpr>(expr).getRHS())
      .getValue();
}

/// Orders by structure, not by address, so that the output is reproducible.
struct StructuralLess {
  bool operator()(AffineExpr a, AffineExpr b) const {
    if (a.getKind() != b.getKind()) {
      return a.getKind() < b.getKind();
    }
    if (auto dim = dyn_cast<AffineDimExpr>(a)) {
      return dim.getPosition() < cast<AffineDimExpr>(b).getPosition();
    }
    if (auto symbol = dyn_cast<AffineSymbolExpr>(a)) {
      return symbol.getPosition() < cast<AffineSymbolExpr>(b).getPosition();
    }
    if (auto constant = dyn_cast<AffineConstantExpr>(a)) {
      return constant.getValue() < cast<AffineConstantExpr>(b).getValue();
    }
    auto x = cast<AffineBinaryOpExpr>(a);
    auto y = cast<AffineBinaryOpExpr>(b);
    return x.getLHS() != y.getLHS() ? (*this)(x.getLHS(), y.getLHS())
                                    : (*this)(x.getRHS(), y.getRHS());
  }
};

/// A constant plus multiples of variables, quotients and remainders.
struct Sum {
  using Term = std::pair<AffineExpr, int64_t>;
  /// In structural order.
  SmallVector<Term, 6> terms;
  int64_t constant = 0;

  static Sum of(AffineExpr atom) { return {{{atom, 1}}}; }

  Sum &add(const Sum &other, int64_t scale = 1) {
    for (auto [atom, factor] : other.terms) {
      Term *term = llvm::partition_point(terms, [&](const Term &own) {
        return own.first != atom && StructuralLess()(own.first, atom);
      });
      if (term == terms.end() || term->first != atom) {
        term = terms.insert(term, {atom, 0});
      }
      if ((term->second += factor * scale) == 0) {
        terms.erase(term);
      }
    }
    constant += other.constant * scale;
    return *this;
  }

  bool contains(const Sum &part, int64_t scale) const {
    return !part.terms.empty() && llvm::all_of(part.terms, [&](auto term) {
      return llvm::is_contained(terms, Term(term.first, term.second * scale));
    });
  }

  /// The one term, if it has this kind and a factor of 1.
  AffineExpr getOnly(AffineExprKind kind) const {
    return terms.size() == 1 && terms.begin()->second == 1 &&
                   terms.begin()->first.getKind() == kind
               ? terms.begin()->first
               : nullptr;
  }
};

/// A sum as `high * divisor + low`. When exact, low is in [0, divisor).
struct Split {
  Sum high;
  Sum low;
  bool exact = false;
};

class Simplifier {
public:
  Simplifier(const IndexDomain &domain, MLIRContext *context)
      : domain(domain), context(context) {}

  /// Each rule reads its operands again, so without a memory the time would be
  /// exponential in an expression's depth.
  Sum read(AffineExpr expr) {
    if (auto found = known.find(expr); found != known.end()) {
      return found->second;
    }
    Sum sum = readAnew(expr);
    known[expr] = sum;
    return sum;
  }

  AffineExpr write(const Sum &sum) const {
    AffineExpr expr = getAffineConstantExpr(0, context);
    for (auto [atom, factor] : sum.terms) {
      expr = expr + atom * factor;
    }
    return expr + sum.constant;
  }

private:
  Sum readAnew(AffineExpr expr) {
    if (auto [min, max] = domain.getRange(expr); min == max) {
      return {{}, min};
    }
    switch (expr.getKind()) {
    case AffineExprKind::Add:
      return recombine(
          read(lhsOf(expr)).add(read(cast<AffineBinaryOpExpr>(expr).getRHS())));
    case AffineExprKind::Mul:
      return Sum().add(read(lhsOf(expr)), constantOf(expr));
    case AffineExprKind::FloorDiv:
      return quotient(read(lhsOf(expr)), constantOf(expr));
    case AffineExprKind::CeilDiv:
      return quotient(read(lhsOf(expr) + constantOf(expr) - 1),
                      constantOf(expr));
    case AffineExprKind::Mod:
      return remainder(read(lhsOf(expr)), constantOf(expr));
    default:
      return Sum::of(expr);
    }
  }

  IndexDomain::Range getRange(const Sum &sum) const {
    IndexDomain::Range range{sum.constant, sum.constant};
    for (auto [atom, factor] : sum.terms) {
      auto [min, max] = domain.getRange(atom);
      range.min += std::min(min * factor, max * factor);
      range.max += std::max(min * factor, max * factor);
    }
    return range;
  }

  Split split(const Sum &sum, int64_t divisor) const {
    Split parts;
    for (auto [atom, factor] : sum.terms) {
      if (factor % divisor == 0) {
        parts.high.terms.emplace_back(atom, factor / divisor);
      } else {
        parts.low.terms.emplace_back(atom, factor);
      }
    }
    parts.low.constant = sum.constant;
    auto [min, max] = getRange(parts.low);
    parts.high.constant = divideFloorSigned(min, divisor);
    parts.low.constant -= parts.high.constant * divisor;
    parts.exact = divideFloorSigned(max, divisor) == parts.high.constant;
    return parts;
  }

  /// The largest proper factor of `divisor` at which `sum` splits exactly.
  int64_t findFactor(const Sum &sum, int64_t divisor) const {
    int64_t best = 1;
    int64_t common = divisor;
    for (auto [atom, factor] : sum.terms) {
      common = std::gcd(common, factor);
      for (int64_t candidate : {std::gcd(divisor, factor), common}) {
        if (candidate > best && candidate < divisor &&
            split(sum, candidate).exact) {
          best = candidate;
        }
      }
    }
    return best;
  }

  Sum quotient(const Sum &sum, int64_t divisor) {
    auto [high, low, exact] = split(sum, divisor);
    if (exact) {
      return high;
    }
    if (int64_t factor = findFactor(low, divisor); factor > 1) {
      return high.add(quotient(split(low, factor).high, divisor / factor));
    }
    if (AffineExpr inner = low.getOnly(AffineExprKind::FloorDiv)) {
      int64_t step = constantOf(inner);
      return high.add(
          quotient(read(lhsOf(inner) + low.constant * step), step * divisor));
    }
    AffineExpr inner = low.getOnly(AffineExprKind::Mod);
    if (inner && low.constant == 0 && constantOf(inner) % divisor == 0) {
      return high.add(remainder(quotient(read(lhsOf(inner)), divisor),
                                constantOf(inner) / divisor));
    }
    return high.add(Sum::of(write(low).floorDiv(divisor)));
  }

  Sum remainder(const Sum &sum, int64_t divisor) {
    auto [high, low, exact] = split(sum, divisor);
    if (exact) {
      return low;
    }
    if (int64_t factor = findFactor(low, divisor); factor > 1) {
      Split parts = split(low, factor);
      return parts.low.add(remainder(parts.high, divisor / factor), factor);
    }
    for (auto [atom, factor] : low.terms) {
      // An inner remainder that wraps at a multiple of the divisor is moot.
      if (atom.getKind() == AffineExprKind::Mod &&
          factor * constantOf(atom) % divisor == 0) {
        return remainder(
            Sum(low).add(Sum::of(atom), -factor).add(read(lhsOf(atom)), factor),
            divisor);
      }
    }
    return Sum::of(write(low) % divisor);
  }

  /// Joins digits again: (x floordiv k) * k + x mod k is x.
  Sum recombine(Sum sum) {
    for (auto [atom, factor] : sum.terms) {
      if (atom.getKind() != AffineExprKind::Mod) {
        continue;
      }
      int64_t base = constantOf(atom);
      Sum whole = read(lhsOf(atom));
      Sum upper = quotient(whole, base);
      auto join = [&](const Sum &digit, const Sum &joined) {
        return recombine(Sum(sum)
                             .add(Sum::of(atom), -factor)
                             .add(digit, -factor * base)
                             .add(joined, factor));
      };
      if (sum.contains(upper, factor * base)) {
        return join(upper, whole);
      }
      for (auto [other, otherFactor] : sum.terms) {
        if (other.getKind() == AffineExprKind::Mod &&
            otherFactor == factor * base &&
            write(remainder(upper, constantOf(other))) == other) {
          return join(Sum::of(other),
                      remainder(whole, base * constantOf(other)));
        }
      }
    }
    return sum;
  }

  const IndexDomain &domain;
  MLIRContext *context;
  DenseMap<AffineExpr, Sum> known;
};

} // namespace

IndexDomain::Range IndexDomain::getRange(AffineExpr expr) const {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    return {constant.getValue(), constant.getValue()};
  }
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    return {0, dims[dim.getPosition()] - 1};
  }
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    return {0, symbols[symbol.getPosition()] - 1};
  }
  auto [min, max] = getRange(lhsOf(expr));
  if (expr.getKind() == AffineExprKind::Add) {
    Range rhs = getRange(cast<AffineBinaryOpExpr>(expr).getRHS());
    return {min + rhs.min, max + rhs.max};
  }
  int64_t k = constantOf(expr);
  switch (expr.getKind()) {
  case AffineExprKind::Mul:
    return {std::min(min * k, max * k), std::max(min * k, max * k)};
  case AffineExprKind::FloorDiv:
    return {divideFloorSigned(min, k), divideFloorSigned(max, k)};
  case AffineExprKind::CeilDiv:
    return {llvm::divideCeilSigned(min, k), llvm::divideCeilSigned(max, k)};
  default:
    return divideFloorSigned(min, k) == divideFloorSigned(max, k)
               ? Range{llvm::mod(min, k), llvm::mod(max, k)}
               : Range{0, k - 1};
  }
}

AffineExpr IndexDomain::simplify(AffineExpr expr) const {
  Simplifier simplifier(*this, expr.getContext());
  return simplifier.write(simplifier.read(expr));
}

AffineMap IndexDomain::simplify(AffineMap map) const {
  Simplifier simplifier(*this, map.getContext());
  return AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                        llvm::map_to_vector(map.getResults(),
                                            [&](AffineExpr expr) {
                                              return simplifier.write(
                                                  simplifier.read(expr));
                                            }),
                        map.getContext());
}

bool hasPositiveDivisors(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary) {
    return true;
  }
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  bool divides = expr.getKind() != AffineExprKind::Add &&
                 expr.getKind() != AffineExprKind::Mul;
  return (!divides || (constant && constant.getValue() > 0)) &&
         hasPositiveDivisors(binary.getLHS()) &&
         hasPositiveDivisors(binary.getRHS());
}

AffineExpr linearizeIndex(ArrayRef<AffineExpr> indices,
                          ArrayRef<int64_t> shape) {
  AffineExpr position = indices.front();
  for (auto [index, size] : llvm::drop_begin(llvm::zip(indices, shape))) {
    position = position * size + index;
  }
  return position;
}

} // namespace mlir::tt
