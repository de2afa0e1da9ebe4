# Finds Gazebo's transport library. Sets `gazebo_release` and `gazebo_package`, or leaves them unset, and `vendor_pc_path`.

# From Jazzy on, ROS ships Gazebo as vendor packages, which it does not put on PKG_CONFIG_PATH.
string(REPLACE ":" ";" prefixes "$ENV{AMENT_PREFIX_PATH}")
foreach(prefix IN LISTS prefixes)
  file(GLOB folders "${prefix}/opt/gz_*_vendor/lib*/pkgconfig")
  list(APPEND vendor_folders ${folders})
endforeach()
list(JOIN vendor_folders ":" vendor_pc_path)

find_package(PkgConfig REQUIRED)
execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --variable pc_path pkg-config
  OUTPUT_VARIABLE system_pc_path OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE ":" ";" folders "${vendor_pc_path}:$ENV{PKG_CONFIG_PATH}:${system_pc_path}")

# The first folder that has one wins, since its Gazebo is the one that `gz` starts.
set(releases jetty ionic harmonic)
set(packages gz-transport gz-transport14 gz-transport13)
foreach(folder IN LISTS folders)
  foreach(release package IN ZIP_LISTS releases packages)
    if(EXISTS "${folder}/${package}.pc")
      set(gazebo_release ${release})
      set(gazebo_package ${package})
      return()
    endif()
  endforeach()
endforeach()
