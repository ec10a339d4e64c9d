# The unit tests use the model API server too.
add_library(model_api STATIC link.cpp model_api.cpp)
target_include_directories(model_api PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(model_api PUBLIC kh_cli nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(link|model_api)\\.cpp$")
add_executable(simulate ${sources})
target_link_libraries(simulate PRIVATE model_api)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(KH_TEST_SEEDS 1000 CACHE STRING "How many seeds of the simulation ctest plays")
add_test(NAME simulation COMMAND simulate 1 ${KH_TEST_SEEDS})
add_test(NAME simulation_catches_a_missing_precondition COMMAND simulate 1 60 --without-precondition)
set_tests_properties(simulation_catches_a_missing_precondition PROPERTIES
                     PASS_REGULAR_EXPRESSION "broke promise 1")
