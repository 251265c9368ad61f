// Answers Metalium's simulator protocol with calls to libttsim.so.

#include "messages_generated.h"
#include "runtime/devices/metalium/Channel.h"
#include "runtime/devices/metalium/ttsim/Chip.h"

#include <err.h>
#include <nng/nng.h>
#include <nng/protocol/pair1/pair.h>
#include <unistd.h>

using namespace tilewright::metalium;

namespace {

void check(int status, const std::string &action) {
  if (status != 0) {
    errx(1, "cannot %s: %s", action.c_str(), nng_strerror(status));
  }
}

/// Metalium chooses the address, and ttsim/run.sh passes it on.
std::string receiveAddress() {
  std::string address;
  for (char next = 0; read(kChannelFd, &next, 1) == 1 && next != '\n';) {
    address += next;
  }
  return address;
}

void send(nng_socket socket, const umd::MessageT &message) {
  flatbuffers::DetachedBuffer bytes = serialize(message);
  check(nng_send(socket, bytes.data(), bytes.size(), 0), "answer Metalium");
}

umd::MessageT receive(nng_socket socket) {
  uint8_t *bytes = nullptr;
  size_t size = 0;
  check(nng_recv(socket, &bytes, &size, NNG_FLAG_ALLOC), "hear Metalium");
  auto message = deserialize<umd::MessageT>({bytes, size});
  nng_free(bytes, size);
  if (!message || !message->tile) {
    errx(1, "Metalium sent a malformed message");
  }
  return std::move(*message);
}

nng_socket connect() {
  std::string address = receiveAddress();
  nng_socket socket;
  check(nng_pair1_open(&socket), "open a socket");
  check(nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, 0), "lift a size limit");
  check(nng_listen(socket, address.c_str(), nullptr, 0),
        "listen on " + address);

  // The driver takes an Exit as the simulator's greeting.
  umd::MessageT greeting;
  greeting.command = umd::Command::Exit;
  greeting.words = {0};
  greeting.tile = std::make_unique<umd::Tile>();
  send(socket, greeting);

  // It has connected now, so being killed need not leave the socket's file.
  constexpr std::string_view kScheme = "ipc://";
  if (address.starts_with(kScheme)) {
    unlink(address.c_str() + kScheme.size());
  }
  return socket;
}

} // namespace

int main(int argc, char **argv) {
  if (argc < 2) {
    errx(2, "usage: tilewright-ttsim-bridge LIBTTSIM [--detect-stalls]");
  }
  bool detectStalls = argc > 2;
  dieWithChannel();
  Chip chip(argv[1]);
  nng_socket socket = connect();

  // The runtime ends this process, so that any exit of its own is a failure.
  while (true) {
    umd::MessageT message = receive(socket);
    Tile tile = {message.tile->x(), message.tile->y()};
    switch (message.command) {
    case umd::Command::Write:
      chip.write(tile, message.address, message.words);
      break;
    case umd::Command::Read: {
      constexpr uint32_t kLargestPoll = 16;
      if (message.size <= kLargestPoll) {
        chip.runUntilPoll(tile, message.address, detectStalls);
      }
      message.words.resize(message.size / sizeof(uint32_t));
      chip.read(tile, message.address, message.words);
      send(socket, message);
      break;
    }
    case umd::Command::ReleaseReset:
    case umd::Command::AssertReset:
      chip.setReset(tile, message.command == umd::Command::AssertReset);
      break;
    case umd::Command::Start:
    case umd::Command::Exit:
      break;
    }
  }
}
