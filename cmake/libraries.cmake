# libperfsift.so and libperfsift.a. Both show only the names in the version script.
set(VERSION_SCRIPT ${PROJECT_SOURCE_DIR}/src/api/perfsift.map)
file(STRINGS ${VERSION_SCRIPT} PUBLIC_CALLS REGEX "sift_[a-z_]+;")
string(REGEX MATCHALL "sift_[a-z_]+" PUBLIC_CALLS "${PUBLIC_CALLS}")
list(TRANSFORM PUBLIC_CALLS PREPEND "-Wl,--undefined=" OUTPUT_VARIABLE WANT_PUBLIC_CALLS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${VERSION_SCRIPT})

add_library(perfsift_shared SHARED src/api/version.c)
set_target_properties(perfsift_shared PROPERTIES
  OUTPUT_NAME perfsift VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${VERSION_SCRIPT})
target_compile_definitions(perfsift_shared PRIVATE PERFSIFT_VERSION="${PROJECT_VERSION}")
# The thread of a released stream may still wait for a pipe, so its code must never be unloaded.
target_link_options(perfsift_shared PRIVATE
  ${WANT_PUBLIC_CALLS} LINKER:--version-script=${VERSION_SCRIPT} LINKER:-z,nodelete)
target_link_libraries(perfsift_shared PRIVATE perfsift_static)

if(ZYDIS)
  add_library(zydis_on_demand OBJECT packaging/zydis_on_demand.c)
  target_include_directories(zydis_on_demand PRIVATE include src)
  set(STAND_INS $<TARGET_OBJECTS:zydis_on_demand>)
  set(STAND_IN_TARGETS zydis_on_demand)
endif()

# One object with its other names made local, so that they cannot clash with a program's own.
add_custom_command(OUTPUT libperfsift.a
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${WANT_PUBLIC_CALLS} ${STAND_INS} $<TARGET_FILE:perfsift_static>
    -o libperfsift.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden libperfsift.o
  COMMAND ${CMAKE_AR} rcs libperfsift.a libperfsift.o
  DEPENDS perfsift_static ${STAND_IN_TARGETS} ${STAND_INS})
add_custom_target(perfsift_archive ALL DEPENDS libperfsift.a)
