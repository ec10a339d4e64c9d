# KH_VERSION is given, or comes from git.
find_package(Git QUIET)
if(NOT KH_VERSION AND Git_FOUND)
  execute_process(COMMAND ${GIT_EXECUTABLE} describe --tags --always WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                  OUTPUT_VARIABLE KH_VERSION OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT KH_VERSION)
  set(KH_VERSION unknown)
endif()
