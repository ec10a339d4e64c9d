#pragma once

#include "base/async/loop.h"
#include "base/expected.h"
#include "base/format/text.h"

namespace kh {

/// Follows files by reading them, which sees a volume's symlink swap as well as an edit.
template <typename Loaded>
class FileWatcher : public Immovable {
 public:
  using Text = Expected<std::string>;
  struct Steps {
    /// `read` and `load` run on another thread: a volume can hang, and a large file takes a while to parse.
    std::function<Text()> read;
    std::function<Expected<Loaded>(const std::string&)> load;
    /// Called once for each change, and for each cause of failure.
    std::function<void(Expected<Loaded>)> apply;
  };

  FileWatcher(Loop& loop, const Text& atStart, Steps steps)
      : loop_(loop), steps_(std::move(steps)), handled_(fingerprint(atStart)), seen_(handled_) {
    pollAfter(kPollInterval);
  }

 private:
  static constexpr Duration kPollInterval = 3s;
  // A file that is rewritten in place can be caught half written, so a change must be seen twice.
  static constexpr Duration kSecondLook = 300ms;

  static std::string fingerprint(const Text& text) { return text ? shortHash(*text) : text.error(); }

  void pollAfter(Duration delay) {
    work_ = loop_.after(
        delay, [this] { work_ = inBackground(loop_, steps_.read, [this](const Text& text) { notice(text); }); });
  }

  void notice(const Text& text) {
    const std::string found = fingerprint(text);
    const bool steady = std::exchange(seen_, found) == found;
    if (!steady || std::exchange(handled_, found) == found) {
      pollAfter(steady ? kPollInterval : kSecondLook);
      return;
    }
    const auto work = [text, load = steps_.load] { return text ? load(*text) : Error{text.error()}; };
    work_ = inBackground(loop_, work, [this](Expected<Loaded> loaded) {
      pollAfter(kPollInterval);
      steps_.apply(std::move(loaded));
    });
  }

  Loop& loop_;
  Steps steps_;
  /// The fingerprints of the content that was last applied, and of the content that the last poll found.
  std::string handled_;
  std::string seen_;
  Handle work_;
};

}  // namespace kh
