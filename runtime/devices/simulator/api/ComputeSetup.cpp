// Inits, formats, the math thread's hold on DST, and the SFPU's use of it.
#include "runtime/devices/simulator/api/Compute.h"

namespace tilewright::sim {
namespace {

using fb::DataFormat;

/// In place of an SFPU init: it is set up for no function in particular.
constexpr char kSfpuStartup[] = "";

/// Modes that outlast any other short init.
bool isSticky(TwOp op) { return op == TwOp::Tilize || op == TwOp::Untilize; }

void setMode(Thread &thread, MathMode mode) {
  ComputeEngine &engine = thread.core->engine;
  if (isSticky(engine.mode.op) && mode.op != engine.mode.op) {
    const char *name = engine.mode.op == TwOp::Tilize ? "tilize" : "untilize";
    fail(thread, {thread, engine.modeSite, "it is turned on here"},
         "the unpacker is still in {0} mode; call {0}_uninit first", name);
  }
  engine.mode = mode;
  engine.modeSite = thread.site;
  record(thread, EventKind::Configure);
}

bool wantsIntegerMath(const ComputeEngine &engine) {
  return std::ranges::any_of(engine.sourceFormats, [](const auto *cb) {
    return cb && cb->format == DataFormat::Int32;
  });
}

void checkInitialised(const Thread &thread, const char *call) {
  if (!thread.core->engine.initialised) {
    fail(thread,
         "{} comes before any full init, such as unary_op_init_common, "
         "binary_op_init_common or mm_init",
         call);
  }
}

} // namespace

TileFormat tileFormat(const Thread &thread, const CircularBuffer &cb) {
  switch (cb.format) {
  case DataFormat::Float32:
    return {Encoding::Word, 4096, false};
  case DataFormat::Int32:
  case DataFormat::UInt32:
    return {Encoding::Word, 4096, true};
  case DataFormat::Float16_b:
    return {Encoding::Bf16, 2048, false};
  case DataFormat::UInt16:
    return {Encoding::UInt16, 2048, true};
  case DataFormat::Bfp8_b:
    return {Encoding::Bfp8, 1088, false};
  case DataFormat::Bfp4_b:
    return {Encoding::Bfp4, 576, false};
  default:
    fail(thread,
         "CB {} is {}, which is unsupported in the simulator's compute kernels",
         cb.index, fb::EnumNameDataFormat(cb.format));
  }
}

void checkTilePages(const Thread &thread, const CircularBuffer &cb,
                    const TileFormat &format) {
  if (cb.pageSize != format.tileBytes) {
    fail(thread, "CB {} has pages of {} bytes, but a {} tile takes {}",
         cb.index, cb.pageSize, fb::EnumNameDataFormat(cb.format),
         format.tileBytes);
  }
}

void checkSlots(const Thread &thread, const char *call, uint32_t first,
                uint32_t count) {
  const ComputeEngine &engine = thread.core->engine;
  if (uint64_t{first} + count > engine.capacity()) {
    fail(thread, "{} uses DST slot {}, but a {}-bit DST has {} slots{}", call,
         uint64_t{first} + count - 1, engine.sfpuView.is32Bit ? 32 : 16,
         engine.capacity(), engine.sectionCount() == 2 ? " in each half" : "");
  }
}

const char *callName(TwOp op, TwAxis axis) {
  constexpr const char *kNames[][4] = {
      {"no op"},
      {"copy_tile"},
      {"transpose_wh_tile"},
      {"", "unary_bcast<COL>", "unary_bcast<ROW>", "unary_bcast<SCALAR>"},
      {"matmul"},
      {"add_tiles", "add_tiles_bcast_cols", "add_tiles_bcast_rows",
       "add_tiles_bcast_scalar"},
      {"sub_tiles", "sub_tiles_bcast_cols", "sub_tiles_bcast<ROW>",
       "sub_tiles_bcast_scalar"},
      {"mul_tiles", "mul_tiles_bcast_cols", "mul_tiles_bcast_rows",
       "mul_tiles_bcast_scalar"},
      {"", "reduce_tile<SUM, REDUCE_COL>", "reduce_tile<SUM, REDUCE_ROW>",
       "reduce_tile<SUM, REDUCE_SCALAR>"},
      {"", "reduce_tile<MAX, REDUCE_COL>", "reduce_tile<MAX, REDUCE_ROW>",
       "reduce_tile<MAX, REDUCE_SCALAR>"},
      {"tilize_block"},
      {"untilize_block"},
  };
  return kNames[size_t(op)][size_t(axis)];
}

const MathMode &checkMode(const Thread &thread, TwOp op, TwAxis axis) {
  const ComputeEngine &engine = thread.core->engine;
  const MathMode &mode = engine.mode;
  if (engine.initialised && mode.op == op && mode.axis == axis) {
    return mode;
  }
  const char *call = callName(op, axis);
  checkInitialised(thread, call);
  if (mode.op == TwOp::None) {
    fail(thread, "{} has no init; call its init first", call);
  }
  fail(thread, {thread, engine.modeSite, "that init is here"},
       "{} runs under the init for {}; call its own init first", call,
       callName(mode.op, mode.axis));
}

DstSection &heldSection(const Thread &thread, const char *call, bool isMatmul) {
  ComputeEngine &engine = thread.core->engine;
  if (!engine.acquired) {
    fail(thread, "{} is outside tile_regs_acquire and tile_regs_commit", call);
  }
  DstSection &section = engine.sections[engine.mathSection];
  for (uint32_t &left = section.unfinished; left != 0 && !isMatmul;
       left &= left - 1) {
    finishProducts(section.slots[std::countr_zero(left)]);
  }
  return section;
}

void acquire(Thread &thread) {
  ComputeEngine &engine = thread.core->engine;
  checkInitialised(thread, "tile_regs_acquire");
  if (engine.acquired) {
    fail(thread, {thread, engine.acquireSite, "it was acquired here"},
         "DST is acquired twice; call tile_regs_commit first");
  }
  if (engine.committed == engine.sectionCount()) {
    thread.block({Wait::Kind::FreeDst});
  }
  if (engine.committed == 0) {
    // Either half will do, and this one is in the host's cache.
    engine.mathSection = engine.packSection = 0;
  }
  engine.acquired = true;
  engine.acquireSite = thread.site;
  record(thread, EventKind::DstAcquire);
}

void commit(Thread &thread) {
  ComputeEngine &engine = thread.core->engine;
  if (!engine.acquired) {
    fail(thread, "tile_regs_commit has no tile_regs_acquire before it");
  }
  heldSection(thread, "tile_regs_commit");
  engine.acquired = false;
  engine.mathSection ^= 1;
  ++engine.committed;
  ++thread.core->progress;
  record(thread, EventKind::DstCommit);
  runPackQueue(thread);
}

void resetEngine(Core &core, const KernelLaunch &kernel) {
  const auto &config = std::get<fb::TensixConfigT>(kernel.config);
  const Machine &machine = *core.machine;
  ComputeEngine &engine = core.engine;
  engine = {};
  engine.config = &config;
  bool allFloat32 = true;
  for (const CircularBuffer *cb : core.cbList) {
    const auto &modes = config.unpack_to_dest_mode;
    const bool direct = cb->format == DataFormat::Float32
                            ? cb->index < modes.size() &&
                                  modes[cb->index] == fb::UnpackToDestMode::Fp32
                            : cb->format == DataFormat::Int32 ||
                                  cb->format == DataFormat::UInt32;
    engine.directCbs |= uint32_t{direct} << cb->index;
    allFloat32 &= cb->format == DataFormat::Float32;
  }
  engine.arithmetic = {config.fp32_dest_acc_en ? DstFormat::F32
                       : allFloat32            ? DstFormat::Fp16
                                               : DstFormat::Bf16,
                       uint32_t(config.math_fidelity) + 1,
                       machine.chip.arch == fb::Arch::WormholeB0};
  engine.hasFastProducts = config.fp32_dest_acc_en && kernel.code.generated &&
                           machine.launch->generatesOnlyBf16;
  engine.sfpuView = {nullptr,
                     (ComputeEngine::kSlots >> config.fp32_dest_acc_en) /
                         engine.sectionCount(),
                     config.fp32_dest_acc_en, config.math_approx_mode};
  engine.sections[0].slots = core.dst;
  engine.sections[1].slots = core.dst + ComputeEngine::kSlots;
}

void checkDstHandedOver(Thread &thread) {
  const ComputeEngine &engine = thread.core->engine;
  if (engine.acquired) {
    thread.site = engine.acquireSite;
    fail(thread, "the kernel ends with DST acquired; call tile_regs_commit");
  }
  if (!engine.packer.queue.empty()) {
    thread.block({Wait::Kind::IdlePacker});
  }
  if (engine.committed != 0) {
    const bool held = engine.packer.holdsDst;
    thread.site = held ? engine.packer.waitSite : engine.acquireSite;
    fail(thread, "the kernel ends with this DST section not released; call {}",
         held ? "tile_regs_release" : "tile_regs_wait and tile_regs_release");
  }
}

} // namespace tilewright::sim

using namespace tilewright::sim;

using DstSetUp = ComputeEngine::DstSetUp;

static void initFully(Thread &thread, uint32_t srcA, uint32_t srcB,
                      uint32_t output) {
  ComputeEngine &engine = thread.core->engine;
  if (engine.acquired) {
    fail(thread, {thread, engine.acquireSite, "DST was acquired here"},
         "a full init resets DST, so it cannot come between tile_regs_acquire "
         "and tile_regs_commit; use a short init");
  }
  engine.sourceFormats = {&findCb(thread, srcA), &findCb(thread, srcB)};
  if (output != kTwNoCb) {
    findCb(thread, output);
  }
  submit(thread, {PackCall::Kind::FullInit, output});
  if (engine.committed != 0) {
    thread.block({Wait::Kind::IdleDst});
  }
  engine.initialised = true;
  engine.fullInitSite = thread.site;
  engine.integerMath = wantsIntegerMath(engine);
  engine.mode = {};
  record(thread, EventKind::Configure);
}

void twFullInit(uint32_t srcA, uint32_t srcB, uint32_t output) {
  initFully(enterCompute(), srcA, srcB, output);
}

void twStartup(uint32_t srcA, uint32_t srcB, uint32_t output) {
  Thread &thread = enterCompute();
  ComputeEngine &engine = thread.core->engine;
  if (engine.initialised) {
    warnOnce(thread, "compute_kernel_hw_startup comes a second time, which is "
                     "unsafe on a card; use reconfig_data_format and an init");
  } else if (engine.modeSite) {
    fail(thread, {thread, engine.modeSite, "that init is here"},
         "compute_kernel_hw_startup comes after an init, which it undoes; it "
         "must be the first compute call");
  }
  initFully(thread, srcA, srcB, output);
  engine.dstSetUp = DstSetUp::Known;
  engine.sfpuInit = engine.sfpuInit ? engine.sfpuInit : kSfpuStartup;
}

void twTensixSync() {
  ComputeEngine &engine = enterCompute().core->engine;
  if (engine.initialised && engine.dstSetUp == DstSetUp::Pending) {
    engine.dstSetUp = DstSetUp::Synced;
  }
}

void twMailboxWrite(uint32_t value) {
  enterCompute().core->engine.mailbox.push_back(value);
}

uint32_t twMailboxRead(bool fromUnpacker) {
  Thread &thread = enterCompute();
  ComputeEngine &engine = thread.core->engine;
  if (engine.mailbox.empty()) {
    fail(thread, "mailbox_read has no mailbox_write before it");
  }
  if (fromUnpacker && engine.dstSetUp == DstSetUp::Synced) {
    engine.dstSetUp = DstSetUp::Known;
  }
  const uint32_t value = engine.mailbox.front();
  engine.mailbox.pop_front();
  return value;
}

void twInit(TwOp op, TwAxis axis, uint32_t flags, uint32_t cb) {
  Thread &thread = enterCompute();
  setMode(thread,
          {op, axis, flags,
           cb != kTwNoCb && thread.core->engine.isDirect(findCb(thread, cb))});
}

void twInitMatmul(bool transposed, uint32_t cols, uint32_t rows,
                  uint32_t inner) {
  setMode(enterCompute(),
          {TwOp::Matmul, TwAxis::None, transposed, false, cols, rows, inner});
}

void twUninit() {
  MathMode &mode = enterCompute().core->engine.mode;
  if (isSticky(mode.op)) {
    mode = {};
  }
}

void twSourceFormat(uint32_t source, uint32_t old, uint32_t index,
                    bool integers) {
  Thread &thread = enterCompute();
  ComputeEngine &engine = thread.core->engine;
  const CircularBuffer &cb = findCb(thread, index);
  if (old != kTwNoCb) {
    const CircularBuffer &before = findCb(thread, old);
    if (before.format == cb.format &&
        engine.isDirect(before) == engine.isDirect(cb)) {
      return;
    }
  }
  engine.sourceFormats[source] = &cb;
  if (integers) {
    engine.integerMath = wantsIntegerMath(engine);
  }
  record(thread, EventKind::Configure);
}

void twAcquire() { acquire(enterCompute()); }

void twCommit() { commit(enterCompute()); }

TwSfpuState *twSfpuState() noexcept {
  return &runningThread->core->engine.sfpu;
}

void twSfpuInit(const char *init) {
  Thread &thread = enterCompute();
  thread.core->engine.sfpuInit = init;
  record(thread, EventKind::Configure);
}

const TwDst *twSfpuBegin(const char *call, const char *init) {
  Thread &thread = enterCompute();
  ComputeEngine &engine = thread.core->engine;
  const DstSection &section = heldSection(thread, call);
  if (!engine.sfpuInit || (init && engine.sfpuInit == kSfpuStartup)) {
    fail(thread, "{} has no init; call {} first", call,
         init ? init : "an SFPU init");
  }
  if (init && init != engine.sfpuInit &&
      std::strcmp(init, engine.sfpuInit) != 0) {
    fail(thread, "{} runs under {}; call {} first", call, engine.sfpuInit,
         init);
  }
  engine.sfpuCall = call;
  engine.callsSinceKept = std::min(engine.callsSinceKept + 1, 2U);
  engine.sfpuView.words = section.slots->words;
  ++thread.core->progress;
  return &engine.sfpuView;
}

static void accessDst(Thread &thread, uint64_t reads, uint64_t writes,
                      uint32_t cycles) {
  const char *call = thread.core->engine.sfpuCall;
  DstSection &section = heldSection(thread, call);
  checkSlots(thread, call, 0, std::bit_width(reads | writes));
  if (const uint64_t missing = reads & ~uint64_t{section.written}) {
    fail(thread,
         "{} reads DST slot {}, which nothing has written since "
         "tile_regs_acquire",
         call, std::countr_zero(missing));
  }
  if (const ComputeEngine &engine = thread.core->engine;
      writes != 0 && engine.dstSetUp != DstSetUp::Known) {
    fail(
        thread, {thread, engine.fullInitSite, "the unpacker sets it up here"},
        "{} writes DST, perhaps before the unpacker has set it up, as the math "
        "thread has not yet waited for that one; copy a tile first, or call "
        "tw::sfpu_init() after the full init",
        call);
  }
  auto spread = [&](uint32_t &mask) {
    mask = mask & reads ? mask | writes : mask & ~writes;
  };
  section.written |= writes;
  spread(section.blank);
  spread(section.reduced);
  record(thread, EventKind::Sfpu, 0, cycles);
}

void twSfpuAccess(uint64_t reads, uint64_t writes, uint32_t cycles) {
  accessDst(enterCompute(), reads, writes, cycles);
}

TwKept *twSfpuKept() {
  ComputeEngine &engine = enterCompute().core->engine;
  if (std::exchange(engine.callsSinceKept, 0) > 1) {
    for (auto &lanes : engine.kept.lanes) {
      std::ranges::fill(lanes, std::numeric_limits<float>::quiet_NaN());
    }
  }
  return &engine.kept;
}

void twSfpuWork(uint64_t reads, uint64_t writes, uint32_t cycles,
                bool isReduction, void (*body)(void *), void *data) {
  Thread &thread = enterCompute();
  DstSection &section = heldSection(thread, thread.core->engine.sfpuCall);
  const uint32_t fresh = writes & ~section.written;
  accessDst(thread, reads, writes, cycles);
  for (uint32_t left = fresh; left != 0; left &= left - 1) {
    section.slots[std::countr_zero(left)] = {};
  }
  section.reduced |= isReduction ? writes : 0;
  const uint32_t spent = thread.cycles;
  body(data);
  thread.cycles = spent;
}
