cmake_minimum_required(VERSION 3.21)
project(FilbertExamples LANGUAGES CXX)

find_package(Filbert 0.1 REQUIRED)

enable_testing()
foreach(example batch disease_map nuts outcome_tree own_family own_term smooths)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Filbert::filbert)
  add_test(NAME ${example} COMMAND ${example})
endforeach()
