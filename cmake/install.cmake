# What `make install` and `make package` lay down. No installed file names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(STATIC_NEEDS dw elf z deflate zstd lzma bz2 iberty traceevent pthread m)
list(TRANSFORM STATIC_NEEDS PREPEND -l OUTPUT_VARIABLE STATIC_FLAGS)
list(JOIN STATIC_FLAGS " " STATIC_FLAGS)
configure_file(packaging/perfsift.pc.in perfsift.pc @ONLY)
configure_file(packaging/perfsift-config.cmake.in perfsift-config.cmake @ONLY)
write_basic_package_version_file(perfsift-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS perfsift perfsift_shared RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/libperfsift.a DESTINATION lib)
install(DIRECTORY include/perfsift DESTINATION include)
install(FILES ${PROJECT_BINARY_DIR}/perfsift.pc DESTINATION lib/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/perfsift-config.cmake ${PROJECT_BINARY_DIR}/perfsift-config-version.cmake
  DESTINATION lib/cmake/perfsift)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME perfsift)
install(FILES packaging/completion.zsh DESTINATION share/zsh/site-functions RENAME _perfsift)
install(FILES packaging/completion.fish DESTINATION share/fish/vendor_completions.d RENAME perfsift.fish)
install(FILES README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT DESTINATION share/doc/perfsift)
install(DIRECTORY docs DESTINATION share/doc/perfsift)

# The manual pages are the program's own help, so it has to run here.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${PROJECT_SOURCE_DIR}/packaging/make-man\"
    \"${PROJECT_BINARY_DIR}/man1\" ${CMAKE_CROSSCOMPILING_EMULATOR} \"$<TARGET_FILE:perfsift>\")")
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION share/man)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The perfsift project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fast reader for Linux perf.data recordings")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Takes perf's flags and prints perf's text, for any architecture's recording.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are loaded on demand, so no tool finds them in the binaries.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdebuginfod1, libllvm14, libopencsd1, libpfm4")
include(CPack)
