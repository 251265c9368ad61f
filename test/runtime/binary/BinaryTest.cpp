#include "runtime/binary/ChipMatch.h"
#include "test/runtime/Support.h"

#include <xxhash.h>

#include <cstring>

namespace tilewright::test {
namespace {

/// Values: 0 is the input, 1 its copy on the device, 2 the result, 3 a
/// constant. Commands: allocate, write, dispatch, read.
struct Sample : BinaryBuilder {
  Sample() {
    uint32_t onDevice = write(program.main, input("x"), fb::Arena::Transient);
    launch = &dispatch(program.main, onDevice, onDevice);
    program.outputs = {read(program.main, onDevice), splat(1)};
  }
  fb::DispatchT *launch;
};

TEST(Binary, EveryTruncationAndFlippedBitIsDamage) {
  std::string file = Sample().bytes();
  ASSERT_TRUE(parseBinary(file).ok());
  for (size_t size = 0; size < file.size(); ++size) {
    ASSERT_TRUE(
        failsWith(parseBinary(file.substr(0, size)).status(), "damaged"));
  }
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    std::string flipped = file;
    flipped[bit / 8] ^= 1 << bit % 8;
    ASSERT_TRUE(failsWith(parseBinary(flipped).status(), "damaged")) << bit;
  }
}

TEST(Binary, ANewerFormatNamesBothVersions) {
  constexpr size_t kVersionField = 8;
  constexpr size_t kChecksumField = 32;
  std::string file = Sample().bytes();
  file[kVersionField] = 9;
  std::memset(&file[kChecksumField], 0, sizeof(uint64_t));
  uint64_t checksum = XXH3_64bits(file.data(), file.size());
  std::memcpy(&file[kChecksumField], &checksum, sizeof checksum);
  EXPECT_TRUE(failsWith(parseBinary(file).status(),
                        "version 9, but this release reads up to version 2"));
}

TEST(Binary, RefusesEachMisalignedVector) {
  Sample sample;
  sample.binary.constants[0] = {1, 0};
  sample.binary.constants.emplace_back();
  sample.program.values[0]->shape = {1, 1};
  sample.program.values[1]->layout->row_strides = {1, 1};
  sample.program.values[1]->layout->col_strides = {1, 1};
  auto &globals = sample.binary.globals;
  globals.emplace_back(std::make_unique<fb::GlobalT>())->shape = {1, 1};
  auto &shardings = sample.program.output_shardings;
  shardings.emplace_back(std::make_unique<fb::ShardingT>())->offsets = {1, 1};
  shardings[0]->whole_shape = {1, 1};
  const std::string file = sample.bytes();
  const fb::Binary *binary = fb::GetBinary(&file[kPayloadAlignment]);
  const fb::Program *program = binary->programs()->Get(0);
  const fb::Layout *layout = program->values()->Get(1)->layout();
  const fb::Sharding *sharding = program->output_shardings()->Get(0);
  const std::pair<const void *, flatbuffers::voffset_t> fields[] = {
      {binary, fb::Binary::VT_CONSTANTS},
      {binary->globals()->Get(0), fb::Global::VT_SHAPE},
      {program->values()->Get(0), fb::Value::VT_SHAPE},
      {layout, fb::Layout::VT_ROW_STRIDES},
      {layout, fb::Layout::VT_COL_STRIDES},
      {sharding, fb::Sharding::VT_WHOLE_SHAPE},
      {sharding, fb::Sharding::VT_OFFSETS}};
  EXPECT_FALSE(failsWith(parseBinary(file).status(), "does not verify"));
  for (auto [table, field] : fields) {
    const auto *offset = reinterpret_cast<const char *>(
        static_cast<const flatbuffers::Table *>(table)->GetAddressOf(field));
    // Four bytes on, the 1 that starts the vector reads as its length.
    std::string moved = file;
    *reinterpret_cast<uint32_t *>(&moved[offset - file.data()]) += 4;
    std::string sealed;
    writeContainer(FileKind::Metal, asBytes(moved).subspan(kPayloadAlignment),
                   {}, [&](Bytes part) { sealed += asText(part); });
    EXPECT_TRUE(failsWith(parseBinary(sealed).status(), "does not verify"))
        << "the field at " << offset - file.data();
  }
}

TEST(Binary, RefusesWhatVerifiesButMakesNoSense) {
  using Damage = void (*)(Sample &);
  const std::pair<Damage, const char *> cases[] = {
      {[](Sample &s) { s.binary.system_desc->chips[0]->dram_banks = 0; },
       "chip 0: its DRAM size"},
      {[](Sample &s) { s.payload.pop_back(); }, "outside the file"},
      {[](Sample &s) { s.program.transient_size = 1ULL << 40; },
       "larger than DRAM"},
      {[](Sample &s) { s.program.buffers[0]->address = 32; },
       "buffer 0: it is misaligned or lies outside its arena"},
      {[](Sample &s) { s.program.buffers[0]->arena = fb::Arena{9}; },
       "arena is unknown"},
      {[](Sample &s) { s.program.buffers[0]->page_size = 2048; },
       "value 1: it needs 1 pages of 4096 bytes"},
      {[](Sample &s) { s.program.values[0]->shape = {-1}; }, "its shape"},
      {[](Sample &s) { s.program.values[0]->type = fb::ElementType{99}; },
       "its type is unknown"},
      {[](Sample &s) { s.program.values[1]->buffer = 1; }, "no buffer"},
      {[](Sample &s) { s.program.values[1]->layout->row_strides[0] = 2; },
       "outside its shards"},
      {[](Sample &s) { s.program.main[1]->action.AsHostWrite()->word = 1; },
       "do not fit it"},
      {[](Sample &s) { s.program.values[3]->type = fb::ElementType::F64; },
       "wrong size"},
      {[](Sample &s) { s.program.main[1]->inputs = {2}; },
       "nothing has written"},
      {[](Sample &s) { s.program.main[2]->action.Reset(); },
       "command 2: its action is missing"},
      {[](Sample &s) { s.program.main[2]->device = 1; }, "second device"},
      {[](Sample &s) { s.program.main.pop_back(); }, "an output is not"},
      {[](Sample &s) { s.program.main[2]->inputs = {0}; },
       "a tensor in place of pages"},
      {[](Sample &s) { s.program.buffers[0]->arena = fb::Arena::Own; },
       "in no arena"},
      {[](Sample &s) { s.launch->may_hand_over = true; }, "do not fit it"},
      {[](Sample &s) { s.binary.kernel_sources[0]->body_offset = 99; },
       "its body lies outside"},
      {[](Sample &s) { s.binary.kernel_sources[0]->api = fb::KernelApi{9}; },
       "its API is unknown"},
      {[](Sample &s) { s.binary.ttir_options = {"o=x"}; }, "unknown option"},
      {[](Sample &s) { append(s.program.globals); }, "global 0: it is missing"},
      {[](Sample &s) {
         append(s.binary.globals).name = "g";
         s.binary.globals[0]->constant = 1;
       },
       "global 0: its constant does not exist"},
      {[](Sample &s) { s.launch->kernels[0]->source = 1; }, "its source"},
      {[](Sample &s) { s.launch->kernels[0]->config.Reset(); },
       "configuration"},
      {[](Sample &s) { *s.launch->kernels[0]->cores = {0, 7, 1, 2}; },
       "outside the grid"},
      {[](Sample &s) { s.launch->kernels[0]->relocations = {{3, 0}}; },
       "a relocation"},
      {[](Sample &s) { s.launch->circular_buffers[0]->page_count = 1000; },
       "CB 0: it is misaligned or lies outside L1"},
      {[](Sample &s) {
         s.binary.support_headers.push_back(
             std::make_unique<fb::SupportHeaderT>(
                 fb::SupportHeaderT{{}, "a/../../b.h", ""}));
       },
       "header 0: its path"},
  };
  for (auto [damage, message] : cases) {
    Sample sample;
    damage(sample);
    EXPECT_TRUE(failsWith(sample.build().status(), message)) << message;
  }
}

/// `depth` branches inside one another, which all give the program's input.
struct Branches : BinaryBuilder {
  explicit Branches(size_t depth) {
    uint32_t x = input("x");
    uint32_t condition = input("condition");
    program.values[condition]->type = fb::ElementType::Bool;
    program.values[condition]->shape = {};
    Commands *list = &program.main;
    for (std::vector<uint32_t> *results = &program.outputs; depth > 0;
         --depth) {
      *results = {hostValue("%result")};
      last = &appendCommand<fb::IfT>(*list, {condition}, *results);
      for (auto *block : {&last->then_block, &last->else_block}) {
        *block = std::make_unique<fb::BlockT>();
        (*block)->results = {x};
      }
      list = &last->then_block->commands;
      results = &last->then_block->results;
    }
  }
  fb::IfT *last = nullptr;
};

TEST(Binary, ChecksBlocks) {
  EXPECT_TRUE(Branches(32).build().ok());
  EXPECT_TRUE(failsWith(Branches(33).build().status(), "nested too deeply"));
  EXPECT_TRUE(failsWith(Branches(200).build().status(), "does not verify"));

  using Damage = void (*)(Branches &);
  const std::pair<Damage, const char *> cases[] = {
      {[](Branches &b) { b.last->else_block->results = {}; }, "do not fit it"},
      {[](Branches &b) { b.last->else_block->results = {1}; }, "do not fit it"},
      {[](Branches &b) { b.program.values[1]->shape = {2}; }, "do not fit it"},
      {[](Branches &b) { b.last->else_block->results = {2}; },
       "a result is not"},
      {[](Branches &b) { b.last->else_block->arguments = {0}; },
       "an argument is not"},
      {[](Branches &b) { b.program.outputs = {3}; }, "an output is not"},
      {[](Branches &b) {
         auto &body = append(b.program.initializers).body =
             std::make_unique<fb::BlockT>();
         b.write(body->commands, 0);
       },
       "initializer 0: command 0: it reads a value that nothing has written"},
      {[](Branches &b) {
         auto &body = append(b.program.initializers).body =
             std::make_unique<fb::BlockT>();
         appendCommand<fb::HostReadT>(body->commands, {b.pages()}, {0});
       },
       "initializer 0: command 0: it writes a value that is missing or already "
       "written"},
  };
  for (auto [damage, message] : cases) {
    Branches branches(2);
    damage(branches);
    EXPECT_TRUE(failsWith(branches.build().status(), message)) << message;
  }
}

TEST(Binary, RunsOnTheSameChipWithALargerGrid) {
  fb::ChipDescT whole = builtinChip(fb::Arch::WormholeB0);
  fb::ChipDescT part = whole;
  part.worker_noc_y.resize(part.grid_rows = 7);
  EXPECT_TRUE(checkChipMatches(part, whole).ok());
  EXPECT_TRUE(failsWith(checkChipMatches(whole, part),
                        "grid_rows is 8 in the binary and 7 on the device"));
  part.worker_noc_y[0] = 1;
  EXPECT_TRUE(failsWith(checkChipMatches(part, whole), "worker_noc_y is 1,19"));
  EXPECT_TRUE(
      failsWith(checkChipMatches(builtinChip(fb::Arch::Blackhole), whole),
                "blackhole in the binary and wormhole_b0"));
}

} // namespace
} // namespace tilewright::test
