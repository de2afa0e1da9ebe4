cmake_minimum_required(VERSION 3.16)
project(visuomotor)

find_package(ament_cmake REQUIRED)

option(VISUOMOTOR_WATCHDOG_ONLY "Build only the watchdog, which needs neither OpenCV nor SQLite" OFF)
option(VISUOMOTOR_GAZEBO "Build gazebo_world where Gazebo Harmonic is installed" ON)

if(VISUOMOTOR_WATCHDOG_ONLY)
  set(features ros)
  set(profile watchdog)
  set(programs watchdog)
else()
  find_package(rosidl_default_generators REQUIRED)
  find_package(action_msgs REQUIRED)
  find_package(geometry_msgs REQUIRED)
  find_package(std_msgs REQUIRED)

  set(messages msg/Decision.msg msg/Episode.msg msg/Reward.msg msg/Status.msg srv/NamePlace.srv action/GoTo.action)
  rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES action_msgs geometry_msgs std_msgs)
  ament_export_dependencies(rosidl_default_runtime)

  set(features learning ros cluster)
  set(profile release)
  set(programs visuomotor learner simulator referee watchdog console camera_check)

  find_package(PkgConfig REQUIRED)
  execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --exists gz-transport13 RESULT_VARIABLE gazebo_missing)
  if(VISUOMOTOR_GAZEBO AND NOT gazebo_missing)
    list(APPEND features gazebo)
    list(APPEND programs gazebo_world)
  else()
    message(STATUS "Building without Gazebo Harmonic, so there will be no gazebo_world")
  endif()
endif()

include(cmake/cargo.cmake)

list(TRANSFORM programs PREPEND "${cargo_target_dir}/${profile}/")
install(PROGRAMS ${programs} DESTINATION lib/${PROJECT_NAME})
if(NOT VISUOMOTOR_WATCHDOG_ONLY)
  install(PROGRAMS "${cargo_target_dir}/release/visuomotor" DESTINATION bin)
  install(PROGRAMS python/gym_world.py DESTINATION lib/${PROJECT_NAME} RENAME gym_world)
endif()
install(DIRECTORY config launch worlds DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
