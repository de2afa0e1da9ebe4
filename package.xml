<?xml version="1.0"?>
<package format="3">
  <name>visuomotor</name>
  <version>0.1.0</version>
  <description>Teach a robot a visual task from its camera and a reward, on its own CPU.</description>
  <maintainer email="maintainers@visuomotor.example">The visuomotor maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <build_depend>clang</build_depend>
  <build_depend>libclang-dev</build_depend>
  <build_depend>pkg-config</build_depend>

  <depend>action_msgs</depend>
  <depend>diagnostic_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend condition="$ROS_DISTRO != humble">gz_transport_vendor</depend>
  <depend>libopencv-dev</depend>
  <depend>nav_msgs</depend>
  <depend>rcl</depend>
  <depend>rcl_action</depend>
  <depend>rcl_interfaces</depend>
  <depend>rosgraph_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>std_srvs</depend>
  <depend>tf2_msgs</depend>
  <depend>visualization_msgs</depend>

  <exec_depend condition="$ROS_DISTRO != humble">gz_sim_vendor</exec_depend>
  <exec_depend condition="$ROS_DISTRO != humble">gz_tools_vendor</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosidl_default_runtime</exec_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
