// Metalium's multicast handshake, and the ways in which people get it wrong.
#include "runtime/devices/Trace.h"
#include "test/runtime/devices/simulator/Rig.h"

namespace tilewright::test {
namespace {

constexpr const char *kSteps = R"(
  auto *const ready = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(0));
  auto *const valid = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(1));
  const uint64_t others = get_noc_multicast_addr(19, 18, 21, 18, 0);
  for (uint32_t page = 0; page < 5; ++page) {
    cb_reserve_back(0, 1);
    const uint32_t at = get_write_ptr(0);
)";

const std::string kFetch =
    "if (page == 0) *valid = VALID; "
    "noc_async_read(get_noc_addr_from_bank_id<true>(page, "
    "4096), at, 2048);"
    "noc_async_read_barrier(); noc_semaphore_wait(ready, 3);\n";
const std::string kResetReady = "noc_semaphore_set(ready, 0);\n";
const std::string kSendData =
    "noc_async_write_multicast(at, others | at, 2048, 3);\n";
const std::string kSendFlag = "noc_semaphore_set_multicast(get_semaphore(1), "
                              "others | get_semaphore(1), 3);\n";
const std::string kResetValid = "noc_semaphore_set(valid, INVALID);\n";
const std::string kAsk =
    "noc_semaphore_inc(get_noc_addr(18, 18, get_semaphore(0)), 1);\n";
const std::string kAwait = "noc_semaphore_wait(valid, VALID);\n";
const std::string kMark = "/*!*/ ";

const std::string kSender = kFetch + kResetReady + kSendData + kSendFlag;
const std::string kReceiver = kResetValid + kAsk + kAwait;

/// Core (0,0) sends five pages to three others, through a CB of two. Each core
/// leaves the sum of their first words at 0x100000.
Launch handshake(const std::string &sender, const std::string &receiver) {
  auto body = [](const std::string &steps) {
    return kSteps + steps + "cb_push_back(0, 1); }\nnoc_async_write_barrier();";
  };
  Launch launch;
  addCb(launch, 0, 2);
  launch.semaphores = {0, 0};
  launch.kernels = {mover(0, body(sender)),
                    mover(0, body(receiver), {0, 1, 1, 3}),
                    mover(1, R"(
    auto *sum = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(0x100000);
    *sum = 0;
    for (uint32_t page = 0; page < 5; ++page) {
      cb_wait_front(0, 1);
      *sum = *sum + *reinterpret_cast<uint32_t *>(get_read_ptr(0));
      cb_pop_front(0, 1);
    })",
                          {0, 0, 1, 4})};
  return launch;
}

void writePages(Rig &rig) {
  Words words(5 * 512);
  for (uint32_t page = 0; page < 5; ++page) {
    words[page * 512] = 1U << page;
  }
  rig.write({fb::MemorySpace::Dram, 4096, 2048, 5}, words);
}

// The sender never flushes and the receivers have no atomic barrier, as in the
// vendor's matmul: each answer proves that the transfer before it is over.
TEST(Handshakes, AnswersStandForBarriers) {
  for (const std::string &wait :
       {kAwait, std::string("while (*valid != VALID) {}\n")}) {
    LaunchTrace trace;
    Rig rig;
    rig.trace = &trace;
    writePages(rig);
    ASSERT_TRUE(
        succeeds(rig.run(handshake(kSender, kResetValid + kAsk + wait))));
    const Words sums = rig.read({fb::MemorySpace::L1, 0x100000, 16, 4, 1, 4});
    for (uint32_t core = 0; core < 4; ++core) {
      EXPECT_EQ(sums[4 * core], 31U);
    }
    uint64_t cycles = 0;
    for (const TraceEvent &event : trace.cores[1].streams[CoreTrace::Noc0]) {
      cycles += event.kind == TraceEvent::Kind::Instructions ? event.amount : 0;
    }
    // Polling is a wait, and not work for the cost model to bill.
    EXPECT_LT(cycles, 500U);
  }
}

TEST(Handshakes, RacesAreFoundInAnyOrder) {
  Rig rig;
  writePages(rig);
  rig.expectFaults({
      {handshake(kFetch + kResetReady + kSendData + kMark + kSendFlag,
                 kAsk + kResetValid + kAwait),
       "core (0,0), noc0: this update of semaphore 1 on core (1,0) races with "
       "that core setting it"},
      {handshake(kFetch + kSendData + kSendFlag + kResetReady,
                 kResetValid + kMark + kAsk + kAwait),
       "core (1,0), noc0: this update of semaphore 0 on core (0,0) races with "
       "that core setting it"},
      {handshake(kFetch + kResetReady + kSendFlag + kSendData,
                 kReceiver + kMark),
       "core (1,0), noc0: cb_push_back hands over pages of CB 0 that core "
       "(0,0) wrote after its last signal"},
      // No answer comes between the multicast and the store.
      {handshake(kSender + kMark +
                     "*reinterpret_cast<volatile uint32_t *>(at) = 0;\n",
                 kReceiver),
       "core (0,0), noc0: a store overwrites 0x20000 in CB 0, which a write is "
       "still sending"},
  });
}

} // namespace
} // namespace tilewright::test
