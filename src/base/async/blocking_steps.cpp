#include "base/async/blocking_steps.h"

#include <utility>

namespace kh {

BlockingSteps::BlockingSteps() {
  loop_.onTermination([this] {
    signalled_ = signalWaits_ = true;
    loop_.stop();
  });
}

void BlockingSteps::await(const std::string& activity, const std::function<Handle(std::function<void()>)>& begin) {
  bool done = false;
  if (!deadline_ || loop_.mono() < *deadline_) {
    const Handle alarm = deadline_ ? loop_.after(*deadline_ - loop_.mono(), [this] { loop_.stop(); }) : Handle();
    const Handle work = begin([this, &done] {
      done = true;
      loop_.stop();
    });
    loop_.run();
  }
  if (std::exchange(signalWaits_, false)) throw Interruption("stopped by a signal", activity);
  if (!done) throw Interruption("timed out", activity);
}

void BlockingSteps::sleep(const std::string& activity, Duration time) {
  await(activity, [&](std::function<void()> done) { return loop_.after(time, std::move(done)); });
}

void BlockingSteps::poll(Duration period, const std::function<std::string()>& ask) {
  std::string activity = ask();
  while (!activity.empty()) {
    try {
      sleep(activity, period);
      activity = ask();
    } catch (const Interruption& interruption) {
      // Which request was under way at that moment says less than what was awaited.
      throw Interruption(interruption.how, activity);
    }
  }
}

}  // namespace kh
