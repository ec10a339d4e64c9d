# The library is always part of the build's description, so that the linter can read it.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL targets.cpp)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_targets PUBLIC kh_khstate kh_khcheck)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
