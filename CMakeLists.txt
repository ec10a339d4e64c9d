cmake_minimum_required(VERSION 3.25)
project(kuberhealthy LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 buys no measurable speed here, and its larger code is resident memory.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(KH_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(KH_BUILD_TESTS "Build the unit tests and the simulation" ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
add_subdirectory(src)

if(KH_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/simulation)
  add_subdirectory(tests/fuzz)
endif()
