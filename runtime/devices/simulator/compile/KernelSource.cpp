#include "runtime/devices/simulator/compile/KernelSource.h"

#include <algorithm>
#include <set>

namespace tilewright::sim {
namespace {

constexpr KernelHeader kHeaders[] = {
#include "runtime/devices/simulator/KernelHeaders.inc"
};

template <typename Numbers> std::string join(const Numbers &numbers) {
  std::string text;
  for (const uint32_t number : numbers) {
    text += std::to_string(number) + ",";
  }
  return text;
}

std::string computeSettings(const fb::TensixConfigT &config) {
  constexpr int kPhases[] = {0, 2, 3, 4};
  return fmt::format("#define TW_FP32_DST {}\n#define TW_APPROXIMATE {}\n"
                     "#define TW_FIDELITY {}\n",
                     config.fp32_dest_acc_en, config.math_approx_mode,
                     kPhases[size_t(config.math_fidelity)]);
}

/// The launch's formats, by Metalium's numbers for them.
std::string formatTable(const Launch &launch) {
  constexpr uint8_t kCodes[] = {0, 1, 5, 2, 6, 3, 7, 11, 15, 8, 24, 9, 30};
  static_assert(std::size(kCodes) == size_t(fb::DataFormat::MAX) + 1);
  std::vector<uint8_t> codes(32, 0xff);
  for (const CircularBufferLaunch &cb : launch.circularBuffers) {
    codes[cb.index] = kCodes[size_t(cb.format)];
  }
  return "#define TW_CB_FORMATS " + join(codes) + "\n";
}

/// Moves the leading includes out of `text`, and leaves their lines empty.
std::string takeIncludes(std::string &text) {
  std::string includes;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    const std::string_view line(text.data() + at, end - at);
    if (line.starts_with("#include")) {
      includes.append(line) += '\n';
      text.erase(at++, line.size());
    } else if (line.empty() || line.starts_with("//")) {
      at = end + 1;
    } else {
      break;
    }
  }
  return includes;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char letter : text) {
    quoted += letter < ' ' || letter == '"' || letter == '\\'
                  ? fmt::format("\\{:03o}", letter)
                  : std::string(1, letter);
  }
  return quoted + "\"";
}

} // namespace

std::span<const KernelHeader> builtinHeaders() { return kHeaders; }

KernelSource::KernelSource(const KernelLaunch &kernel, const Launch &launch,
                           bool alone)
    : body(kernel.code.text) {
  const KernelCode &code = kernel.code;
  auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) {
      return body.find(word) != std::string::npos;
    });
  };
  // Generated kernels take all that they need from their arguments, so equal
  // ones compile once, and many can compile together.
  const bool usesFormats =
      !code.defines.empty() || mentions({"get_tile_size", "get_dataformat"});
  standsAlone = alone || !code.generated || usesFormats ||
                mentions({"noc_index", "NOC_INDEX", "DPRINT"});
  if (!standsAlone) {
    includes = takeIncludes(body);
    if (mentions({"#"})) {
      standsAlone = true;
      includes.clear();
      body = code.text;
    }
  }

  const auto *config = std::get_if<fb::TensixConfigT>(&kernel.config);
  isCompute = config != nullptr;
  if (config) {
    settings = computeSettings(*config);
  } else if (standsAlone) {
    settings = fmt::format("#define NOC_INDEX {}\n",
                           int(std::get<fb::NocConfigT>(kernel.config).noc));
  }
  if (usesFormats && !isCompute) {
    settings += formatTable(launch);
  }
  for (const auto &[name, value] : code.defines) {
    settings += fmt::format("#define {} {}\n", name, value);
  }
  if (standsAlone || mentions({"get_compile_time_arg_val"})) {
    preamble = fmt::format(
        "template <uint32_t index> constexpr uint32_t twCompileArgument() {{\n"
        "  static_assert(index < {}, \"this compile-time argument is not "
        "set\");\n"
        "  constexpr uint32_t values[] = {{{}0}};\n"
        "  return values[index];\n}}\n",
        code.compileArgs.size(), join(code.compileArgs));
  }
}

std::string translationUnit(const fb::ChipDescT &chip,
                            std::span<const KernelSource *const> kernels) {
  const bool isBlackhole = chip.arch == fb::Arch::Blackhole;
  std::string text = fmt::format(
      "#define ARCH_{} 1\n#define NOC_MAX_BURST_SIZE {}\n"
      "#define NUM_DRAM_BANKS {}\n#define DRAM_ALIGNMENT {}\n"
      "#define L1_ALIGNMENT {}\n#define TW_WORKER_X {}\n"
      "#define TW_WORKER_Y {}\n",
      isBlackhole ? "BLACKHOLE" : "WORMHOLE", isBlackhole ? 16384 : 8192,
      chip.dram_banks, chip.dram_alignment, chip.l1_alignment,
      join(chip.worker_noc_x), join(chip.worker_noc_y));
  std::set<std::string_view> seen;
  auto addOnce = [&](std::string_view part) {
    text += seen.insert(part).second ? part : "";
  };
  for (const KernelSource *kernel : kernels) {
    addOnce(kernel->settings);
  }
  text += "#ifndef NOC_INDEX\n#define NOC_INDEX 0\n#endif\n";
  for (const KernelSource *kernel : kernels) {
    addOnce(kernel->isCompute ? "#include \"compute_kernel_api/common.h\"\n"
                              : "#include \"dataflow_api.h\"\n");
    addOnce(kernel->includes);
  }
  for (const KernelSource *kernel : kernels) {
    const std::string space = kernel->standsAlone ? "" : "k" + kernel->key;
    text += space.empty() ? "" : "namespace " + space + " {\n";
    text += fmt::format("{}#line {} {}\n{}\n#line 1 \"<entry>\"\n",
                        kernel->preamble, kernel->firstLine,
                        quote(kernel->fileName), kernel->body);
    text += space.empty() ? "" : "}\n";
    text += fmt::format("TW_SIM_API void {}() {{ {}::{}(); }}\n",
                        kernel->entryName(), space,
                        kernel->isCompute ? "chlkc::math_main" : "kernel_main");
  }
  return text;
}

} // namespace tilewright::sim
