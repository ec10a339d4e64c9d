#include "base/format/json_nodes.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace kh {
namespace {

// Kubernetes' objects have about one value in so many bytes.
constexpr std::size_t kBytesPerNode = 16;
constexpr std::size_t kMostReserved = 1024;
// The API server's limit, and room for an event around the object. It bounds the recursion of JsonView::dump().
constexpr std::size_t kDeepest = 10010;

}  // namespace

class JsonNodes::Collector final : public nlohmann::json::json_sax_t {
 public:
  explicit Collector(JsonNodes& document) : document_(document) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(&document_.texts_.emplace_back(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open({.isObject = true}); }
  bool start_array(std::size_t /*size*/) override { return open({}); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    const std::string_view keys = document_.keys_.append(name);
    key_ = keys.substr(keys.size() - name.size());
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool add(decltype(JsonNode::value) value) {
    document_.nodes_.push_back({.key = std::exchange(key_, {}), .value = value});
    return true;
  }
  bool open(JsonNode::Container container) {
    open_.push_back(document_.nodes_.size());
    return add(container) && open_.size() <= kDeepest;
  }
  bool close() {
    std::get<JsonNode::Container>(document_.nodes_[open_.back()].value).descendants =
        static_cast<std::uint32_t>(document_.nodes_.size() - open_.back() - 1);
    open_.pop_back();
    return true;
  }

  JsonNodes& document_;
  std::vector<std::size_t> open_;
  std::string_view key_;
};

JsonNodes::JsonNodes(std::string_view text) {
  nodes_.reserve(std::min(text.size() / kBytesPerNode, kMostReserved));
  // The keys cannot outgrow this, so views of them stay valid.
  keys_.reserve(text.size());
  Collector collector(*this);
  if (!nlohmann::json::sax_parse(text, &collector)) nodes_.assign(1, {});
}

}  // namespace kh
