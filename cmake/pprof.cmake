# The code for pprof's messages. It is made while configuring, so that the linter finds its header without a build.
set(PPROF_DEFINITION ${PROJECT_SOURCE_DIR}/src/export/pprof.proto)
set(PPROF_DIRECTORY ${PROJECT_BINARY_DIR}/pprof)
set(PPROF_SOURCE ${PPROF_DIRECTORY}/pprof.pb-c.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PPROF_DEFINITION})

if(${PPROF_DEFINITION} IS_NEWER_THAN ${PPROF_SOURCE})
  find_program(PROTOC_C protoc-c REQUIRED)
  file(MAKE_DIRECTORY ${PPROF_DIRECTORY})
  execute_process(COMMAND ${PROTOC_C} --c_out=${PPROF_DIRECTORY} pprof.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src/export COMMAND_ERROR_IS_FATAL ANY)
endif()
