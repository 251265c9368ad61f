#include "runtime/binary/Validation.h"

#include "runtime/binary/Layout.h"
#include "runtime/binary/Memory.h"
#include "schema/Chips.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <filesystem>

namespace tilewright {
namespace {

constexpr size_t kMaxRank = 32;
constexpr size_t kMaxCircularBuffers = 32;

Status require(bool holds, std::string_view problem) {
  return holds ? Status()
               : Status(ErrorKind::InvalidBinary, std::string(problem));
}

bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

/// Applies `check` to each table of a list, and names the one that fails.
template <typename List, typename Check>
Status checkEach(std::string_view what, const List &list, Check check) {
  for (size_t i = 0; i < list.size(); ++i) {
    if (Status status = check(*list[i]); !status.ok()) {
      return status.withContext(fmt::format("{} {}", what, i));
    }
  }
  return {};
}

class ProgramValidator {
public:
  ProgramValidator(const fb::BinaryT &binary, const fb::ProgramT &program)
      : binary(binary), chip(*binary.system_desc->chips[0]), program(program),
        defined(program.values.size()) {}

  Status run() {
    auto checkOne = [this](const auto &table) { return check(table); };
    TW_TRY(require(fits(program.persistent_size, program.transient_size,
                        chip.dram_bank_size),
                   "its arenas are larger than DRAM"));
    TW_TRY(checkEach("buffer", program.buffers, checkOne));
    TW_TRY(checkEach("value", program.values, checkOne));
    for (uint32_t input : program.inputs) {
      TW_TRY(require(isOnHost(input) && !isDefined(input),
                     "an input is not a host value of its own"));
      defined[input] = true;
    }
    TW_TRY(checkEach("init command", program.init, checkOne));
    TW_TRY(checkEach("command", program.main, checkOne));
    for (uint32_t output : program.outputs) {
      TW_TRY(require(isOnHost(output) && isDefined(output),
                     "an output is not a host value that was written"));
    }
    for (const fb::Update &update : program.updates) {
      TW_TRY(
          require(update.input() < program.inputs.size() &&
                      isOnHost(update.value()) && isDefined(update.value()) &&
                      program.values[update.value()]->shape ==
                          program.values[program.inputs[update.input()]]->shape,
                  "an update is not a host value like its input"));
    }
    return checkEach("library op", program.library_ops, checkOne);
  }

private:
  bool exists(uint32_t value) const { return value < program.values.size(); }
  bool isOnHost(uint32_t value) const {
    return exists(value) && !program.values[value]->layout;
  }
  bool isDefined(uint32_t value) const {
    return defined[value] || program.values[value]->constant >= 0;
  }
  bool isBuffer(int64_t buffer) const {
    return buffer >= 0 && static_cast<size_t>(buffer) < program.buffers.size();
  }
  Status checkInL1(uint64_t address, uint64_t size) const {
    return require(address >= chip.l1_unreserved_base &&
                       address % chip.l1_alignment == 0 &&
                       fits(address, size, chip.l1_size),
                   "it is misaligned or lies outside L1");
  }

  Status check(const fb::BufferT &buffer) const {
    TW_TRY(require(buffer.memory_space <= fb::MemorySpace::MAX &&
                       buffer.arena <= fb::Arena::MAX,
                   "its memory space or arena is unknown"));
    bool inL1 = buffer.memory_space == fb::MemorySpace::L1;
    uint32_t alignment = inL1 ? chip.l1_alignment : chip.dram_alignment;
    TW_TRY(require(buffer.page_size % alignment == 0 &&
                       (buffer.page_size > 0 || buffer.page_count == 0) &&
                       buffer.page_count <= UINT32_MAX,
                   "its pages are misaligned, empty or too many"));
    if (buffer.shard_grid_rows != 0 || buffer.shard_grid_cols != 0) {
      uint32_t cores = buffer.shard_grid_rows * buffer.shard_grid_cols;
      TW_TRY(require(inL1 && buffer.shard_grid_rows <= chip.grid_rows &&
                         buffer.shard_grid_cols <= chip.grid_cols &&
                         cores > 0 && buffer.page_count % cores == 0,
                     "its shards do not suit the grid"));
    }
    uint64_t size = bytesPerBank(buffer, chip);
    if (inL1) {
      TW_TRY(require(buffer.arena == fb::Arena::Absolute,
                     "it is in L1, but its address is not absolute"));
      return checkInL1(buffer.address, size);
    }
    bool absolute = buffer.arena == fb::Arena::Absolute;
    uint64_t limit = absolute ? chip.dram_bank_size
                     : buffer.arena == fb::Arena::Persistent
                         ? program.persistent_size
                         : program.transient_size;
    return require(
        buffer.address % alignment == 0 && fits(buffer.address, size, limit) &&
            (!absolute || buffer.address >= chip.dram_unreserved_base),
        "it is misaligned or lies outside its arena");
  }

  Status check(const fb::ValueT &value) const {
    TW_TRY(require(value.type <= fb::ElementType::MAX &&
                       value.kind <= fb::ValueKind::MAX,
                   "its type or kind is unknown"));
    std::optional<size_t> count = countElements(value.shape);
    TW_TRY(require(count && value.shape.size() <= kMaxRank,
                   "its shape is impossible"));
    if (const fb::SampleT *sample = value.sample.get()) {
      TW_TRY(require(sample->distribution <= fb::Distribution::MAX &&
                         std::isfinite(sample->a) && std::isfinite(sample->b),
                     "its sample distribution is impossible"));
    }
    if (value.layout) {
      TW_TRY(require(isBuffer(value.buffer) && value.constant < 0,
                     "it is on the device, but has no buffer"));
      std::string problem = checkLayout(*value.layout, value.shape,
                                        *program.buffers[value.buffer]);
      return require(problem.empty(), problem);
    }
    TW_TRY(require(value.buffer < 0, "it has a buffer, but no layout"));
    if (value.constant < 0) {
      return {};
    }
    TW_TRY(
        require(static_cast<size_t>(value.constant) < binary.constants.size(),
                "its constant does not exist"));
    uint64_t size = binary.constants[value.constant].size();
    return require(size == elementSize(typeOf(value)) ||
                       size == elementSize(typeOf(value)) * *count,
                   "its constant has the wrong size");
  }

  Status check(const fb::CommandT &command) {
    const fb::ActionUnion &action = command.action;
    TW_TRY(require(action.value, "its action is missing or unknown"));
    TW_TRY(require(command.device == 0, "it is for a second device"));
    for (uint32_t input : command.inputs) {
      TW_TRY(require(exists(input) && (!isOnHost(input) || isDefined(input)),
                     "it reads a value that nothing has written"));
    }
    for (uint32_t output : command.outputs) {
      TW_TRY(require(exists(output) && !isDefined(output),
                     "it writes a value that is missing or already written"));
      defined[output] = isOnHost(output);
    }
    auto countOnHost = [&](const std::vector<uint32_t> &values) -> size_t {
      return std::ranges::count_if(values, [&](auto v) { return isOnHost(v); });
    };
    size_t hostInputs = countOnHost(command.inputs);
    size_t hostOutputs = countOnHost(command.outputs);
    if (action.AsHostWrite() || action.AsHostRead()) {
      auto count = [&](uint32_t value) {
        return countElements(program.values[value]->shape);
      };
      return require(command.inputs.size() == 1 &&
                         command.outputs.size() == 1 &&
                         hostInputs + hostOutputs == 1 &&
                         (action.AsHostWrite() ? hostInputs : hostOutputs) &&
                         count(command.inputs[0]) == count(command.outputs[0]),
                     "it does not pair a host value with a like device value");
    }
    if (const fb::RepackT *repack = action.AsRepack()) {
      return require(hostInputs == command.inputs.size() && hostOutputs == 1 &&
                         command.outputs.size() == 1 &&
                         hasFittingTypes(*repack, command),
                     "its values are not on the host, or do not fit");
    }
    if (const fb::CpuCallT *call = action.AsCpuCall()) {
      return require(call->library < binary.cpu_libraries.size() &&
                         hostInputs == command.inputs.size() &&
                         hostOutputs == command.outputs.size(),
                     "its library is missing, or a value is on the device");
    }
    TW_TRY(require(hostInputs + hostOutputs == 0, "a value is on the host"));
    if (const fb::DispatchT *dispatch = action.AsDispatch()) {
      return check(*dispatch);
    }
    return require(isBuffer(action.AsAllocate()
                                ? action.AsAllocate()->buffer
                                : action.AsDeallocate()->buffer),
                   "its buffer does not exist");
  }

  bool hasFittingTypes(const fb::RepackT &repack,
                       const fb::CommandT &command) const {
    auto width = [&](uint32_t value) {
      return elementSize(typeOf(*program.values[value]));
    };
    const std::vector<uint32_t> &in = command.inputs;
    if (in.size() == 2) {
      return width(in[0]) == 4 && width(in[1]) == 4 &&
             width(command.outputs[0]) == 8 &&
             program.values[in[0]]->shape == program.values[in[1]]->shape;
    }
    return in.size() == 1 &&
           (repack.word < 0 || (repack.word < 2 && width(in[0]) == 8 &&
                                width(command.outputs[0]) == 4));
  }

  Status check(const fb::DispatchT &dispatch) const {
    TW_TRY(checkEach("kernel", dispatch.kernels,
                     [this](const auto &kernel) { return check(kernel); }));
    std::bitset<kMaxCircularBuffers> seen;
    return checkEach("CB", dispatch.circular_buffers, [&](const auto &cb) {
      TW_TRY(require(cb.index < seen.size() && !seen[cb.index],
                     "its index is out of range or taken"));
      seen.set(cb.index);
      TW_TRY(require(cb.format <= fb::DataFormat::MAX && cb.page_size > 0 &&
                         cb.page_count > 0,
                     "its format is unknown, or it is empty"));
      TW_TRY(require(cb.buffer < 0 || isBuffer(cb.buffer),
                     "its buffer does not exist"));
      return checkInL1(cb.address, uint64_t{cb.page_size} * cb.page_count);
    });
  }

  static bool isKnown(const fb::KernelConfigUnion &config) {
    if (!config.value) {
      return false;
    }
    if (const fb::TensixConfigT *tensix = config.AsTensixConfig()) {
      return tensix->math_fidelity <= fb::MathFidelity::MAX &&
             tensix->unpack_to_dest_mode.size() <= kMaxCircularBuffers &&
             std::ranges::all_of(tensix->unpack_to_dest_mode, [](auto mode) {
               return mode <= fb::UnpackToDestMode::MAX;
             });
    }
    if (const fb::EthernetConfigT *ethernet = config.AsEthernetConfig()) {
      return ethernet->role <= fb::EthernetRole::MAX &&
             ethernet->noc <= fb::Noc::MAX;
    }
    return config.AsNocConfig()->noc <= fb::Noc::MAX;
  }

  Status check(const fb::KernelT &kernel) const {
    TW_TRY(require(kernel.source < binary.kernel_sources.size(),
                   "its source does not exist"));
    TW_TRY(require(isKnown(kernel.config),
                   "its configuration is missing or unknown"));
    const fb::CoreRange &cores = *kernel.cores;
    TW_TRY(require(cores.rows() > 0 && cores.cols() > 0 &&
                       fits(cores.row(), cores.rows(), chip.grid_rows) &&
                       fits(cores.col(), cores.cols(), chip.grid_cols),
                   "its cores lie outside the grid"));
    size_t count = cores.rows() * cores.cols();
    TW_TRY(require(kernel.runtime_args.size() % count == 0,
                   "its cores have different numbers of arguments"));
    auto exists = [&](const fb::Relocation &relocation) {
      return relocation.argument() < kernel.runtime_args.size() / count &&
             isBuffer(relocation.buffer());
    };
    return require(std::ranges::all_of(kernel.relocations, exists),
                   "a relocation's argument or buffer does not exist");
  }

  Status check(const fb::LibraryOpT &op) const {
    return require(op.begin <= op.end && op.end <= program.main.size(),
                   "its commands do not exist");
  }

  const fb::BinaryT &binary;
  const fb::ChipDescT &chip;
  const fb::ProgramT &program;
  /// The host values that hold data so far.
  std::vector<bool> defined;
};

/// Back ends write headers to a folder, which no path may leave.
Status checkHeader(const fb::SupportHeaderT &header) {
  std::filesystem::path path = header.path;
  return require(path.is_relative() && path.has_filename() &&
                     header.path.find('\0') == std::string::npos &&
                     std::find(path.begin(), path.end(), "..") == path.end(),
                 "its path is not a plain relative one");
}

} // namespace

Status validate(const fb::BinaryT &binary, uint64_t payloadSize) {
  TW_TRY(require(!binary.system_desc->chips.empty(), "it names no chip"));
  TW_TRY(checkEach("chip", binary.system_desc->chips, [](const auto &chip) {
    std::string problem = checkChip(chip);
    return require(problem.empty(), problem);
  }));
  auto checkBlob = [&](const fb::Blob &blob) {
    return require(fits(blob.offset(), blob.size(), payloadSize),
                   "its data lies outside the file");
  };
  for (const fb::Blob &constant : binary.constants) {
    TW_TRY(checkBlob(constant).withContext("a constant"));
  }
  TW_TRY(checkEach("resource", binary.resources, [&](const auto &resource) {
    return checkBlob(*resource.data);
  }));
  TW_TRY(
      checkEach("CPU library", binary.cpu_libraries,
                [&](const auto &library) { return checkBlob(*library.data); }));
  TW_TRY(checkEach("header", binary.support_headers, checkHeader));
  return checkEach("program", binary.programs, [&](const auto &program) {
    return ProgramValidator(binary, program).run();
  });
}

} // namespace tilewright
