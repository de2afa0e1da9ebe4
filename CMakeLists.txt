cmake_minimum_required(VERSION 3.17)
project(visuomotor)

# On any other, r2r's build panics.
if(NOT "$ENV{ROS_DISTRO}" MATCHES "^(humble|iron|jazzy|lyrical|rolling)$")
  message(FATAL_ERROR "visuomotor needs ROS 2 Humble, Jazzy or Lyrical, and ROS_DISTRO is '$ENV{ROS_DISTRO}'.")
endif()

find_package(ament_cmake REQUIRED)

option(VISUOMOTOR_WATCHDOG_ONLY "Build only the watchdog, which needs neither OpenCV nor SQLite" OFF)
option(VISUOMOTOR_GAZEBO "Build gazebo_world where Gazebo is installed" ON)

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

  if(VISUOMOTOR_GAZEBO)
    include(cmake/gazebo.cmake)
    if(gazebo_release)
      list(APPEND features gazebo gz-msgs/${gazebo_release} gz-transport/${gazebo_release})
      list(APPEND programs gazebo_world)
    else()
      message(WARNING "Gazebo Harmonic, Ionic or Jetty was not found, so gazebo_world is left out and gazebo.launch.py "
        "will not work. Install one and build again with --cmake-force-configure, or pass -DVISUOMOTOR_GAZEBO=OFF.")
    endif()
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
