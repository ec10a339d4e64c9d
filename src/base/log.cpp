#include "base/log.h"

// glog 0.7 refuses to be included without this, which only its CMake package defines.
#ifndef GLOG_USE_GLOG_EXPORT
#define GLOG_USE_GLOG_EXPORT
#endif
#include <glog/logging.h>

#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "base/format/json.h"
#include "base/format/text.h"
#include "base/log_writer.h"

namespace kh::log {
namespace {

std::atomic<Level> threshold = Level::Info;
std::function<void(Level, std::string_view)> redirection;

Writer* backgroundWriter = nullptr;

std::string oneLine(std::string_view message) {
  constexpr std::size_t kLongest = 8192;
  std::string line;
  for (const char character : validUtf8(cutUtf8(message, kLongest))) {
    if (character == '\x7F') {
      line += "\\u007f";  // DEL is a control character that JSON does not escape.
    } else if (static_cast<unsigned char>(character) >= 0x20) {
      line += character;
    } else {
      const std::string quoted = jsonText({&character, 1});
      line.append(quoted, 1, quoted.size() - 2);
    }
  }
  if (message.size() > kLongest) line += "...";
  return line;
}

/// Never returns glog's FATAL, which aborts the process.
google::LogSeverity severityOf(Level level) {
  if (level >= Level::Error) return google::GLOG_ERROR;
  return level == Level::Warning ? google::GLOG_WARNING : google::GLOG_INFO;
}

void write(const Line& line) {
  initialize();
  google::LogMessage(line.where.file_name(), static_cast<int>(line.where.line()), severityOf(line.level)).stream()
      << line.text;
}

void writeIfWanted(Level level, std::string_view message, Where where) {
  if (level >= threshold) always(level, message, where);
}

}  // namespace

std::optional<Level> parseLevel(std::string_view name) {
  const std::string word = lowerCase(name);
  if (word == "trace" || word == "debug") return Level::Debug;
  if (word == "info") return Level::Info;
  if (word == "warn" || word == "warning") return Level::Warning;
  if (word == "error") return Level::Error;
  if (word == "fatal" || word == "panic") return Level::Fatal;
  return std::nullopt;
}

void initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    FLAGS_logtostderr = true;
    google::InitGoogleLogging("kuberhealthy");
  });
}

void setLevel(Level level) {
  threshold = level;
}

void writeInBackground() {
  if (backgroundWriter == nullptr) backgroundWriter = new Writer(write);
}

bool flush() {
  return backgroundWriter == nullptr || backgroundWriter->flush(2s);
}

void redirect(std::function<void(Level, std::string_view)> sink) {
  redirection = std::move(sink);
}

void debug(std::string_view message, Where where) {
  writeIfWanted(Level::Debug, message, where);
}

void info(std::string_view message, Where where) {
  writeIfWanted(Level::Info, message, where);
}

void warning(std::string_view message, Where where) {
  writeIfWanted(Level::Warning, message, where);
}

void error(std::string_view message, Where where) {
  writeIfWanted(Level::Error, message, where);
}

void always(Level level, std::string_view message, Where where) {
  Line line{.level = level, .text = oneLine(message), .where = where};
  if (redirection) {
    redirection(level, line.text);
  } else if (backgroundWriter != nullptr) {
    backgroundWriter->add(std::move(line));
  } else {
    write(line);
  }
}

}  // namespace kh::log
