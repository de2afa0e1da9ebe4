# Builds the Rust programs against this package's own messages, before those are installed.
# Reads `messages`, which may be empty, `features` and `profile`, and sets `cargo_target_dir`.

find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT CARGO)
  message(FATAL_ERROR "visuomotor needs Rust 1.89 or later: see https://rustup.rs")
endif()

set(cargo_target_dir "${CMAKE_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

# r2r binds exactly these packages, so the list has to include what they depend on.
set(idl_packages
  action_msgs builtin_interfaces diagnostic_msgs geometry_msgs nav_msgs rcl_interfaces
  rosgraph_msgs sensor_msgs std_msgs std_srvs tf2_msgs unique_identifier_msgs visualization_msgs)
if(VISUOMOTOR_WATCHDOG_ONLY)
  list(REMOVE_ITEM idl_packages nav_msgs visualization_msgs)
endif()
if(NOT "$ENV{ROS_DISTRO}" STREQUAL "humble")
  list(APPEND idl_packages service_msgs)
endif()
foreach(package IN LISTS idl_packages)
  find_package(${package} REQUIRED)
  list(APPEND idl_dirs "${${package}_DIR}")
endforeach()
if(messages)
  list(APPEND idl_dirs "${CMAKE_BINARY_DIR}/rosidl_adapter/${PROJECT_NAME}/cmake")
endif()
list(JOIN idl_dirs ":" idl_dirs)

# r2r rebinds when its variables change, not when a message does, so one of them holds a digest.
foreach(message IN LISTS messages)
  file(MD5 "${CMAKE_SOURCE_DIR}/${message}" digest)
  string(MD5 messages_digest "${messages_digest}${digest}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${message})
endforeach()
set(idl_filter ${idl_packages} ${PROJECT_NAME} ${messages_digest})

# Sourcing the workspace adds our own prefix, which would rebuild everything for nothing.
foreach(variable AMENT_PREFIX_PATH CMAKE_PREFIX_PATH)
  string(REPLACE ":" ";" prefixes "$ENV{${variable}}")
  list(REMOVE_ITEM prefixes "${CMAKE_INSTALL_PREFIX}")
  list(JOIN prefixes ":" underlay_${variable})
endforeach()

list(JOIN features "," cargo_features)
configure_file(cmake/cargo-env.sh.in cargo-env.sh @ONLY)

add_custom_target(rust_programs ALL
  COMMAND sh "${CMAKE_BINARY_DIR}/cargo-env.sh"
    "${CARGO}" build --profile ${profile} --locked --no-default-features --features ${cargo_features}
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  VERBATIM)
if(messages)
  add_dependencies(rust_programs
    ${PROJECT_NAME}__rosidl_generator_c
    ${PROJECT_NAME}__rosidl_typesupport_c
    ${PROJECT_NAME}__rosidl_typesupport_introspection_c)
endif()
