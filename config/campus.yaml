# The campus of the V-API paper, for the learner and the simulator together. It uses the default actions.
/**:
  ros__parameters:
    step: {sync: lockstep, duration: 0.5}

/**/learner:
  ros__parameters:
    autostart: true
    reset_service: reset
    discount: 0.8
    episode: {max_steps: 50}

/**/simulator:
  ros__parameters:
    task: campus
