include(CMakePackageConfigHelpers)

# Installs `library` as Filbert::filbert, with its headers, licences and package configuration.
function(filbert_install library)
  set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Filbert)
  if(NOT BUILD_SHARED_LIBS)
    get_target_property(filbert_static_links ${library} LINK_LIBRARIES)
  endif()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/FilbertConfig.cmake.in FilbertConfig.cmake @ONLY)
  write_basic_package_version_file(FilbertConfigVersion.cmake COMPATIBILITY SameMinorVersion)

  install(TARGETS ${library} EXPORT FilbertTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT FilbertTargets NAMESPACE Filbert:: DESTINATION ${config_dir})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/cpp/include/ TYPE INCLUDE)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/FilbertConfig.cmake
                ${CMAKE_CURRENT_BINARY_DIR}/FilbertConfigVersion.cmake
                ${PROJECT_SOURCE_DIR}/cmake/FindMETIS.cmake
          DESTINATION ${config_dir})
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/third_party/eigen/COPYING.MPL2
          TYPE DOC)
endfunction()
