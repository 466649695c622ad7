# Each test_*.c in any folder here is one cmocka program. They share the helpers in support/.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(PROGRAM $<TARGET_FILE:perfsift>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  file(GENERATE OUTPUT perfsift CONTENT "#!/bin/sh\nexec ${emulator} '${PROGRAM}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(PROGRAM ${CMAKE_CURRENT_BINARY_DIR}/perfsift)
endif()

file(GLOB SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${SUPPORT_SOURCES})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC
  PERFSIFT_PROGRAM="${PROGRAM}" TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC perfsift_static PkgConfig::CMOCKA)

add_custom_target(tests)
file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS test_*.c)
foreach(source ${TEST_SOURCES})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} perfsift)
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_link_libraries(test_manual_commands PRIVATE perfsift_commands)

if(TARGET make-pt)
  target_compile_definitions(test_support PRIVATE MAKE_PT_PROGRAM="$<TARGET_FILE:make-pt>")
  foreach(name test_manual_commands test_call_trace test_exact_calls test_page_timeline)
    add_dependencies(${name} make-pt)
  endforeach()
endif()

# A plain Python cannot load a sanitized library.
if(NOT SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME test_python_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run ${PROJECT_BINARY_DIR})
endif()

file(GLOB FUZZ_SOURCES CONFIGURE_DEPENDS fuzz/fuzz_*.c)
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL ${FUZZ_SOURCES})
target_link_libraries(fuzz_targets PUBLIC test_support perfsift_commands)
target_link_libraries(test_findings PRIVATE fuzz_targets)
# Needs clang; see tools/fuzz.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)

# For guest/system-wide.
add_executable(guest_work EXCLUDE_FROM_ALL guest/work.c)
add_executable(guest_waiter EXCLUDE_FROM_ALL record/programs/waiter.c)
target_compile_definitions(guest_waiter PRIVATE _GNU_SOURCE)

# Only so that the linter knows how they are compiled.
add_library(linted_tools OBJECT EXCLUDE_FROM_ALL
  ../examples/layout/counters.c ../examples/layout/particles.c ../tools/truth/heap.c)

pkg_check_modules(PYTHON QUIET IMPORTED_TARGET python3)
if(PYTHON_FOUND)
  file(GLOB PYTHON_SOURCES CONFIGURE_DEPENDS ../python/native/*.c)
  add_library(linted_python OBJECT EXCLUDE_FROM_ALL ${PYTHON_SOURCES})
  target_include_directories(linted_python PRIVATE ../include)
  target_link_libraries(linted_python PRIVATE PkgConfig::PYTHON)
endif()
