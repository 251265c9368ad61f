// Prints the cost model's error on the published rows. With --fit, it first
// fits the free parameters to half of them, and prints those too.

#include "bench/cost_model/Published.h"

#include <cmath>

using namespace tilewright::perf;

namespace {

struct Parameter {
  std::string_view name;
  double FittedCosts::*value;
  /// What is physically plausible.
  double least, most;
};

constexpr Parameter kParameters[] = {
    {"launchCycles", &FittedCosts::launchCycles, 1000, 13000},
    {"callCycles", &FittedCosts::callCycles, 5, 60},
    {"dramLatencyCycles", &FittedCosts::dramLatencyCycles, 100, 1000},
    {"multicastBytesPerCycle", &FittedCosts::multicastBytesPerCycle, 15, 30},
    {"matmulUnpackBytesPerCycle", &FittedCosts::matmulUnpackBytesPerCycle, 24,
     64},
    {"mathScale", &FittedCosts::mathScale, 1, 1.4},
    {"mathTileCycles", &FittedCosts::mathTileCycles, 0, 10},
};

/// Coordinate descent on squared log errors, from the middle of each range.
FittedCosts fit() {
  std::vector<std::pair<VendorMatmul, double>> cases;
  for (const PublishedRow &row : publishedRows()) {
    if (row.fitted) {
      cases.emplace_back(row, row.tflops);
    }
  }
  auto loss = [&](const FittedCosts &costs) {
    double total = 0;
    for (const auto &[matmul, tflops] : cases) {
      total += std::pow(std::log(matmul.modelledTflops(costs) / tflops), 2);
    }
    return total;
  };

  FittedCosts best;
  for (const Parameter &parameter : kParameters) {
    best.*parameter.value = (parameter.least + parameter.most) / 2;
  }
  double lowest = loss(best);
  for (double share = 1.0 / 4; share >= 1.0 / 64;) {
    double before = lowest;
    for (const auto &[name, value, least, most] : kParameters) {
      for (double sign : {-1, 1}) {
        FittedCosts trial = best;
        trial.*value = std::clamp(best.*value + sign * share * (most - least),
                                  least, most);
        if (double error = loss(trial); error < lowest) {
          lowest = error;
          best = trial;
          break;
        }
      }
    }
    share /= lowest > 0.97 * before ? 2 : 1;
  }
  return best;
}

} // namespace

int main(int argc, char **argv) {
  bool refit = argc == 2 && argv[1] == std::string_view("--fit");
  if (argc > 1 && !refit) {
    fmt::print(stderr, "usage: fit-cost-model [--fit]\n");
    return 2;
  }
  FittedCosts costs = refit ? fit() : FittedCosts();
  for (const Parameter &parameter : kParameters) {
    fmt::print("{} = {:.4g}\n", parameter.name, costs.*parameter.value);
  }

  for (bool fitted : {true, false}) {
    fmt::print("\n{:<26}{:>14}{:>12}{:>8}\n", "TFLOPS", "published", "modelled",
               "error");
    double total = 0, worst = 0, count = 0;
    for (const PublishedRow &row : publishedRows()) {
      if (row.fitted != fitted) {
        continue;
      }
      double modelled = VendorMatmul(row).modelledTflops(costs);
      double error = 100 * (modelled / row.tflops - 1);
      fmt::print("{:<18}{:<7}{:<7}{:>8.2f}{:>12.2f}{:>+7.1f}%\n",
                 fmt::format("{}x{}x{}", 32 * row.m, 32 * row.k, 32 * row.n),
                 row.format, EnumNameMathFidelity(row.fidelity), row.tflops,
                 modelled, error);
      total += std::abs(error);
      worst = std::max(worst, std::abs(error));
      ++count;
    }
    fmt::print("{} rows: mean error {:.1f}%, worst {:.1f}%\n",
               fitted ? "Fitted" : "Held-out", total / count, worst);
  }
}
