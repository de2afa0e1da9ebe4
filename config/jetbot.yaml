# A JetBot-like base: two motors, one camera, and no lidar or wheel encoders. Nothing vetoes its travel, so stay beside it.
# Its driver must take Twist in true m/s and rad/s. Time one metre and one full turn, and scale the driver to match.
/**/learner:
  ros__parameters:
    image_topics: [camera/image_raw/compressed]
    discount: 0.99
    episode: {max_steps: 300}
    step: {duration: 0.3, settle: 0.15}    # it turns briskly, and its pictures blur while it does
    actions:
      forward: {linear_x: 0.2}
      left: {angular_z: 1.0}    # such motors stall in a slower turn
      right: {angular_z: -1.0}
    exploration: {epsilon_start: 0.15, epsilon_end: 0.05}

/**/referee:
  ros__parameters:
    rewards: {step: -0.1}
