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
/// From now on no call here waits for the reader of standard error.
void writeInBackground();
/// False if lines have not been taken within two seconds. The process can then only be left by `_Exit`.
bool flush();
/// Sends lines here in place of the console; null restores it. For tests.
void redirect(std::function<void(Level, std::string_view)> sink);

using Where = std::source_location;
void debug(std::string_view message, Where where = Where::current());
void info(std::string_view message, Where where = Where::current());
void warning(std::string_view message, Where where = Where::current());
void error(std::string_view message, Where where = Where::current());
/// Written whatever the level is set to: v2's chart sets `error`, which would hide what its users most need to see.
void always(Level level, std::string_view message, Where where = Where::current());

}  // namespace kh::log
