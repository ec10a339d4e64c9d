#include "http/server/connections.h"

#include <algorithm>
#include <ranges>

#include "http/server/connection.h"

namespace kh::http {
namespace {

constexpr std::size_t kFewBodies = 4;

}  // namespace

void Connections::admit(boost::asio::ip::tcp::socket socket) {
  const auto full = [this] { return waiting_.size() + handling_.size() >= limits_.connections; };
  while (full() && !waiting_.empty()) evictSlowest();
  const bool refused = full();
  const auto connection = std::make_shared<Connection>(shared_from_this(), std::move(socket));
  connection->start();
  if (refused) {
    connection->refuse(
        busy("the server is busy at its limit of " + std::to_string(limits_.connections) + " connections"));
  }
}

bool Connections::evictSlowest() {
  if (waiting_.empty()) return false;
  waiting_.front()->evict();
  return true;
}

void Connections::shedLargest() {
  while (bufferedBytes_ > limits_.bufferedBytes) {
    Connection* largest = nullptr;
    for (const List* list : {&waiting_, &handling_}) {
      for (const auto& connection : *list) {
        if (largest == nullptr || connection->heldBytes() > largest->heldBytes()) largest = connection.get();
      }
    }
    if (largest == nullptr) return;
    largest->shed();
  }
}

/// Each reader that stalls keeps the page that it asked for alive, while newer ones are drawn for others.
void Connections::shedSlowReaders() {
  std::vector<const std::string*> bodies;
  std::vector<std::shared_ptr<Connection>> slow;
  std::size_t bytes = 0;
  for (const auto& connection : std::views::reverse(waiting_)) {
    const std::string* body = connection->sending();
    if (body == nullptr || std::ranges::count(bodies, body) > 0) continue;
    // However large pages are, a few readers at a time must be able to finish.
    if (bodies.size() >= kFewBodies && bytes + body->size() > limits_.bufferedBytes) {
      slow.push_back(connection);
    } else {
      bodies.push_back(body);
      bytes += body->size();
    }
  }
  for (const auto& connection : slow) connection->close();
}

void Connections::drain(std::function<void()> done) {
  draining_ = true;
  onDrained_ = std::move(done);
  for (const List& list : {waiting_, handling_}) {
    for (const auto& connection : list) connection->closeIfUnused();
  }
  reportIfDrained();
}

void Connections::reportIfDrained() {
  if (onDrained_ && waiting_.empty() && handling_.empty())
    drained_ = loop_.after(0s, std::exchange(onDrained_, nullptr));
}

void Connections::closeAll() {
  onDrained_ = nullptr;
  drained_ = {};
  for (const List* list : {&waiting_, &handling_}) {
    while (!list->empty()) list->front()->close();
  }
}

}  // namespace kh::http
