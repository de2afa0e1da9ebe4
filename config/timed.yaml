# Laid over a simulation's file, this lets it run freely, as a real robot does.
/**:
  ros__parameters:
    step: {sync: timed}
    use_sim_time: true

/**/referee:
  ros__parameters:
    pose_topic: odom
