#pragma once

#include <memory>

#include "base/async/loop.h"

namespace boost::asio {
class io_context;
}

namespace kh {

/// The production loop, on the thread that makes it. A process has one at a time, as it also drives cpprestsdk.
class AsioLoop final : public Loop {
 public:
  AsioLoop();
  ~AsioLoop() override;

  [[nodiscard]] WallTime wall() const override;
  [[nodiscard]] MonoTime mono() const override;
  std::uint64_t random() override;
  Handle after(Duration delay, std::function<void()> task) override;
  void post(std::function<void()> task) override;
  Handle offload(const std::function<void()>& work, std::function<void()> done) override;

  /// Calls the handler on the loop for each SIGTERM and SIGINT.
  void onTermination(std::function<void()> handler);
  /// Calls the listener after every 64 handlers of the context.
  Handle onSteps(std::function<void()> listener);
  /// Runs the loop until stop() is called.
  void run();
  void stop();
  /// The context's handlers run before all other work, so a handler with much to do should post() that work.
  boost::asio::io_context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kh
