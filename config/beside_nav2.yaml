# A TurtleBot3 on Jazzy that Nav2 drives too. Give this one file to twist_mux and to the launch files.
/**:
  ros__parameters:
    stamped_commands: true
    scan_topic: scan

/**/twist_mux:
  ros__parameters:
    use_stamped: true
    topics:
      nav2: {topic: cmd_vel_nav2, timeout: 0.5, priority: 10}
      # Above Nav2, so that a stop is obeyed. An idle learner is silent, and Nav2 then has the base.
      visuomotor: {topic: cmd_vel_visuomotor, timeout: 0.5, priority: 50}
    locks:
      # The learner's emergency stop holds Nav2 too. With no timeout, silence on it is no stop.
      estop: {topic: estop, timeout: 0.0, priority: 255}

/**/learner:
  ros__parameters:
    image_topics: [camera/image_raw/compressed]
    discount: 0.99
    episode: {max_steps: 300}
    exploration: {epsilon_start: 0.15, epsilon_end: 0.05}
    arrival: {scale: 1.1}

/**/referee:
  ros__parameters:
    bumper_topics: [blocked]
    collision_distance: 0.18
    rewards: {step: -0.1}

/**/watchdog:
  ros__parameters:
    guard: {radius: 0.16}
