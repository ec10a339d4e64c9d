#include "webhook/ledger.h"
#include "support/catch.h"
#include "support/shown_check.h"

using namespace kh;
using namespace kh::testing;

namespace {

struct Telling : Page {
  webhook::Ledger ledger;
  std::vector<std::weak_ptr<webhook::Delivery>> sent;
  Duration time = 0s;

  void end(bool ok) {
    time += 1s;
    state.claim->outcome = Outcome::Pending;
    state =
        withResult(state, {.ok = ok, .errors = ok ? Texts() : Texts{"down"}, .author = "kh", .at = after(kNoon, time)});
    review();
  }
  void review() {
    const status::CheckStatus row = rowAt(time);
    ledger.follow(row, true);
    ledger.sendNew(row, [this](webhook::Change change) {
      auto delivery =
          std::make_shared<webhook::Delivery>(webhook::Delivery{.change = std::move(change), .unsettled = 1});
      sent.push_back(delivery);
      return delivery;
    });
  }
  void deliver() {
    for (const auto& each : sent) {
      if (const auto delivery = each.lock()) delivery->unsettled = 0;
    }
    ledger.tidy();
  }
};

}  // namespace

TEST_CASE_METHOD(Telling, "only changes are told, and a delivered recovery leaves nothing stored") {
  for (const bool ok : {true, false, false, true, true}) end(ok);
  CHECK(ledger.str() == "f1767614402000* p1767614404000*");
  deliver();
  CHECK(ledger.str().empty());
}

TEST_CASE_METHOD(Telling, "a check that flaps through an outage keeps its last six changes") {
  for (int count = 0; count < 20; ++count) end(count % 2 == 1);
  CHECK(std::ranges::count(ledger.str(), '*') == 6);
  CHECK(std::ranges::count_if(sent, [](const auto& each) { return !each.expired(); }) == 6);
}

TEST_CASE_METHOD(Telling, "a new master repeats no delivered failure, and tells of a later one") {
  end(false);
  deliver();
  const std::string stored = ledger.str();
  ledger = webhook::Ledger(stored + " x1 * f");
  review();
  CHECK(ledger.str() == stored);

  end(true);
  end(false);
  ledger = webhook::Ledger(stored);
  review();
  CHECK(ledger.str() == stored + " f1767614403000*");
}
