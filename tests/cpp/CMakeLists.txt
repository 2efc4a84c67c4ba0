# One program for each *_test.cpp, against the last (fastest) instruction set that was built.
list(GET FILBERT_ISAS -1 isa)
file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE filbert_${isa})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_include_directories(${name} SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/third_party/eigen)
  # Tests include internal headers, so Eigen must be configured as it is in the library.
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:filbert_${isa},COMPILE_DEFINITIONS>)
  target_compile_options(${name} PRIVATE $<TARGET_PROPERTY:filbert_${isa},COMPILE_OPTIONS> -O1)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
