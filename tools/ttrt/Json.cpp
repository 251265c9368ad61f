#include "tools/ttrt/Json.h"

#include "runtime/binary/Commands.h"
#include "schema/Chips.h"

#include <nlohmann/json.hpp>

namespace tilewright::ttrt {
namespace {

using Json = nlohmann::ordered_json;

/// File names and messages need not be UTF-8.
std::string toText(const Json &json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json toJson(const ProgramReport &report) {
  const RunStatistics &first = report.firstLoop;
  Json json = {{"name", report.name},
               {"dispatches", first.dispatches},
               {"cpu_ops", first.cpuOps},
               {"run_seconds", report.runSeconds},
               {"kernels_compiled", report.kernelsCompiled},
               {"kernel_compile_seconds", report.kernelCompileSeconds},
               {"cores_used", first.coresUsed},
               {"l1_peak_bytes", report.peak.l1Bytes},
               {"dram_peak_bytes", report.peak.dramBytes},
               {"dram_read_bytes", first.dramReadBytes},
               {"dram_write_bytes", first.dramWriteBytes},
               {"noc_bytes", first.nocBytes}};
  if (report.modelledCycles) {
    json["modelled_cycles"] = *report.modelledCycles;
  }
  for (const auto &[step, use] : report.memory) {
    json["memory"].push_back({{"step", step},
                              {"dram_bytes", use.dramBytes},
                              {"l1_bytes", use.l1Bytes}});
  }
  return json;
}

/// A list with an object for each program, which `describe` fills.
template <typename Describe>
std::string describePrograms(const CheckedBinary &binary, Describe describe) {
  Json list = Json::array();
  for (const auto &program : binary.contents().programs) {
    list.push_back({{"program", program->name}});
    describe(*program, list.back());
  }
  return toText(list);
}

Json describeValues(const fb::ProgramT &program,
                    const std::vector<uint32_t> &indices) {
  constexpr const char *kKinds[] = {"intermediate", "input", "parameter",
                                    "constant"};
  Json list = Json::array();
  for (uint32_t index : indices) {
    const fb::ValueT &value = *program.values[index];
    list.push_back({{"name", value.name},
                    {"shape", value.shape},
                    {"type", elementName(typeOf(value))},
                    {"kind", kKinds[static_cast<size_t>(value.kind)]},
                    {"mutated", value.mutated}});
  }
  return list;
}

} // namespace

std::string resultsToJson(const Options &options,
                          const std::vector<FileReport> &reports) {
  constexpr const char *kOutcomes[] = {"skip", "pass", "test_error", "error"};
  std::error_code ignored;
  Json list = Json::array();
  for (const FileReport &report : reports) {
    list.push_back(
        {{"file_path", report.path},
         {"result", kOutcomes[static_cast<size_t>(report.outcome)]},
         {"exception", report.exception},
         {"log_file", options.logFile},
         {"artifacts", fs::absolute(options.artifactDir, ignored).string()},
         {"program_index",
          options.programIndex ? std::to_string(*options.programIndex) : "all"},
         {"programs", Json::array()}});
    for (const ProgramReport &program : report.programs) {
      list.back()["programs"].push_back(toJson(program));
    }
  }
  return toText(list);
}

std::string chipToJson(const fb::ChipDescT &chip) {
  return toText({{"arch", archName(chip.arch)},
                 {"grid_rows", chip.grid_rows},
                 {"grid_cols", chip.grid_cols},
                 {"l1_size", chip.l1_size},
                 {"l1_unreserved_base", chip.l1_unreserved_base},
                 {"l1_alignment", chip.l1_alignment},
                 {"dram_banks", chip.dram_banks},
                 {"dram_bank_size", chip.dram_bank_size},
                 {"dram_unreserved_base", chip.dram_unreserved_base},
                 {"dram_alignment", chip.dram_alignment},
                 {"worker_noc_x", chip.worker_noc_x},
                 {"worker_noc_y", chip.worker_noc_y}});
}

std::string versionToJson(const CheckedBinary &binary) {
  const Container &container = binary.container();
  return toText({{"producer", binary.contents().producer},
                 {"format_version", container.version},
                 {"kind", container.kind == FileKind::TTNN ? "ttnn" : "ttm"},
                 {"checksum", fmt::format("{:016x}", container.checksum)}});
}

std::string inputsToJson(const CheckedBinary &binary) {
  return describePrograms(binary, [](const fb::ProgramT &program, Json &json) {
    json["inputs"] = describeValues(program, program.inputs);
  });
}

std::string outputsToJson(const CheckedBinary &binary) {
  return describePrograms(binary, [](const fb::ProgramT &program, Json &json) {
    json["outputs"] = describeValues(program, program.outputs);
  });
}

std::string opStatsToJson(const CheckedBinary &binary) {
  return describePrograms(binary, [](const fb::ProgramT &program, Json &json) {
    using Counts = std::map<std::string, size_t>;
    Counts deviceOps, cpuOps, libraryOps;
    size_t dispatches = 0;
    for (const fb::CommandT *command : allCommands(program)) {
      bool onDevice = command->action.AsDispatch();
      dispatches += onDevice;
      if (onDevice || command->action.AsCpuCall()) {
        for (const auto &op : command->source_ops) {
          ++(onDevice ? deviceOps : cpuOps)[op->name];
        }
      }
    }
    for (const auto &op : program.library_ops) {
      ++libraryOps[op->op->name];
    }
    json["dispatches"] = dispatches;
    json["device_ops"] = deviceOps;
    json["cpu_ops"] = cpuOps;
    json["library_ops"] = libraryOps;
  });
}

} // namespace tilewright::ttrt
