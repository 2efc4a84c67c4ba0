find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The bindings see no Eigen, so one compilation serves every instruction set. They only convert, so
# they are optimised lightly, which compiles much sooner.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "module\\.cpp$")
add_library(filbert_bindings OBJECT ${sources})
if(one_pass_build)
  set_target_properties(filbert_bindings PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endif()
target_compile_features(filbert_bindings PUBLIC cxx_std_20)
target_include_directories(filbert_bindings PUBLIC ${PROJECT_SOURCE_DIR}/cpp/include)
target_link_libraries(filbert_bindings PUBLIC pybind11::module)
target_compile_options(filbert_bindings PUBLIC
  "$<IF:$<BOOL:${MSVC}>,/bigobj;/utf-8,-O1;-Wall;-Wextra;-Wpedantic>")

foreach(isa IN LISTS FILBERT_ISAS)
  pybind11_add_module(_core_${isa} NO_EXTRAS module.cpp)
  target_compile_definitions(_core_${isa} PRIVATE FILBERT_MODULE=_core_${isa})
  target_link_libraries(_core_${isa} PRIVATE filbert_bindings filbert_${isa})
  install(TARGETS _core_${isa} DESTINATION filbert)
endforeach()
