#pragma once

#include "runtime/devices/metalium/Child.h"
#include "runtime/devices/metalium/protocol_generated.h"

namespace tilewright::metalium {

/// What scripts/setup-metalium made, and what to run on.
struct Installation {
  std::filesystem::path prefix;
  /// libttsim.so. Empty means a card.
  std::filesystem::path ttsim;

  /// Reads the environment, and says how to get whatever is missing.
  static Result<Installation> find();
};

/// One life of the worker, which links Metalium, and of the bridge to ttsim.
/// The vendor's code aborts, hangs and needs its own libstdc++, so none of it
/// runs in this process.
class Connection {
public:
  /// With `detectStalls`, the bridge gives up on kernels that make no progress.
  static Result<std::unique_ptr<Connection>>
  start(const Installation &installation, const std::filesystem::path &cache,
        bool detectStalls);

  /// After a failure the connection is of no more use. What Metalium itself
  /// refuses is of the kind `refusal`.
  Result<rpc::ReplyT> call(const rpc::RequestT &request,
                           std::optional<double> timeoutSeconds,
                           ErrorKind refusal);

private:
  std::unique_ptr<Child> bridge;
  std::unique_ptr<Child> worker;
};

} // namespace tilewright::metalium
