cmake_minimum_required(VERSION 3.20)
project(perfsift VERSION 0.1.0 LANGUAGES C)

set(SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 "SANITIZED=$<BOOL:$<1:${SANITIZE}>>")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)
if(SANITIZE)
  add_compile_options(-O1 -fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SANITIZE})
endif()
# Without it a prefetch for writing only reads, and the store still waits for the core that held the line.
include(CheckCCompilerFlag)
check_c_compiler_flag("-Werror -mprfchw" HAS_PREFETCHW)
if(HAS_PREFETCHW)
  add_compile_options(-mprfchw)
endif()
set(SOURCE_WARNINGS -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libelf libdw libdeflate libzstd liblzma zlib
  libtraceevent libprotobuf-c yajl)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw)
find_library(IBERTY iberty REQUIRED)
find_library(BZIP2 bz2 REQUIRED)

file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.c)
file(GLOB PROGRAM_SOURCES CONFIGURE_DEPENDS src/cli/*.c src/scripting/*.c src/tui/*.c)
list(REMOVE_ITEM LIBRARY_SOURCES ${PROGRAM_SOURCES})

# Zydis does not run on big-endian hosts, which therefore cannot decode x86 operands.
if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
  list(FILTER LIBRARY_SOURCES EXCLUDE REGEX /arch/x86[a-z_]*.c$)
else()
  find_library(ZYDIS Zydis REQUIRED)
endif()

set(PAGE_FOLDER ${PROJECT_SOURCE_DIR}/src/export/html/page)
file(GLOB PAGE_FILES CONFIGURE_DEPENDS ${PAGE_FOLDER}/*.html ${PAGE_FOLDER}/*.css ${PAGE_FOLDER}/*.js)
add_custom_command(OUTPUT page_text.c DEPENDS ${PAGE_FILES} cmake/embed-page.cmake
  COMMAND ${CMAKE_COMMAND} -DPAGE=${PAGE_FOLDER}/page.html -DOUTPUT=page_text.c
    -P ${PROJECT_SOURCE_DIR}/cmake/embed-page.cmake)

include(cmake/messages.cmake)

# All but the command line, scripting and the browser. The installed libraries take what the public calls need.
add_library(perfsift_static STATIC ${MESSAGES_SOURCES} ${LIBRARY_SOURCES} page_text.c)
set_target_properties(perfsift_static PROPERTIES OUTPUT_NAME perfsift-internal)
target_include_directories(perfsift_static PUBLIC include src)
target_include_directories(perfsift_static SYSTEM PUBLIC ${MESSAGES_DIRECTORY})
target_compile_definitions(perfsift_static PRIVATE PERFSIFT_VERSION="${PROJECT_VERSION}")
target_compile_options(perfsift_static PRIVATE ${SOURCE_WARNINGS})
target_link_libraries(perfsift_static PUBLIC PkgConfig::LIBRARIES ${IBERTY} ${BZIP2} ${ZYDIS} Threads::Threads m)

# The commands are a library of their own so that the fuzzer can call them.
list(FILTER PROGRAM_SOURCES EXCLUDE REGEX /main.c$)
add_library(perfsift_commands STATIC ${PROGRAM_SOURCES})
target_compile_options(perfsift_commands PRIVATE ${SOURCE_WARNINGS})
target_link_libraries(perfsift_commands PUBLIC perfsift_static PkgConfig::CURSES)

add_executable(perfsift src/cli/main.c)
target_compile_options(perfsift PRIVATE ${SOURCE_WARNINGS})
target_link_libraries(perfsift PRIVATE perfsift_commands)

include(cmake/make-pt.cmake)
include(cmake/libraries.cmake)
include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
