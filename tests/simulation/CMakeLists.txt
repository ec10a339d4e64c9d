file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(simulate ${sources})
target_include_directories(simulate PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(simulate PRIVATE kh_operator nlohmann_json::nlohmann_json)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(KH_TEST_SEEDS 1000 CACHE STRING "How many seeds of the simulation ctest plays")
add_test(NAME simulation COMMAND simulate 1 ${KH_TEST_SEEDS})
add_test(NAME simulation_catches_a_missing_precondition COMMAND simulate 1 60 --without-precondition)
set_tests_properties(simulation_catches_a_missing_precondition PROPERTIES
                     PASS_REGULAR_EXPRESSION "broke promise 1")
