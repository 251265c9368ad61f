// DPRINT. Lines are kept by their core, and shown in core order after a round.
#include "runtime/devices/simulator/api/Compute.h"
#include "runtime/devices/simulator/machine/Report.h"

namespace tilewright::sim {
namespace {

bool isShown(const Thread &thread) {
  const auto &shown = thread.core->machine->options.debug.dprintCores;
  return shown.empty() ||
         std::ranges::find(shown, thread.core->coord) != shown.end();
}

void endLine(Thread &thread) {
  thread.core->printed.push_back(
      fmt::format("core {}, {}: {}", describe(thread.core->coord),
                  threadName(thread), std::exchange(thread.print.line, {})));
}

void print(Thread &thread, std::string_view text) {
  if (!isShown(thread)) {
    return;
  }
  for (const char letter : text) {
    if (letter == '\n') {
      endLine(thread);
    } else {
      thread.print.line += letter;
    }
  }
}

void printNumber(Thread &thread, std::string_view digits) {
  print(thread, fmt::format("{:>{}}", digits, thread.print.width));
}

void printInteger(Thread &thread, uint64_t magnitude, bool negative) {
  const uint32_t base = thread.print.base;
  printNumber(thread, fmt::format(fmt::runtime(base == 16  ? "{}{:x}"
                                               : base == 8 ? "{}{:o}"
                                                           : "{}{}"),
                                  negative ? "-" : "", magnitude));
}

void printFloat(Thread &thread, double value) {
  const PrintState &state = thread.print;
  printNumber(thread,
              fmt::format(fmt::runtime(state.fixed ? "{:.{}f}" : "{:.{}g}"),
                          value, state.precision));
}

} // namespace

void flushPrint(Thread &thread) {
  if (!thread.print.line.empty()) {
    endLine(thread);
  }
}

} // namespace tilewright::sim

using namespace tilewright::sim;

void twPrintText(const char *text) { print(enter(), text); }

void twPrintInteger(uint64_t magnitude, bool negative) {
  printInteger(enter(), magnitude, negative);
}

void twPrintFloat(double value) { printFloat(enter(), value); }

void twPrintStyle(TwPrintStyle style, uint32_t value) {
  PrintState &state = enter().print;
  switch (style) {
  case TwPrintStyle::Width:
    state.width = std::min(value, 255U);
    break;
  case TwPrintStyle::Precision:
    state.precision = std::min(value, 255U);
    break;
  case TwPrintStyle::Fixed:
    state.fixed = value;
    break;
  case TwPrintStyle::Base:
    state.base = value;
    break;
  }
}

void twPrintTile(uint32_t index, uint32_t page, TwSlice slice, bool back,
                 bool breakRows, bool tiled) {
  Thread &thread = enter();
  const Core &core = *thread.core;
  const CircularBuffer &cb = findCb(thread, index);
  const TileFormat format = tileFormat(thread, cb);
  // A compute kernel names no pointer: it sees the end of the CB that it owns.
  const bool packs = thread.kind == Thread::Compute && cb.producer == &thread &&
                     cb.awaited == cb.popped;
  if (packs && !core.engine.packer.queue.empty() && !core.engine.acquired) {
    thread.block({Wait::Kind::IdlePacker});
  }
  const uint64_t address =
      (back || packs ? cb.writePointer() : cb.readPointer()) +
      uint64_t{page} * cb.pageSize;
  if (address + format.tileBytes > cb.address + cb.bytes() || slice.hs == 0 ||
      slice.ws == 0 || slice.h1 > kTileSide || slice.w1 > kTileSide) {
    fail(thread, "TSLICE needs a tile inside CB {}, and a slice inside 32x32",
         index);
  }
  core.l1.settle(address, format.tileBytes);
  Tile tile;
  unpackTile(core.l1.data + address, format.encoding,
             tiled ? 0 : format.rowBytes(), ~0U, Reading::Exact, tile);
  for (uint32_t row = slice.h0; row < slice.h1; row += slice.hs) {
    for (uint32_t col = slice.w0; col < slice.w1; col += slice.ws) {
      const bool first = col == slice.w0 && (breakRows || row == slice.h0);
      print(thread, first ? "" : " ");
      const uint32_t word = tile.at(row, col);
      const bool negative =
          cb.format == tilewright::fb::DataFormat::Int32 && word >> 31;
      if (format.isInteger) {
        printInteger(thread, negative ? -word : word, negative);
      } else {
        printFloat(thread, std::bit_cast<float>(tile.at(row, col)));
      }
    }
    print(thread, breakRows ? "\n" : "");
  }
}
