#include "base/json_nodes.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace kh {
namespace {

using Type = JsonNode::Type;

// Kubernetes objects have about one value in this many bytes.
constexpr std::size_t kBytesPerNode = 16;
constexpr std::size_t kMostReserved = 1024;
// The API server's limit, and room for an event around the object. It bounds the recursion of dump().
constexpr std::size_t kDeepest = 10010;

class NodeCollector final : public nlohmann::json::json_sax_t {
 public:
  explicit NodeCollector(std::vector<JsonNode>& nodes) : nodes_(nodes) {}

  bool null() override { return add(Type::Null); }
  bool boolean(bool value) override { return add(value ? Type::True : Type::False); }
  bool number_integer(number_integer_t value) override { return add(Type::Number, std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(Type::Number, std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(Type::Number, text); }
  bool string(string_t& value) override { return add(Type::Text, value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Type::Object); }
  bool start_array(std::size_t /*size*/) override { return open(Type::Array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    key_ = name;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool add(Type type, std::string text = {}) {
    nodes_.push_back({.type = type, .key = std::exchange(key_, {}), .text = std::move(text)});
    return true;
  }
  bool open(Type type) {
    open_.push_back(nodes_.size());
    return add(type) && open_.size() <= kDeepest;
  }
  bool close() {
    nodes_[open_.back()].extent = static_cast<std::uint32_t>(nodes_.size() - open_.back());
    open_.pop_back();
    return true;
  }

  std::vector<JsonNode>& nodes_;
  std::vector<std::size_t> open_;
  std::string key_;
};

}  // namespace

std::vector<JsonNode> parseJsonNodes(std::string_view text) {
  std::vector<JsonNode> nodes;
  nodes.reserve(std::min(text.size() / kBytesPerNode, kMostReserved));
  NodeCollector collector(nodes);
  if (!nlohmann::json::sax_parse(text, &collector)) return {};
  return nodes;
}

}  // namespace kh
