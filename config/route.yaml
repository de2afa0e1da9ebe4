# For `./dev bench route`: a route that is repeated in lockstep, where the robot must stop by itself.
/**:
  ros__parameters:
    step: {sync: lockstep}

/**/learner:
  ros__parameters:
    reset_service: reset
    arrival: {by: sight}
    episode: {max_steps: 400}
