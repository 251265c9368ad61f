#include "runtime/devices/metalium/Connection.h"

#include "runtime/devices/metalium/CardLock.h"
#include "runtime/devices/metalium/Channel.h"
#include "runtime/support/Paths.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>

namespace tilewright::metalium {
namespace {

namespace fs = std::filesystem;

constexpr const char *kWorker = "bin/tilewright-metalium-worker";
constexpr const char *kBridge = "bin/tilewright-ttsim-bridge";

/// The worker runs in another folder. An empty path stays empty.
fs::path pathFromEnvironment(const char *name) {
  std::error_code ignored;
  return fs::absolute(environmentPath(name), ignored);
}

/// Not cacheDirectory(), since moving the kernel cache must not lose this.
fs::path findPrefix() {
  if (fs::path prefix = pathFromEnvironment("TILEWRIGHT_METALIUM_DIR");
      !prefix.empty()) {
    return prefix;
  }
  return userCacheDirectory().value_or("~/.cache/tilewright") / "metalium";
}

ProcessOptions workerOptions(const Installation &installation,
                             const fs::path &cache) {
  ProcessOptions options;
  options.workingDirectory = cache;
  options.environment = {
      {"TT_METAL_HOME", installation.prefix / "home"},
      {"TT_METAL_CACHE", cache},
      {"TT_METAL_SLOW_DISPATCH_MODE", "1"},
      {"TT_METAL_INSPECTOR_LOG_PATH", cache / "inspector"},
      {"TT_METAL_LOGGER_LEVEL", "Warning"},
  };
  if (!installation.ttsim.empty()) {
    options.environment.insert(
        options.environment.end(),
        {{"TT_METAL_SIMULATOR", installation.prefix / "home/ttsim"},
         {"ARCH_NAME", "wormhole_b0"},
         // These and the current second make up the name of a socket in /tmp.
         {"USER", fmt::format("tilewright_{}", getpid())},
         {"NNG_SOCKET_NAME", cache.filename()}});
  }
  return options;
}

Status reportDeath(std::string_view name, Child &child) {
  int status = child.stop();
  std::string words = child.lastWords();
  return makeError(ErrorKind::Device, "{} {}{}{}", name,
                   WIFSIGNALED(status)
                       ? fmt::format("died ({})", strsignal(WTERMSIG(status)))
                       : "stopped",
                   words.empty() ? "" : ": ", words);
}

} // namespace

Result<Installation> Installation::find() {
  Installation found = {findPrefix(), pathFromEnvironment("TILEWRIGHT_TTSIM")};
  std::error_code ignored;
  if (!fs::exists(found.prefix / kWorker, ignored)) {
    return makeError(ErrorKind::Device,
                     "the Metalium back end is not set up in {}. To install "
                     "it, run scripts/setup-metalium in Tilewright's sources",
                     found.prefix.string());
  }
  if (found.ttsim.empty() && !fs::exists(kCardFolder, ignored)) {
    return makeError(ErrorKind::Device,
                     "there is no Tenstorrent card (/dev/tenstorrent). To run "
                     "without one, set TILEWRIGHT_TTSIM to the libttsim.so of "
                     "ttsim v1.9.6");
  }
  if (!found.ttsim.empty() && !fs::is_regular_file(found.ttsim, ignored)) {
    return makeError(ErrorKind::Device,
                     "TILEWRIGHT_TTSIM names {}, which is not a file",
                     found.ttsim.string());
  }
  return found;
}

Result<std::unique_ptr<Connection>>
Connection::start(const Installation &installation, const fs::path &cache,
                  bool detectStalls) {
  auto connection = std::make_unique<Connection>();
  ProcessOptions options = workerOptions(installation, cache);
  if (!installation.ttsim.empty()) {
    std::vector<std::string> arguments = {installation.prefix / kBridge,
                                          installation.ttsim};
    if (detectStalls) {
      arguments.emplace_back("--detect-stalls");
    }
    TW_TRY_VALUE(bridge, Child::start(arguments, options));
    connection->bridge = std::move(bridge);
  }
  TW_TRY_VALUE(worker, Child::start({installation.prefix / kWorker,
                                     std::string(kProtocolVersion)},
                                    options, connection->bridge.get()));
  connection->worker = std::move(worker);
  return connection;
}

Result<rpc::ReplyT> Connection::call(const rpc::RequestT &request,
                                     std::optional<double> timeoutSeconds,
                                     ErrorKind refusal) {
  auto start = std::chrono::steady_clock::now();
  Status interruption;
  // Metalium waits for ever on a dead simulator, so the bridge is watched too.
  auto wait = [&](short events) {
    constexpr int kTickMilliseconds = 50;
    while (true) {
      std::array<pollfd, 2> fds = {
          {{worker->channel(), events, 0},
           {bridge ? bridge->channel() : -1, POLLRDHUP, 0}}};
      poll(fds.data(), fds.size(), kTickMilliseconds);
      if (fds[0].revents) {
        return true;
      }
      std::chrono::duration<double> elapsed =
          std::chrono::steady_clock::now() - start;
      if (fds[1].revents) {
        interruption = reportDeath("ttsim", *bridge);
      } else if (timeoutSeconds && elapsed.count() > *timeoutSeconds) {
        interruption = makeError(ErrorKind::Device,
                                 "timed out: Metalium gave no answer in {:g} s",
                                 *timeoutSeconds);
      }
      if (!interruption.ok()) {
        return false;
      }
    }
  };

  std::optional<rpc::ReplyT> reply;
  flatbuffers::DetachedBuffer message = serialize(request);
  if (sendFrame(worker->channel(), {message.data(), message.size()}, wait)) {
    if (auto frame = receiveFrame(worker->channel(), wait)) {
      reply = deserialize<rpc::ReplyT>(*frame);
    }
  }
  TW_TRY(interruption);
  if (!reply) {
    return reportDeath("Metalium", *worker);
  }
  if (!reply->error.empty()) {
    return makeError(refusal, "Metalium: {}", reply->error);
  }
  return std::move(*reply);
}

} // namespace tilewright::metalium
