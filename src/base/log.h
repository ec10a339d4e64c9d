#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string_view>

/// One line for each event, on standard error. Control characters are escaped, so users' text cannot forge a line.
namespace kh::log {

enum class Level : std::uint8_t { Debug, Info, Warning, Error, Fatal };

/// Takes every name that the `logLevel` setting does.
std::optional<Level> parseLevel(std::string_view name);
void initialize();
void setLevel(Level level);
/// Moves writing to another thread, so that logging never waits for the reader of standard error.
void writeInBackground();
/// Waits up to two seconds for the lines to be written. After false, only `_Exit` can end the process.
bool flush();
/// Sends lines here in place of the console; null restores it. For tests.
void redirect(std::function<void(Level, std::string_view)> sink);

using Where = std::source_location;
void debug(std::string_view message, Where where = Where::current());
void info(std::string_view message, Where where = Where::current());
void warning(std::string_view message, Where where = Where::current());
void error(std::string_view message, Where where = Where::current());
/// Logs whatever the level is set to, as v2's chart sets `error`, which would hide what users most need to see.
void always(Level level, std::string_view message, Where where = Where::current());

}  // namespace kh::log
