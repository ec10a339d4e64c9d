#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace kh::web {

/// Writes JSON in the order given, indented as Go does. A tree would cost a page of 1,000 checks megabytes.
class IndentedJson {
 public:
  /// The name of the next value, inside an object.
  IndentedJson& key(std::string_view name) {
    beginValue();
    appendJsonString(out_, name);
    out_ += ": ";
    afterKey_ = true;
    return *this;
  }
  void text(std::string_view value) {
    beginValue();
    appendJsonString(out_, value);
  }
  void boolean(bool value) { literal(value ? "true" : "false"); }
  void integer(std::int64_t value) { literal(std::to_string(value)); }
  void open(char bracket) {
    literal({&bracket, 1});
    ++depth_;
    empty_ = true;
  }
  void close(char bracket) {
    --depth_;
    if (!empty_) breakLine();
    empty_ = false;
    out_ += bracket;
  }
  void texts(const std::vector<std::string>& values) {
    open('[');
    for (const std::string& value : values) text(value);
    close(']');
  }
  void textMap(const StringMap& values) {
    open('{');
    for (const auto& [name, value] : values) key(name).text(value);
    close('}');
  }
  std::string finish() { return std::move(out_); }

 private:
  void literal(std::string_view value) {
    beginValue();
    out_ += value;
  }
  void beginValue() {
    if (std::exchange(afterKey_, false) || depth_ == 0) return;
    if (!std::exchange(empty_, false)) out_ += ',';
    breakLine();
  }
  void breakLine() { out_.append(1, '\n').append(depth_ * 2, ' '); }

  std::string out_;
  std::size_t depth_ = 0;
  bool empty_ = true;
  bool afterKey_ = false;
};

}  // namespace kh::web
