#include <future>

#include "base/log.h"
#include "base/log_writer.h"
#include "support/catch.h"

using namespace kh;

TEST_CASE("the log keeps to its level and to one line") {
  std::vector<std::string> lines;
  log::redirect([&](log::Level, std::string_view line) { lines.emplace_back(line); });
  log::setLevel(log::parseLevel("ERROR").value());
  log::warning("hidden");
  log::error("a\nforged \x1B[0m\x7f \"line\"");
  log::always(log::Level::Info, "shown");
  log::setLevel(log::Level::Info);
  log::redirect(nullptr);
  CHECK(lines == std::vector<std::string>{R"(a\nforged \u001b[0m\u007f "line")", "shown"});
  CHECK_FALSE(log::parseLevel("loud"));
}

TEST_CASE("a log that nobody reads holds nothing up, and later says what it dropped") {
  std::promise<void> reading;
  const auto lines = std::make_shared<std::vector<std::string>>();
  static auto* const writer = new log::Writer([lines, read = reading.get_future().share()](const log::Line& line) {
    read.wait();
    lines->push_back(line.text);
  });
  for (int count = 0; count < 10; ++count) writer->add({.text = std::string(std::size_t{1} << 20U, 'x')});
  CHECK_FALSE(writer->flush(0s));
  reading.set_value();
  REQUIRE(writer->flush(1min));
  REQUIRE(lines->size() == 5);
  CHECK(lines->back().starts_with("6 lines of this log were dropped"));
}
