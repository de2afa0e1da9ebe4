# The maze of the RLVC paper, for the learner and the simulator together.
/**:
  ros__parameters:
    step: {sync: lockstep, duration: 0.5}

/**/learner:
  ros__parameters:
    autostart: true
    reset_service: reset
    discount: 0.9
    episode: {max_steps: 50}
    features: {width: 192}    # the camera's own size
    actions:
      names: [up, right, down, left]    # a tenth of the maze each
      up: {linear_x: 0.2}
      right: {linear_y: -0.2}
      down: {linear_x: -0.2}
      left: {linear_y: 0.2}

/**/simulator:
  ros__parameters:
    task: maze
