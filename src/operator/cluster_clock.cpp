#include "operator/cluster_clock.h"

#include "base/log.h"

namespace kh {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kJump = 1s;
// These thresholds are far enough apart that the whole seconds of a Date header cannot make the offset come and go.
constexpr milliseconds kDisagreement = 1500ms;
constexpr milliseconds kAgreement = 250ms;
constexpr Duration kSlowestUsefulAnswer = 1s;

// The servers behind one address may disagree among themselves, and we must not follow each in turn.
constexpr milliseconds kServersApart = 10s;
constexpr Duration kHoldCorrection = 10min;

}  // namespace

ClusterClock::ClusterClock(Loop& loop, HttpClient& apiServer)
    : loop_(loop), listener_(*this, apiServer), lastWall_(loop.wall()), lastMono_(loop.mono()) {}

WallTime ClusterClock::wall() const {
  const WallTime machine = loop_.wall();
  const MonoTime now = loop_.mono();
  const milliseconds drift =
      machine - kh::after(std::exchange(lastWall_, machine), now - std::exchange(lastMono_, now));
  // The jump is cancelled out until the server's next answer says whether the jump was a correction.
  if (std::chrono::abs(drift) > kJump) offset_ -= drift;
  return machine + offset_;
}

void ClusterClock::learn(const HttpResponse& response, MonoTime asked, MonoTime answered) {
  const std::optional<WallTime> date = parseHttpDate(valueAt(response.headers, "date"));
  // An error may be a proxy's, with a clock of its own.
  if (!date || !response.ok() || answered - asked > kSlowestUsefulAnswer) return;
  // A watch ends long after its date was written, and that may have been before the last correction.
  if (correctedAt_ > asked) return;
  const WallTime corrected = wall();
  const WallTime machine = corrected - offset_;
  const milliseconds least = *date - kh::after(machine, answered - mono());
  const milliseconds most = *date + 1s - kh::after(machine, asked - mono());
  const auto fits = [&](milliseconds offset, milliseconds margin) {
    return offset >= least - margin && offset <= most + margin;
  };
  if (correctedAt_ && mono() - *correctedAt_ < kHoldCorrection && fits(offset_, kServersApart)) return;
  if (fits(0ms, kAgreement)) {
    if (!fits(std::exchange(offset_, 0ms), kDisagreement)) correctedAt_ = mono();
  } else if (!fits(offset_, kDisagreement)) {
    correctedAt_ = mono();
    offset_ = (least + most) / 2;
    log::always(log::Level::Warning, "the API server's clock differs from this machine's by " +
                                         formatDuration(offset_) + "; keeping the server's time");
  }
}

Handle ClusterClock::Listener::send(HttpRequest request, OnResponse done) {
  return http_.send(std::move(request),
                    [this, asked = clock_.mono(), tell = std::move(done)](const HttpResponse& response) {
                      clock_.learn(response, asked, clock_.mono());
                      tell(response);
                    });
}

Handle ClusterClock::Listener::stream(HttpRequest request, BodyStream body, OnResponse done) {
  const auto opened = std::make_shared<MonoTime>(MonoTime::max());
  body.onOpen = [this, opened, tell = std::move(body.onOpen)] {
    *opened = clock_.mono();
    if (tell) tell();
  };
  return http_.stream(std::move(request), std::move(body),
                      [this, asked = clock_.mono(), opened, tell = std::move(done)](const HttpResponse& response) {
                        clock_.learn(response, asked, *opened);
                        tell(response);
                      });
}

}  // namespace kh
