#include "run/reports/report.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/format/text.h"
#include "run/model/errors.h"
#include "run/reports/readings_reader.h"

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

/// Python writes `NaN`, awk `inf` and bc `.5`, and a script whose command failed writes nothing. None of these is JSON.
/// Each becomes the number that it means, or null.
std::string withNumbersRespelt(std::string_view text) {
  std::string respelt;
  bool inString = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    respelt += text[at];
    if (text[at] == '"') inString = !inString;
    if (inString && text[at] == '\\' && at + 1 < text.size()) respelt += text[++at];
    if (inString || text[at] != ':') continue;
    const std::size_t end = text.find_first_of(R"(,:{}[]")", at + 1);
    if (end == std::string_view::npos || (text[end] != ',' && text[end] != '}')) continue;
    const std::string word(trim(text.substr(at + 1, end - at - 1)));
    const std::optional<double> number = word.empty() ? NAN : parseNumber(word);
    if (!number) continue;
    respelt += std::isfinite(*number) ? formatNumber(*number) : "null";
    at = end - 1;
  }
  return respelt;
}

/// The one reader beside JsonView, as anyone may send a report. A body of 1 MiB of zeros is read in 19 ms, and nothing
/// is held; as a tree it takes 54 ms and 8 MiB.
class ReportReader final : public nlohmann::json::json_sax_t {
 public:
  bool null() override {
    readings_.value(nullptr);
    return (depth_ == 1) || other();
  }
  bool boolean(bool value) override {
    readings_.value(value);
    if (depth_ != 1 || field_ != Field::Ok) return other();
    ok_ = value;
    return true;
  }
  bool number_integer(number_integer_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return number(value); }
  bool binary(binary_t& /*value*/) override { return other(); }
  bool string(string_t& value) override {
    readings_.value(ReadingsReader::Text());
    if (depth_ != 2 || field_ != Field::Errors) return other();
    sawEmptyError_ = sawEmptyError_ || value.empty();
    if (!isBlank(value)) errors_.add(value);
    return true;
  }
  bool start_object(std::size_t /*size*/) override {
    readings_.value(ReadingsReader::Object());
    return (depth_ == 0 || other()) && descend();
  }
  bool start_array(std::size_t /*size*/) override {
    readings_.value(ReadingsReader::List());
    return ((depth_ == 1 && field_ == Field::Errors) || other()) && descend();
  }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }
  bool key(string_t& name) override {
    readings_.key(name);
    if (depth_ != 1) return true;
    const std::string lower = lowerCase(name);
    field_ = lower == "errors" ? Field::Errors : Field::Unknown;
    if (lower == "ok") field_ = Field::Ok;
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    notJson_ = true;
    return refuse("the body is not JSON (at byte " + std::to_string(position) + ")");
  }

  [[nodiscard]] bool foundNoJson() const { return notJson_; }
  [[nodiscard]] Expected<Report> finish() const {
    Report report{.saysOk = ok_, .errors = errors_.finish()};
    std::string problem = problem_;
    if (problem.empty() && !ok_ && sawEmptyError_) problem = "OK is false and one of the Errors is empty";
    if (problem.empty() && !ok_ && report.errors.empty()) problem = "OK is not true, so Errors must say why";
    if (!problem.empty()) return Error{problem + std::string(kShape)};
    report.measurements = keepWithinLimits(readings_.readings());
    return report;
  }

 private:
  enum class Field : std::uint8_t { Unknown, Ok, Errors };

  bool number(double value) {
    readings_.value(value);
    return other();
  }
  /// A value that is not what a known field holds.
  bool other() {
    if (depth_ == 0) return refuse("the body is not a JSON object");
    if (field_ == Field::Ok) return refuse("OK must be true or false, without quotes");
    return field_ == Field::Unknown || refuse("Errors must be a list of strings");
  }
  bool descend() { return ++depth_ <= kDeepest || refuse("the JSON is nested deeper than the limit of 64"); }
  bool ascend() {
    readings_.end();
    return --depth_ >= 0;
  }
  bool refuse(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  int depth_ = 0;
  Field field_ = Field::Unknown;
  bool ok_ = false;
  bool sawEmptyError_ = false;
  bool notJson_ = false;
  ErrorList errors_;
  ReadingsReader readings_;
  std::string problem_;
};

JsonObject writeNumbers(const Measurements& all, const std::vector<Measurements::Number>& numbers) {
  JsonObject object;
  for (const auto& [name, value] : numbers) object.raw(all.names[name], formatNumber(value));
  return object;
}

}  // namespace

Expected<Report> parseReport(std::string_view body) {
  const std::string text = withoutLoneSurrogates(validUtf8(body));
  ReportReader reader;
  nlohmann::json::sax_parse(text, &reader);
  if (!reader.foundNoJson()) return reader.finish();
  ReportReader lenient;
  nlohmann::json::sax_parse(withNumbersRespelt(text), &lenient);
  return (lenient.foundNoJson() ? reader : lenient).finish();
}

std::string writeReport(const Report& report) {
  JsonObject body;
  body.boolean("OK", report.errors.empty()).texts("Errors", report.errors);
  if (!report.measurements) return body.str();
  const Measurements& all = *report.measurements;
  JsonObject targets;
  for (const auto& [name, ok, numbers] : all.targets)
    targets.object(name, JsonObject().boolean("OK", ok).object("Metrics", writeNumbers(all, numbers)));
  if (!all.numbers.empty()) body.object("Metrics", writeNumbers(all, all.numbers));
  if (!all.targets.empty()) body.object("Targets", targets);
  if (all.dropped > 0) body.integer("Dropped", all.dropped);
  return body.str();
}

std::optional<Report> findReportIn(std::string_view terminationMessage) {
  if (!terminationMessage.starts_with(kUndeliveredReport)) return std::nullopt;
  const Expected<Report> report = parseReport(terminationMessage.substr(kUndeliveredReport.size()));
  return report ? std::optional(*report) : std::nullopt;
}

}  // namespace kh::run
