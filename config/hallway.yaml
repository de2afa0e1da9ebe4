# Laid over turtlebot3_jazzy.yaml and timed.yaml, for worlds/hallway.sdf. It changes nothing of how the robot
# learns: the goal region stands in for the success key, and the reset for carrying the robot back.
/**:
  ros__parameters:
    goal: {x: 5.75, y: 5.1, radius: 0.6}

/**/learner:
  ros__parameters:
    reset_service: reset

/**/gazebo_world:
  ros__parameters:
    image_topic: camera/image_raw/compressed
    starts: {areas: [0.5, 1.1, 0.5, 1.0], heading: 0.0, heading_spread: 0.5}
