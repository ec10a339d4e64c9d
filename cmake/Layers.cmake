set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
# GCC 12 warns falsely about std::string concatenation (its bug 105651).
list(APPEND warnings $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${KH_WARNINGS_AS_ERRORS}>:-Werror>)
add_compile_options(${warnings} -fstack-protector-strong -ffunction-sections -fdata-sections)
# The optimiser has warnings of its own, and runs at link time.
add_link_options(${warnings} -Wl,--gc-sections -Wl,--as-needed -Wl,-z,relro)

# With CMAKE_UNITY_BUILD, as the sanitizers and the linter have it, a layer is one file. Most of their time would
# otherwise go to reading the same headers again.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_UNITY_BUILD)
  # GCC takes an included source for a header.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

# kh_layer(FOLDER [ABOVE layers...] [USES libraries...]) makes the library kh_FOLDER from src/FOLDER.
# Each layer exports a directory that holds only a link to itself, so including a layer not named in ABOVE fails.
function(kh_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "ABOVE;USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  set(exported ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${exported})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${exported}/${folder} SYMBOLIC)
  list(TRANSFORM layer_ABOVE PREPEND kh_)
  add_library(kh_${folder} STATIC ${sources})
  target_include_directories(kh_${folder} PUBLIC ${exported})
  target_link_libraries(kh_${folder} PUBLIC ${layer_ABOVE} PRIVATE ${layer_USES})
endfunction()
