#include "base/files.h"
#include "support/catch.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("reading a file names the path and the cause") {
  Scratch folder;
  const std::string path = folder.write("file", std::string(5000, 'x'));
  CHECK(valueOf(readFile(path, 5000)).size() == 5000);
  CHECK_THAT(errorOf(readFile(path, 4999)), mentions(path) && mentions("larger than 4999"));
  CHECK_THAT(errorOf(readFile(folder.path("none"), 9)), mentions("No such file"));
  CHECK_THAT(errorOf(readFile(folder.path(""), 9)), mentions("directory"));
}
