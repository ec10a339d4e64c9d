#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/format/lazy_text.h"
#include "base/format/text.h"

namespace kh::web {

/// The one writer beside JsonObject: it indents as Go does, and can leave long errors to be written as they are read.
/// A page of 1,000 checks takes 0.5 ms; through nlohmann's ordered tree it takes 4 ms, and holds every error twice.
class IndentedJson {
 public:
  /// `bulk` is about how many bytes bulkyTexts() will be given.
  explicit IndentedJson(std::size_t bulk = 0) : text_(bulk) {}

  /// The name of the next value, inside an object.
  IndentedJson& key(std::string_view name) {
    beginValue();
    appendJsonString(text_.held(), name);
    text_.held() += ": ";
    afterKey_ = true;
    return *this;
  }
  void text(std::string_view value) {
    beginValue();
    appendJsonString(text_.held(), value);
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
    text_.held() += bracket;
  }
  /// Adds to the open list what `texts` gives, now or as the page is read.
  template <typename Texts>
  void bulkyTexts(Texts texts) {
    if (texts().empty()) return;
    text_.appendBulky([texts, depth = depth_, empty = std::exchange(empty_, false)] {
      IndentedJson part;
      part.depth_ = depth;
      part.empty_ = empty;
      for (const std::string_view value : texts()) part.text(value);
      return std::move(part.text_.held());
    });
  }
  void textMap(const StringMap& values) {
    open('{');
    for (const auto& [name, value] : values) key(name).text(value);
    close('}');
  }
  LazyText finish() { return std::move(text_); }

 private:
  void literal(std::string_view value) {
    beginValue();
    text_.held() += value;
  }
  void beginValue() {
    if (std::exchange(afterKey_, false) || depth_ == 0) return;
    if (!std::exchange(empty_, false)) text_.held() += ',';
    breakLine();
  }
  void breakLine() { text_.held().append(1, '\n').append(depth_ * 2, ' '); }

  LazyText text_;
  std::size_t depth_ = 0;
  bool empty_ = true;
  bool afterKey_ = false;
};

}  // namespace kh::web
