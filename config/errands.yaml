# For `./dev bench errands`: named places in lockstep, with every other setting at its default.
/**:
  ros__parameters:
    step: {sync: lockstep}

/**/learner:
  ros__parameters:
    reset_service: reset
