#pragma once

#include <cstdint>
#include <span>

namespace tilewright::metalium {

/// A position on the NoC.
struct Tile {
  uint64_t x = 0;
  uint64_t y = 0;
};

/// The Wormhole that libttsim.so simulates. That library ends the process when
/// it finds a fault, and so do these functions.
class Chip {
public:
  explicit Chip(const char *library);

  void write(Tile tile, uint64_t address, std::span<const uint32_t> words);
  void read(Tile tile, uint64_t address, std::span<uint32_t> words);

  /// Tile (0,0) stands for every Tensix.
  void setReset(Tile tile, bool asserted);

  /// Time passes only here, when the host is about to poll a word. Metalium
  /// sleeps between polls of a busy core, so that core runs until it is done.
  void runUntilPoll(Tile tile, uint64_t address, bool detectStalls);

private:
  template <typename Word, typename Access>
  void throughWindow(Tile tile, uint64_t address, std::span<Word> words,
                     Access access);
  uint32_t readWord(Tile tile, uint64_t address);
  /// Changes whenever any core pushes to a CB or completes a NoC transfer.
  uint64_t progress();

  void (*clock)(uint32_t cycles);
  void (*readBytes)(uint64_t address, void *data, uint32_t size);
  void (*writeBytes)(uint64_t address, const void *data, uint32_t size);
  uint64_t bar0;
};

} // namespace tilewright::metalium
