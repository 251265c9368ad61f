#include "runtime/devices/metalium/ttsim/Chip.h"

#include <dlfcn.h>
#include <err.h>

#include <algorithm>
#include <cinttypes>
#include <ctime>
#include <type_traits>

namespace tilewright::metalium {
namespace {

// PCIe: BAR 0 starts with a window onto the NoC, which one register moves.
constexpr uint32_t kBar0Config = 0x10;
constexpr uint64_t kWindowSize = 1 << 20;
constexpr uint64_t kWindowRegister = 0x1FC00000;

// A Tensix's registers.
constexpr uint64_t kSoftReset = 0xFFB121B0;
constexpr uint32_t kResetAll = 0x47800;
constexpr uint32_t kResetAllButBrisc = 0x47000;
constexpr uint64_t kNocCounters[] = {0xFFB20204, 0xFFB20208, 0xFFB30204,
                                     0xFFB30208};
constexpr uint64_t kFirstCbCounter = 0xFFB48010;
constexpr uint64_t kCbCounterStride = 0x1000;
constexpr unsigned kCbCount = 32;

/// In Metalium's firmware, the top byte of this word is zero once it is done.
constexpr uint64_t kGoMessage = 0x2A0;

constexpr uint32_t kCyclesPerStep = 200;
constexpr int kStallSeconds = 15;

// Physical coordinates of the Tensix tiles.
constexpr uint64_t kTensixColumns[] = {1, 2, 3, 4, 6, 7, 8, 9};
constexpr uint64_t kTensixRows[] = {1, 2, 3, 4, 5, 7, 8, 9, 10, 11};
/// Workers have translated coordinates, from here up.
constexpr uint64_t kFirstWorker = 18;

template <typename Visit> void forEachTensix(Visit visit) {
  for (uint64_t y : kTensixRows) {
    for (uint64_t x : kTensixColumns) {
      visit(Tile{x, y});
    }
  }
}

} // namespace

Chip::Chip(const char *library) {
  void *handle = dlopen(library, RTLD_NOW);
  auto load = [&](auto &function, const char *name) {
    void *symbol = handle ? dlsym(handle, name) : nullptr;
    if (!symbol) {
      errx(1, "TILEWRIGHT_TTSIM does not name a libttsim.so: %s", dlerror());
    }
    function =
        reinterpret_cast<std::remove_reference_t<decltype(function)>>(symbol);
  };
  void (*initialise)();
  uint32_t (*readConfig)(uint32_t device, uint32_t offset);
  load(initialise, "libttsim_init");
  load(readConfig, "libttsim_pci_config_rd32");
  load(clock, "libttsim_clock");
  load(readBytes, "libttsim_pci_mem_rd_bytes");
  load(writeBytes, "libttsim_pci_mem_wr_bytes");

  initialise();
  constexpr uint32_t kWormholeId = 0x401E1E52;
  if (readConfig(0, 0) != kWormholeId) {
    errx(1, "%s does not simulate a Wormhole", library);
  }
  constexpr uint32_t kBarFlags = 0xF;
  bar0 = uint64_t(readConfig(0, kBar0Config + 4)) << 32 |
         (readConfig(0, kBar0Config) & ~kBarFlags);
}

template <typename Word, typename Access>
void Chip::throughWindow(Tile tile, uint64_t address, std::span<Word> words,
                         Access access) {
  while (!words.empty()) {
    uint64_t target = address / kWindowSize | tile.x << 16 | tile.y << 22;
    writeBytes(bar0 + kWindowRegister, &target, sizeof target);
    uint64_t offset = address % kWindowSize;
    uint64_t size = std::min(words.size_bytes(), kWindowSize - offset);
    access(bar0 + offset, words.data(), size);
    words = words.subspan(size / sizeof(Word));
    address += size;
  }
}

void Chip::write(Tile tile, uint64_t address, std::span<const uint32_t> words) {
  throughWindow(tile, address, words, writeBytes);
}

void Chip::read(Tile tile, uint64_t address, std::span<uint32_t> words) {
  throughWindow(tile, address, words, readBytes);
}

uint32_t Chip::readWord(Tile tile, uint64_t address) {
  uint32_t word = 0;
  read(tile, address, {&word, 1});
  return word;
}

void Chip::setReset(Tile tile, bool asserted) {
  uint32_t value = asserted ? kResetAll : kResetAllButBrisc;
  auto set = [&](Tile target) { write(target, kSoftReset, {&value, 1}); };
  if (tile.x != 0 || tile.y != 0) {
    set(tile);
  } else if (asserted) {
    // Releasing them all would start the tiles that have no firmware.
    forEachTensix(set);
  }
}

uint64_t Chip::progress() {
  uint64_t total = 0;
  forEachTensix([&](Tile tile) {
    for (uint64_t counter : kNocCounters) {
      total += readWord(tile, counter);
    }
    for (unsigned cb = 0; cb < kCbCount; ++cb) {
      total += readWord(tile, kFirstCbCounter + cb * kCbCounterStride);
    }
  });
  return total;
}

void Chip::runUntilPoll(Tile tile, uint64_t address, bool detectStalls) {
  if (address != kGoMessage || tile.x < kFirstWorker) {
    clock(kCyclesPerStep);
    return;
  }
  // Processor time, so that a busy host does not look like a stall.
  std::clock_t lastLook = std::clock();
  uint64_t lastProgress = 0;
  int stalledSeconds = 0;
  while (readWord(tile, kGoMessage) >> 24 != 0) {
    clock(kCyclesPerStep);
    if (!detectStalls || std::clock() - lastLook < CLOCKS_PER_SEC) {
      continue;
    }
    lastLook = std::clock();
    uint64_t now = progress();
    stalledSeconds = now == lastProgress ? stalledSeconds + 1 : 0;
    lastProgress = now;
    if (stalledSeconds == kStallSeconds) {
      errx(1,
           "the kernels hang: core (%" PRIu64 ",%" PRIu64
           ") is still busy, and "
           "no core has moved data for %d s. Set a timeout to wait longer",
           tile.x - kFirstWorker, tile.y - kFirstWorker, kStallSeconds);
    }
  }
}

} // namespace tilewright::metalium
