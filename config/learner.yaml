# A starting point for your own robot. These are the defaults: keep only what you change.
# docs/parameters.md lists every parameter.
/**/learner:
  ros__parameters:
    mode: learn
    autostart: false
    discount: 0.95
    image_topics: [image]
    reward_topics: [reward]
    reset_service: ""
    stamped_commands: false
    step: {sync: timed, duration: 0.5, settle: 0.0}
    episode: {max_steps: 200}
    features: {kind: sift, width: 320, max_count: 200}
    limits: {linear: 0.25, angular: 1.5}
    actions:
      names: [forward, left, right]
      forward: {linear_x: 0.2}
      left: {angular_z: 0.6}
      right: {angular_z: -0.6}
