#pragma once

#include "base/async/loop.h"
#include "http/client/client.h"

namespace kh {

/// A loop whose wall clock keeps the API server's time. Replicas share deadlines and due times through the cluster,
/// so one with a wrong clock, such as a laptop, would otherwise time out every run.
///
/// While the machine's clock agrees with the `Date` of the server's answers, it is used as it is.
class ClusterClock final : public Loop {
 public:
  ClusterClock(Loop& loop, HttpClient& apiServer);

  /// The client for the API server. The clock learns the server's time from the answers that pass through it.
  HttpClient& apiServer() { return listener_; }

  [[nodiscard]] WallTime wall() const override;
  [[nodiscard]] MonoTime mono() const override { return loop_.mono(); }
  std::uint64_t random() override { return loop_.random(); }
  Handle after(Duration delay, std::function<void()> task) override { return loop_.after(delay, std::move(task)); }
  void post(std::function<void()> task) override { loop_.post(std::move(task)); }
  Handle offload(const std::function<void()>& work, std::function<void()> done) override {
    return loop_.offload(work, std::move(done));
  }

 private:
  class Listener final : public HttpClient {
   public:
    Listener(ClusterClock& clock, HttpClient& http) : clock_(clock), http_(http) {}
    Handle send(HttpRequest request, OnResponse done) override;
    Handle stream(HttpRequest request, BodyStream body, OnResponse done) override;
    void dropIdleConnections() override { http_.dropIdleConnections(); }

   private:
    ClusterClock& clock_;
    HttpClient& http_;
  };

  /// The server wrote the response's date at some moment between the two times.
  void learn(const HttpResponse& response, MonoTime asked, MonoTime answered);

  Loop& loop_;
  Listener listener_;
  std::optional<MonoTime> correctedAt_;
  /// Added to the machine's clock. Reading the clock notices a jump, and moves this against it.
  mutable std::chrono::milliseconds offset_{};
  mutable WallTime lastWall_;
  mutable MonoTime lastMono_;
};

}  // namespace kh
