cmake_minimum_required(VERSION 3.19)
project(two_stages LANGUAGES CXX)

find_package(Geant4 REQUIRED)
find_package(hlog-geant4 REQUIRED)

foreach(stage stage1 stage2)
  add_executable(${stage} ${stage}.cpp)
  target_link_libraries(${stage} PRIVATE hlog::geant4)
endforeach()
