# A TurtleBot 4 on ROS 2 Jazzy, whose base takes TwistStamped. On Humble, set stamped_commands to false.
/**:
  ros__parameters:
    stamped_commands: true
    scan_topic: scan    # its lidar is turned by 90°, which the watchdog reads from /tf_static

/**/learner:
  ros__parameters:
    image_topics: [oakd/rgb/preview/image_raw/compressed]    # the camera is off while the robot is docked
    discount: 0.99
    episode: {max_steps: 300}
    exploration: {epsilon_start: 0.15, epsilon_end: 0.05}
    arrival: {scale: 1.1}

/**/referee:
  ros__parameters:
    bumper_topics: [blocked]
    collision_distance: 0.24
    rewards: {step: -0.1}

/**/watchdog:
  ros__parameters:
    guard: {radius: 0.21}    # it is 342 mm across
