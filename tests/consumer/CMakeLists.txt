# A project of someone else's, with its own Eigen. It finds an installed Filbert, or fetches the
# sources in FILBERT_SOURCE.
cmake_minimum_required(VERSION 3.21)
project(FilbertConsumer LANGUAGES CXX)

if(FILBERT_SOURCE)
  include(FetchContent)
  FetchContent_Declare(Filbert SOURCE_DIR ${FILBERT_SOURCE})
  FetchContent_MakeAvailable(Filbert)
else()
  find_package(Filbert REQUIRED)
endif()
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE Filbert::filbert Eigen3::Eigen)
