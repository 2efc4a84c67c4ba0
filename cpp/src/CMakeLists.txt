include(CheckCXXSymbolExists)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(GET directory FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

# Eigen takes a namespace of our own, so that a consumer's Eigen shares no symbol with it.
set(definitions EIGEN_DONT_PARALLELIZE Eigen=filbert_eigen)
find_package(Threads REQUIRED)
set(links Threads::Threads)
if(FILBERT_OPENMP AND OpenMP_CXX_FOUND)
  list(APPEND links OpenMP::OpenMP_CXX)
  set(CMAKE_REQUIRED_LIBRARIES OpenMP::OpenMP_CXX)
  check_cxx_symbol_exists(omp_pause_resource_all omp.h FILBERT_HAS_OMP_PAUSE)
  list(APPEND definitions $<$<BOOL:${FILBERT_HAS_OMP_PAUSE}>:FILBERT_HAS_OMP_PAUSE>)
endif()
if(FILBERT_METIS AND METIS_FOUND)
  list(APPEND links METIS::METIS)
  list(APPEND definitions FILBERT_HAS_METIS)
endif()

if(MSVC)
  set(options /W3 /bigobj /utf-8)
else()
  # These let loops vectorise and keep NaN, infinity and subnormals, which -ffast-math would not.
  set(options -Wall -Wextra -Wpedantic -fno-math-errno -fno-trapping-math -ffp-contract=fast)
  if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND options -Wno-subobject-linkage)  # it mistakes the included sources for headers
  endif()
  # A parent project without a build type should not get an unoptimised library.
  list(APPEND options $<$<CONFIG:>:-O3>)
  list(APPEND definitions $<$<CONFIG:>:NDEBUG>)
endif()

# Eigen's allocator differs between instruction sets, so each set is a library of its own.
foreach(isa IN LISTS FILBERT_ISAS)
  set(library filbert_${isa})
  add_library(${library} ${sources})
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> PRIVATE .)
  target_include_directories(${library} SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/third_party/eigen)
  target_compile_definitions(${library} PRIVATE ${definitions})
  target_compile_options(${library} PRIVATE ${options})
  target_link_libraries(${library} PRIVATE ${links})
  filbert_use_isa(${library} ${isa})
  set_target_properties(${library} PROPERTIES UNITY_BUILD_MODE GROUP)
  if(one_pass_build)
    target_precompile_headers(${library} PRIVATE <Eigen/Cholesky> <Eigen/Core> <algorithm> <chrono>
      <functional> <map> <memory> <mutex> <numeric> <optional> <span> <sstream> <thread>)
  endif()
endforeach()

# C++ users and the tests get the last one.
add_library(Filbert::filbert ALIAS ${library})
set_target_properties(${library} PROPERTIES
  OUTPUT_NAME filbert EXPORT_NAME filbert WINDOWS_EXPORT_ALL_SYMBOLS ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(FILBERT_INSTALL)
  include(InstallLibrary)
  filbert_install(${library})
endif()
