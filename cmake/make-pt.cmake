# The generator of Intel PT recordings, for tests and benchmarks. It steps programs of the host, and needs libipt.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB MAKE_PT_SOURCES CONFIGURE_DEPENDS tools/make-pt/*.c)
  add_executable(make-pt EXCLUDE_FROM_ALL ${MAKE_PT_SOURCES})
  target_compile_options(make-pt PRIVATE ${SOURCE_WARNINGS})
  target_link_libraries(make-pt PRIVATE perfsift_static ipt)
endif()
