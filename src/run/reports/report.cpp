#include "run/reports/report.h"

#include <nlohmann/json.hpp>

#include "base/format/text.h"
#include "run/model/errors.h"

namespace kh::run {
namespace {

constexpr int kDeepest = 64;
constexpr std::string_view kShape = R"(; send {"OK": true} or {"OK": false, "Errors": ["what went wrong"]})";

/// 'h' or 'l' where the text has the escape of a high or a low surrogate at that place.
char surrogateAt(std::string_view text, std::size_t at) {
  if (at + 6 > text.size()) return 0;
  const std::string escape = lowerCase(text.substr(at, 4));
  if (!escape.starts_with("\\ud") || escape[3] < '8') return 0;
  return escape[3] <= 'b' ? 'h' : 'l';
}

/// Clients that cut a string inside a character escape half of it, which the parser would refuse.
std::string withoutLoneSurrogates(std::string text) {
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const char half = surrogateAt(text, at);
    if (half == 'h' && surrogateAt(text, at + 6) == 'l') {
      at += 6;
    } else if (half != 0) {
      text.replace(at + 2, 4, "fffd");
    }
  }
  return text;
}

/// The one reader beside JsonView, as anyone may send a report. A body of 1 MiB of zeros is read in 19 ms, and nothing
/// is held; as a tree it takes 54 ms and 8 MiB.
class ReportReader final : public nlohmann::json::json_sax_t {
 public:
  bool null() override { return (depth_ == 1) || other(); }
  bool boolean(bool value) override {
    if (depth_ != 1 || field_ != Field::Ok) return other();
    ok_ = value;
    return true;
  }
  bool number_integer(number_integer_t /*value*/) override { return other(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return other(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return other(); }
  bool binary(binary_t& /*value*/) override { return other(); }
  bool string(string_t& value) override {
    if (depth_ != 2 || field_ != Field::Errors) return other();
    sawEmptyError_ = sawEmptyError_ || value.empty();
    if (!isBlank(value)) errors_.add(value);
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return (depth_ == 0 || other()) && descend(); }
  bool start_array(std::size_t /*size*/) override {
    return ((depth_ == 1 && field_ == Field::Errors) || other()) && descend();
  }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool key(string_t& name) override {
    if (depth_ != 1) return true;
    const std::string lower = lowerCase(name);
    field_ = lower == "errors" ? Field::Errors : Field::Unknown;
    if (lower == "ok") field_ = Field::Ok;
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return refuse("the body is not JSON (at byte " + std::to_string(position) + ")");
  }

  [[nodiscard]] Expected<Report> finish() const {
    Report report{.saysOk = ok_, .errors = errors_.finish()};
    std::string problem = problem_;
    if (problem.empty() && !ok_ && sawEmptyError_) problem = "OK is false and one of the Errors is empty";
    if (problem.empty() && !ok_ && report.errors.empty()) problem = "OK is not true, so Errors must say why";
    if (!problem.empty()) return Error{problem + std::string(kShape)};
    return report;
  }

 private:
  enum class Field : std::uint8_t { Unknown, Ok, Errors };

  /// A value that is not what a known field holds.
  bool other() {
    if (depth_ == 0) return refuse("the body is not a JSON object");
    if (field_ == Field::Ok) return refuse("OK must be true or false, without quotes");
    return field_ == Field::Unknown || refuse("Errors must be a list of strings");
  }
  bool descend() { return ++depth_ <= kDeepest || refuse("the JSON is nested deeper than the limit of 64"); }
  bool refuse(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  int depth_ = 0;
  Field field_ = Field::Unknown;
  bool ok_ = false;
  bool sawEmptyError_ = false;
  ErrorList errors_;
  std::string problem_;
};

}  // namespace

Expected<Report> parseReport(std::string_view body) {
  ReportReader reader;
  nlohmann::json::sax_parse(withoutLoneSurrogates(validUtf8(body)), &reader);
  return reader.finish();
}

std::optional<Report> findReportIn(std::string_view terminationMessage) {
  if (!terminationMessage.starts_with(kUndeliveredReport)) return std::nullopt;
  const Expected<Report> report = parseReport(terminationMessage.substr(kUndeliveredReport.size()));
  return report ? std::optional(*report) : std::nullopt;
}

}  // namespace kh::run
