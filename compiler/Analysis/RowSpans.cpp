#include "compiler/Analysis/RowSpans.h"

namespace mlir::tt {
namespace {

using End = RowSpans::End;

class SpanFinder {
public:
  explicit SpanFinder(const TileRead &read)
      : domain(read.domain), row(domain.dims.size() - 3) {}

  /// How an expression grows from row to row of a span. It adds the ends that
  /// make this so.
  int64_t findSlope(AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary) {
      return expr.isFunctionOfDim(row);
    }
    int64_t slope = findSlope(binary.getLHS());
    if (expr.getKind() == AffineExprKind::Add) {
      return slope + findSlope(binary.getRHS());
    }
    int64_t factor = cast<AffineConstantExpr>(binary.getRHS()).getValue();
    if (expr.getKind() == AffineExprKind::Mul) {
      return slope * factor;
    }
    if (slope != 0) {
      add({binary.getLHS(), factor, slope});
    }
    return expr.getKind() == AffineExprKind::Mod ? slope : 0;
  }

  /// Makes a guard the same throughout a span, if it can.
  bool addGuard(Constraint guard) {
    // A period that is never reached leaves only the change of sign.
    constexpr int64_t kNever = 1 << 30;
    AffineExpr expr = guard.expr;
    AffineExpr rest = getAffineConstantExpr(0, expr.getContext());
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (expr.getKind() == AffineExprKind::Add &&
        !binary.getRHS().isFunctionOfDim(row)) {
      rest = binary.getRHS();
      binary = dyn_cast<AffineBinaryOpExpr>(binary.getLHS());
    }
    if (guard.isEquality || !binary ||
        binary.getKind() != AffineExprKind::FloorDiv) {
      return findSlope(expr) == 0;
    }
    expr = binary.getLHS() + rest * binary.getRHS();
    if (int64_t slope = findSlope(expr)) {
      ends.push_back({expr, kNever, slope});
    }
    return true;
  }

  void add(End end) {
    if (llvm::none_of(ends, [&](End known) { return implies(known, end); })) {
      llvm::erase_if(ends, [&](End known) { return implies(end, known); });
      ends.push_back(end);
    }
  }

  const IndexDomain &domain;
  unsigned row;
  SmallVector<End, 4> ends;

private:
  /// Whether `often` ends a span wherever `seldom` does.
  bool implies(End often, End seldom) const {
    AffineExpr gap = often.slope == seldom.slope
                         ? often.value - seldom.value
                         : often.value + seldom.value + 1;
    return std::abs(often.slope) == std::abs(seldom.slope) &&
           seldom.period % often.period == 0 &&
           domain.simplify(gap % often.period) == 0;
  }
};

} // namespace

std::optional<RowSpans> RowSpans::find(const TileRead &read) {
  if (read.isWholeTile || read.runLength != kFaceSide || read.needsCache() ||
      !read.lookups.empty()) {
    return std::nullopt;
  }
  SpanFinder finder(read);
  for (const auto &[place, fill, guard, aligned] : read.pieces) {
    if ((place.tensor && (finder.findSlope(place.page) != 0 ||
                          finder.findSlope(place.offset) != kFaceSide)) ||
        llvm::any_of(guard,
                     [&](Constraint each) { return !finder.addGuard(each); })) {
      return std::nullopt;
    }
  }
  if (finder.ends.empty()) {
    return std::nullopt;
  }
  finder.add({getAffineDimExpr(finder.row, finder.ends[0].value.getContext()),
              kFaceSide, 1});
  auto rows = static_cast<double>(read.domain.dims[finder.row]);
  RowSpans spans{.ends = finder.ends};
  for (End end : spans.ends) {
    // The runs of a row must share their spans.
    if (end.value.isFunctionOfDim(finder.row + 1)) {
      return std::nullopt;
    }
    spans.count +=
        (rows - 1) * double(std::abs(end.slope)) / double(end.period);
  }
  if (auto [value, period, slope] = spans.ends[0];
      spans.ends.size() == 1 && slope == 1 &&
      read.domain.simplify(
          (value - getAffineDimExpr(finder.row, value.getContext())) %
          period) == 0) {
    spans.length = period;
    spans.count = std::ceil(rows / double(period));
  }
  return 2 * spans.count <= rows ? std::optional(spans) : std::nullopt;
}

} // namespace mlir::tt
