# The shared library of the C API, and the package that `find_package(ardy_rt)` finds.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(ardy_rt SHARED)
add_library(ardy_rt::ardy_rt ALIAS ardy_rt)
target_link_libraries(ardy_rt PRIVATE ardy_capi)
target_include_directories(ardy_rt INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/csrc/capi/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The SOVERSION changes only if a program that was compiled against an older header would break.
set_target_properties(ardy_rt PROPERTIES SOVERSION 1)
if(WIN32)
  set_target_properties(ardy_rt PROPERTIES PREFIX "")  # ardy_rt.dll from MinGW too, as bindings expect
endif()

# Hidden visibility alone would still export the standard library's templates.
if(APPLE)
  file(CONFIGURE OUTPUT exports.txt CONTENT "_ardy_*\n")
  target_link_options(ardy_rt PRIVATE "LINKER:-exported_symbols_list,${PROJECT_BINARY_DIR}/exports.txt")
elseif(NOT WIN32)
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ardy_*; local: *; };\n")
  target_link_options(ardy_rt PRIVATE "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map")
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ardy_rt)
set(model_folder ${CMAKE_INSTALL_DATADIR}/ardy_rt/default_model)
configure_package_config_file(cmake/ardy_rt-config.cmake.in ardy_rt-config.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS model_folder)
write_basic_package_version_file(ardy_rt-config-version.cmake COMPATIBILITY SameMajorVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME c_api)
install(TARGETS ardy_rt EXPORT ardy_rt-targets)
install(EXPORT ardy_rt-targets NAMESPACE ardy_rt:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/ardy_rt-config.cmake ${PROJECT_BINARY_DIR}/ardy_rt-config-version.cmake
        DESTINATION ${package_folder})
install(FILES csrc/capi/include/ardy_rt.h TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)
install(DIRECTORY python/ardy_rt/default_model/ DESTINATION ${model_folder} PATTERN *.onnx EXCLUDE)

include(cmake/unity.cmake)
