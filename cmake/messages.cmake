# The code for the exports' protobuf messages. It is made while configuring, so that the linter finds its headers
# without a build.
set(MESSAGES_DIRECTORY ${PROJECT_BINARY_DIR}/messages)
set(MESSAGES_SOURCES)

foreach(definition src/export/pprof.proto src/export/perfetto/perfetto.proto)
  set(definition ${PROJECT_SOURCE_DIR}/${definition})
  get_filename_component(name ${definition} NAME_WE)
  get_filename_component(directory ${definition} DIRECTORY)
  set(source ${MESSAGES_DIRECTORY}/${name}.pb-c.c)
  list(APPEND MESSAGES_SOURCES ${source})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${definition})

  if(${definition} IS_NEWER_THAN ${source})
    find_program(PROTOC_C protoc-c REQUIRED)
    file(MAKE_DIRECTORY ${MESSAGES_DIRECTORY})
    execute_process(COMMAND ${PROTOC_C} --c_out=${MESSAGES_DIRECTORY} ${name}.proto
      WORKING_DIRECTORY ${directory} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()
