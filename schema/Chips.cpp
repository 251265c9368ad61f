#include "schema/Chips.h"

#include "schema/Verification.h"

#include <bit>

namespace tilewright {

std::string_view archName(fb::Arch arch) {
  return arch == fb::Arch::Blackhole ? "blackhole" : "wormhole_b0";
}

std::optional<fb::Arch> parseArch(std::string_view name) {
  for (fb::Arch arch : fb::EnumValuesArch()) {
    if (name == archName(arch)) {
      return arch;
    }
  }
  return std::nullopt;
}

fb::ChipDescT builtinChip(fb::Arch arch) {
  fb::ChipDescT chip;
  chip.arch = arch;
  chip.l1_alignment = 16;
  if (arch == fb::Arch::Blackhole) {
    chip.l1_size = 1572864;
    chip.l1_unreserved_base = 98304;
    chip.dram_banks = 8;
    chip.dram_bank_size = 4278190080;
    chip.dram_alignment = 64;
    chip.worker_noc_x = {1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15};
    chip.worker_noc_y = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  } else {
    chip.l1_size = 1499136;
    chip.l1_unreserved_base = 97248;
    chip.dram_banks = 12;
    chip.dram_bank_size = 1U << 30;
    chip.dram_alignment = 32;
    chip.worker_noc_x = {18, 19, 20, 21, 22, 23, 24, 25};
    chip.worker_noc_y = chip.worker_noc_x;
  }
  // The first word of each bank is the host's memory barrier.
  chip.dram_unreserved_base = chip.dram_alignment;
  chip.grid_rows = chip.worker_noc_y.size();
  chip.grid_cols = chip.worker_noc_x.size();
  return chip;
}

std::string checkChip(const fb::ChipDescT &chip) {
  constexpr uint32_t kMaxSide = 64;
  if (chip.arch > fb::Arch::MAX) {
    return "its architecture is unknown";
  }
  if (chip.grid_rows == 0 || chip.grid_rows > kMaxSide || chip.grid_cols == 0 ||
      chip.grid_cols > kMaxSide || chip.worker_noc_y.size() != chip.grid_rows ||
      chip.worker_noc_x.size() != chip.grid_cols) {
    return "its grid does not match its core coordinates";
  }
  if (chip.l1_unreserved_base >= chip.l1_size || chip.l1_size > (1U << 24)) {
    return "its L1 size is impossible";
  }
  if (chip.dram_banks == 0 || chip.dram_banks > kMaxSide ||
      chip.dram_unreserved_base >= chip.dram_bank_size ||
      chip.dram_bank_size > (1ULL << 32)) {
    return "its DRAM size is impossible";
  }
  for (uint32_t alignment : {chip.l1_alignment, chip.dram_alignment}) {
    if (!std::has_single_bit(alignment) || alignment < 16 || alignment > 64) {
      return "an alignment is not 16, 32 or 64";
    }
  }
  return "";
}

std::vector<std::byte> writeSystemDesc(const fb::ChipDescT &chip) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector chips = {fb::ChipDesc::Pack(builder, &chip)};
  builder.Finish(fb::CreateSystemDescDirect(builder, &chips));
  std::vector<std::byte> file;
  writeContainer(
      FileKind::SystemDesc,
      std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())),
      {},
      [&](Bytes part) { file.insert(file.end(), part.begin(), part.end()); });
  return file;
}

std::optional<fb::ChipDescT> readSystemDesc(Bytes file, std::string &error) {
  std::optional<Container> container = readContainer(file, error);
  if (!container) {
    return std::nullopt;
  }
  if (container->kind != FileKind::SystemDesc) {
    error = "this is a compiled program, not a system descriptor";
    return std::nullopt;
  }
  const auto *root = verifiedRoot<fb::SystemDesc>(container->flatbuffer);
  if (!root || root->chips()->size() == 0) {
    error = "the file is damaged: it describes no chip";
    return std::nullopt;
  }
  fb::ChipDescT chip;
  root->chips()->Get(0)->UnPackTo(&chip);
  if (std::string problem = checkChip(chip); !problem.empty()) {
    error = "the chip is not usable: " + problem;
    return std::nullopt;
  }
  return chip;
}

} // namespace tilewright
