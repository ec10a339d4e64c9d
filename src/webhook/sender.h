#pragma once

#include <list>
#include <memory>

#include "base/async/backoff.h"
#include "config/settings.h"
#include "http/client/client.h"
#include "status/delivery_counts.h"
#include "webhook/message.h"

namespace kh::webhook {

/// A change on its way to some webhooks. Dropping it takes it back.
struct Delivery {
  Change change;
  /// The webhooks that have neither taken it nor been given up on.
  std::size_t unsettled = 0;
  std::function<void()> onSettled;
  /// Its owner has given it up, which counts as dropped.
  std::shared_ptr<bool> abandoned = std::make_shared<bool>(false);
};

/// The way to one webhook.
class Receiver {
 public:
  Receiver(config::Webhook settings, const HttpClientFactory& makeClient);

  [[nodiscard]] bool isUsable() const { return client_ != nullptr; }
  [[nodiscard]] bool hearsOf(const run::Check& check) const;
  Handle post(const std::vector<const Change*>& changes, OnResponse done);
  /// Without any part of the URL.
  [[nodiscard]] std::string describeFailure(const HttpResponse& response) const;

 private:
  config::Webhook settings_;
  std::string host_;
  std::string target_;
  std::unique_ptr<HttpClient> client_;
};

/// Posts one webhook's changes in order, a message at a time, until each is taken. Nothing ever waits for it.
class Sender : public Immovable {
 public:
  Sender(Loop& loop, Receiver receiver, std::size_t number)
      : loop_(loop), receiver_(std::move(receiver)), name_("webhook " + std::to_string(number)) {}

  [[nodiscard]] const Receiver& receiver() const { return receiver_; }
  void add(const std::shared_ptr<Delivery>& delivery);
  [[nodiscard]] status::DeliveryCounts counts() const;

 private:
  static constexpr std::size_t kMostChangesInMessage = 100;

  struct Waiting {
    std::weak_ptr<Delivery> delivery;
    std::shared_ptr<bool> abandoned;
    MonoTime since;
  };

  void sendAfter(Duration delay);
  void send();
  void finish(std::size_t count, const HttpResponse& response);
  void settle(std::size_t count, std::uint64_t& counter);

  Loop& loop_;
  Receiver receiver_;
  std::string name_;
  std::list<Waiting> queue_;
  status::DeliveryCounts counts_;
  Backoff backoff_;
  /// Fewer after a message was refused.
  std::size_t mostChanges_ = kMostChangesInMessage;
  int refusals_ = 0;
  std::string complaint_;
  Handle work_;
};

/// One for each webhook of the settings.
using Senders = std::list<Sender>;

}  // namespace kh::webhook
