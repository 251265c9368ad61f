// Which events on different cores are ordered by the signals between them. A
// core counts as knowing all that has reached it, whether it waited or not.
#include "runtime/devices/simulator/api/Noc.h"
#include "runtime/devices/simulator/machine/Report.h"

namespace tilewright::sim {
namespace {

/// Replaces the entry that `isSame` picks, or else adds one.
template <typename T, typename IsSame>
void keepLatest(std::vector<T> &entries, const T &entry, IsSame isSame) {
  const auto found = std::ranges::find_if(entries, isSame);
  (found != entries.end() ? *found : entries.emplace_back()) = entry;
}

void learn(Core &core, const Core &other, std::span<const Time> heardByOther,
           Time timeOfOther) {
  std::vector<Time> &heard = core.knowledge.heard;
  for (size_t i = 0; i < heard.size(); ++i) {
    heard[i] = std::max(heard[i], heardByOther[i]);
  }
  heard[other.index] = std::max(heard[other.index], timeOfOther);
}

} // namespace

void noteStore(Thread &thread, uint32_t address, uint32_t size) {
  Core &core = *thread.core;
  keepLatest(
      core.knowledge.stores,
      {&thread, {address, size, thread.site}, ++core.progress},
      [&](const WordStore &store) { return store.word.address == address; });
}

const WordStore *findRacingStore(const Core &core, const Message &message) {
  const Time known = message.sender->core->knowledge.told[core.index];
  for (const WordStore &store : core.knowledge.stores) {
    if (store.word.address - message.address < message.size &&
        store.time > known) {
      return &store;
    }
  }
  return nullptr;
}

void noteArrival(Core &core, const Message &message) {
  const Core &sender = *message.sender->core;
  Knowledge &knowledge = core.knowledge;
  if (&sender == &core) {
    return;
  }
  if (message.size <= kFlagBytes) {
    learn(core, sender, sender.knowledge.told, message.time);
    keepLatest(
        knowledge.answers,
        {message.address, sender.coord, sender.knowledge.told[core.index]},
        [&](const Knowledge::Answer &other) {
          return other.address == message.address && other.from == sender.coord;
        });
  } else if (core.cbAt(message.address)) {
    keepLatest(knowledge.cbWrites, message, [&](const Message &other) {
      return other.sender->core == &sender;
    });
  }
}

void noteRemoteRead(Core &core, const Core &source, uint32_t size) {
  if (size <= kFlagBytes) {
    learn(core, source, source.knowledge.heard, source.progress);
  }
}

void takeAnswers(Thread &thread, uint32_t address) {
  NocState &noc = thread.noc;
  for (const auto &[word, from, time] : thread.core->knowledge.answers) {
    if (word == address && noc.sent.isAnsweredBy(from, time)) {
      retireSends(thread);
    }
    if (word == address && noc.incremented.isAnsweredBy(from, time)) {
      retireIncrements(thread);
    }
  }
}

void checkAnnounced(const Thread &thread, const CircularBuffer &cb,
                    uint32_t size) {
  const Knowledge &knowledge = thread.core->knowledge;
  for (const Message &write : knowledge.cbWrites) {
    const Core &sender = *write.sender->core;
    // A receiver that has had no signal at all may have polled the data.
    const Time heard = knowledge.heard[sender.index];
    if (write.address - cb.writePointer() < size && heard != 0 &&
        heard < write.time) {
      fail(thread, {*write.sender, write.site, "the data is sent here"},
           "cb_push_back hands over pages of CB {} that core {} wrote after "
           "its last signal, so they may not have arrived; send the data "
           "before the signal",
           cb.index, describe(sender.coord));
    }
  }
}

void forget(Core &core) {
  Knowledge &knowledge = core.knowledge;
  std::ranges::fill(knowledge.heard, 0);
  knowledge.answers.clear();
  knowledge.cbWrites.clear();
  knowledge.stores.clear();
}

} // namespace tilewright::sim
