#include "http/client/name_lookup.h"

#include <utility>

#include <glib.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

namespace kh {

bool isIpAddress(const std::string& host) {
  return g_hostname_is_ip_address(host.c_str()) != FALSE;
}

std::vector<std::string> lookUpName(const std::string& host) {
  boost::asio::io_context unused;
  boost::system::error_code failure;
  std::vector<std::string> addresses;
  for (const auto& entry : boost::asio::ip::tcp::resolver(unused).resolve(host, "0", {}, failure)) {
    addresses.push_back(entry.endpoint().address().to_string());
  }
  return addresses;
}

}  // namespace kh
