#include "base/format/yaml_layout.h"

#include <algorithm>
#include <utility>

#include "base/format/characters.h"

namespace kh::yaml {
namespace {

using Kind = Blemish::Kind;

bool isOneOf(Character character, std::u32string_view codes) {
  return codes.find(character.code) != std::u32string_view::npos;
}

bool isGap(Character character) {
  return isOneOf(character, U" \t") || character.isHidden();
}

bool isLineEnd(Character character) {
  return character.bytes == 0 || character.code == '\n';
}

bool isBeyondAscii(Character character) {
  return character.code > 0x7F;
}

/// As keys, names and URLs are.
bool isAsciiWord(std::string_view text) {
  return !findCharacter(text, [](Character each) { return each.code == ' ' || isBeyondAscii(each); });
}

/// Follows just enough of YAML to tell layout from the user's text. yaml-cpp does not say where a value ends, and says
/// nothing of a file that it refuses.
class Walker {
 public:
  Walker(std::string_view text, Source& out) : rest_(text), out_(out) {}

  void walk() {
    while (!rest_.empty()) readLine();
  }

 private:
  [[nodiscard]] Character at(std::size_t offset) const {
    return firstCharacter(rest_.substr(std::min(offset, rest_.size())));
  }

  [[nodiscard]] std::size_t afterGap(std::size_t offset) const {
    while (isGap(at(offset))) offset += at(offset).bytes;
    return offset;
  }

  [[nodiscard]] bool looksSeparated(std::size_t offset) const {
    while (at(offset).isInvisible()) offset += at(offset).bytes;
    return isGap(at(offset)) || isLineEnd(at(offset));
  }

  [[nodiscard]] bool inFlow() const { return !brackets_.empty(); }
  [[nodiscard]] bool endsFlowItem(Character character) const { return inFlow() && isOneOf(character, U",[]{}"); }
  [[nodiscard]] int leadingSpaces() const {
    return static_cast<int>(std::min(rest_.find_first_not_of(' '), rest_.size()));
  }

  void note(Kind kind, Character character, const char* where) { out_.note(kind, line_, character.name() + where); }

  void keep(std::size_t bytes) {
    const std::string_view text = rest_.substr(0, bytes);
    out_.text += text;
    rest_.remove_prefix(text.size());
    for (const char byte : text) {
      line_ += byte == '\n' ? 1 : 0;
      column_ = byte == '\n' ? 0 : column_ + 1;
    }
  }

  void keepText(std::size_t bytes) {
    if (const auto byte = findCharacter(rest_.substr(0, bytes), [](Character each) { return !each.isUtf8; }))
      note(Kind::Doubtful, *byte, "; save the file as UTF-8");
    keep(bytes);
  }

  void mend(Character character) {
    rest_.remove_prefix(character.bytes);
    if (character.isInvisible()) return;
    out_.text += ' ';
    ++column_;
  }

  void readGap() {
    for (Character next = at(0); isGap(next); next = at(0)) {
      if (next.isHidden()) {
        note(Kind::Forgiven, next, " beside a key or value; remove it, or type a plain space");
        mend(next);
      } else {
        keep(1);
      }
    }
  }

  /// Up to the column `widest`, if there is one.
  void readIndentation(std::optional<int> widest = {}) {
    const Character after = at(afterGap(0));
    const bool matters = !isLineEnd(after) && after.code != '#' && !inFlow();
    for (Character next = at(0); isGap(next) && column_ != widest; next = at(0)) {
      const bool isAllowedTab = next.code == '\t' && (inPlain_ ? column_ > parent_ : inFlow());
      if (next.code == ' ' || isAllowedTab) {
        keep(1);
        continue;
      }
      // How wide these two were meant to be is anyone's guess. yaml-cpp refuses the tab wherever that counts.
      const bool isWide = matters && next.code == U'\u3000';
      const bool staysTab = matters && next.code == '\t';
      const bool beginsDocument = next.code == U'\uFEFF' && out_.text.ends_with("---\n");
      if (!beginsDocument) note(isWide ? Kind::Fatal : Kind::Forgiven, next, " in the indentation; use plain spaces");
      staysTab ? keep(1) : mend(next);
    }
  }

  void readLine() {
    readIndentation();
    if (column_ == 0 && (rest_.starts_with("---") || rest_.starts_with("...")) && looksSeparated(3)) {
      parent_ = -1;
      inPlain_ = false;
      keep(3);
      readGap();
    }
    const bool continuesPlain = inPlain_ && (inFlow() || column_ > parent_);
    if (!inFlow()) expectsKey_ = !continuesPlain;
    keyColumn_ = column_;
    inItem_ = false;
    if (continuesPlain && at(0).code != '#') keepText(plainLength());
    for (readGap(); !isLineEnd(at(0)); readGap()) {
      if (!inFlow() && isOneOf(at(0), U"|>")) {
        readBlock();
        return;
      }
      readToken();
    }
    keep(1);
  }

  void readToken() {
    const Character first = at(0);
    inPlain_ = false;
    if (first.code == '#') {
      keep(rest_.find('\n'));
    } else if (isOneOf(first, U"\"'")) {
      readQuoted();
    } else if (isOneOf(first, U"[{") || endsFlowItem(first)) {
      if (isOneOf(first, U"[{")) brackets_ += rest_.front();
      if (isOneOf(first, U"]}")) brackets_.pop_back();
      expectsKey_ = brackets_.ends_with('{');
      keep(1);
    } else if (first.code == ':' && (inFlow() ? expectsKey_ || looksSeparated(1) : looksSeparated(1))) {
      if (!inFlow()) parent_ = keyColumn_;
      expectsKey_ = false;
      keep(1);
    } else if (isOneOf(first, U"-?") && expectsKey_ && !inFlow() && looksSeparated(1)) {
      parent_ = column_;
      inItem_ = true;
      keep(1);
      readIndentation();
      keyColumn_ = column_;
    } else if (isOneOf(first, U"&*!")) {
      std::size_t end = 1;
      while (!isGap(at(end)) && !isLineEnd(at(end)) && !endsFlowItem(at(end))) end += at(end).bytes;
      keep(end);
    } else {
      const std::size_t length = std::max(plainLength(), first.bytes);
      reviewPlain(rest_.substr(0, length));
      keepText(length);
      inPlain_ = true;
    }
  }

  /// Of the value without quotes that begins here, on this line and without the gap after it.
  std::size_t plainLength() {
    std::size_t end = 0;
    bool isOneWord = true;
    for (std::size_t next = 0; !isLineEnd(at(next)) && !endsFlowItem(at(next)); next = afterGap(end)) {
      const std::string_view gap = rest_.substr(end, next - end);
      const bool isAfterSpace = gap.find_first_of(" \t") != std::string_view::npos;
      if (at(next).code == '#' && isAfterSpace) break;
      if (at(next).code == '#' && !gap.empty() && looksSeparated(next + 1))
        note(Kind::Doubtful, at(end), " before #; type a plain space, or put the value in quotes");
      if (at(next).code == ':') {
        const Character after = at(next + 1);
        if (isLineEnd(after) || isOneOf(after, U" \t") || endsFlowItem(after)) break;
        if (expectsKey_ && isOneWord && looksSeparated(next + 1)) break;
        if (expectsKey_ && !inItem_ && after.isOddSpace())
          note(Kind::Doubtful, after, " after a colon; type a plain space, or put the text in quotes");
      }
      isOneWord = isOneWord && !isAfterSpace;
      end = next + at(next).bytes;
    }
    return end;
  }

  void reviewPlain(std::string_view text) {
    if (text.starts_with("```")) out_.note(Kind::Fatal, line_, "a Markdown code fence (```); remove the line");
    const auto odd = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char byte) { return static_cast<unsigned char>(byte) > 0x7F; }) - text.begin());
    if (odd == text.size()) return;
    const Character character = at(odd);
    const std::string_view before = text.substr(0, odd);
    const std::string_view after = text.substr(odd + character.bytes);
    const bool isHyphen = before.empty() && (character.isOddDash() || character.code == U'\u2022');
    const bool isKey = at(afterGap(text.size())).code == ':';
    if (isHyphen && expectsKey_ && looksSeparated(character.bytes) && !isLineEnd(at(character.bytes))) {
      note(Kind::Doubtful, character, " begins an item; type a hyphen (-), or put the text in quotes");
    } else if (character.code == U'\uFF1A' && expectsKey_ && !isKey && !before.empty() && isAsciiWord(before)) {
      note(Kind::Doubtful, character, " after a key; type a colon (:) and a space, or put the text in quotes");
    } else if (character.code == U'\uFF0C' && inFlow()) {
      note(Kind::Doubtful, character, " between brackets; type a comma (,), or put the text in quotes");
    } else if (before.empty() && character.isCurlyQuote() && !closesEarly(after)) {
      note(Kind::Doubtful, character, " becomes part of the text; type straight quotes in its place, or around it");
    } else if (isHyphen && after.size() > 1 && isAsciiWord(after) && (after[0] == '-' || after[0] >= 'a')) {
      note(Kind::Doubtful, character, " begins a word; type hyphens (-), or put the text in quotes");
    } else if ((character.isInvisible() || isOneOf(character, U"\u200C\u200D")) && isAsciiWord(before) &&
               (after.empty() || isAsciiWord(after.substr(0, 1))) && text.find(' ') == std::string_view::npos) {
      note(Kind::Doubtful, character, " inside a word; remove it, or put the text in quotes");
    }
  }

  /// As a quotation at the start of a sentence does.
  static bool closesEarly(std::string_view text) {
    const auto isCurly = [](Character each) { return each.isCurlyQuote(); };
    const bool endsInQuote = text.size() >= 3 && isCurly(firstCharacter(text.substr(text.size() - 3)));
    return !endsInQuote && findCharacter(text, isCurly);
  }

  void readQuoted() {
    const char mark = rest_.front();
    std::size_t end = 1;
    for (; end < rest_.size(); ++end) {
      const bool isEscape = mark == '"' ? rest_[end] == '\\' : rest_.substr(end, 2) == "''";
      if (!isEscape && rest_[end] == mark) break;
      if (isEscape) ++end;
    }
    const bool endsWell = end < rest_.size() && (looksSeparated(end + 1) || isOneOf(at(end + 1), U":,]}#"));
    const auto curly = findCharacter(rest_.substr(0, end), [](Character each) { return each.isCurlyQuote(); });
    if (!endsWell && curly) note(Kind::Fatal, *curly, " does not close a straight one; type straight quotes");
    keepText(end + 1);
  }

  void readBlock() {
    inPlain_ = false;
    const std::string_view header = rest_.substr(0, rest_.find_first_not_of("+-123456789", 1));
    std::optional<int> indentation;
    if (const std::size_t digit = header.find_first_of("123456789"); digit != std::string_view::npos)
      indentation = std::max(parent_, 0) + (header[digit] - '0');
    keep(header.size());
    readGap();
    for (keep(rest_.find('\n')), keep(1); !rest_.empty(); keepText(rest_.find('\n')), keep(1)) {
      if (isLineEnd(at(leadingSpaces()))) continue;
      if (!indentation && leadingSpaces() > std::max(parent_, 0)) {
        indentation = leadingSpaces();
        if (at(*indentation).code == '\t')
          note(Kind::Forgiven, at(*indentation), " at the start of a block; use plain spaces");
      }
      const int least = indentation.value_or(std::max(parent_, 0) + 1);
      // The line may be the block's or, if it begins with #, a comment after it.
      if (leadingSpaces() < least && at(leadingSpaces()).code == '\t' && !isLineEnd(at(afterGap(0))))
        note(Kind::Fatal, at(leadingSpaces()), " in the indentation; use plain spaces");
      readIndentation(indentation);
      if (isLineEnd(at(0))) continue;
      if (column_ < least) return;
      indentation = column_;
    }
  }

  std::string_view rest_;
  Source& out_;
  int line_ = 1;
  int column_ = 0;
  /// Where this line's key begins, if it has one.
  int keyColumn_ = 0;
  /// The column of the key or hyphen that the next value belongs to.
  int parent_ = -1;
  /// Those that are open.
  std::string brackets_;
  bool expectsKey_ = true;
  /// This line is an item of a list, and so may well be a command or prose.
  bool inItem_ = false;
  /// The last token was a value without quotes, which may go on in the next line.
  bool inPlain_ = false;
};

}  // namespace

void tidyLayout(Source& source) {
  if (!findCharacter(source.text, [](Character each) { return isBeyondAscii(each) || isOneOf(each, U"\t`"); })) return;
  const std::string text = std::exchange(source.text, {});
  Walker(text, source).walk();
}

}  // namespace kh::yaml
