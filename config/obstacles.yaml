# Laid over room.yaml, for worlds/obstacles.sdf.
/**:
  ros__parameters:
    goal: {x: 2.9, y: 2.9, radius: 0.5}

/**/learner:
  ros__parameters:
    discount: 0.97
    episode: {max_steps: 80}

/**/gazebo_world:
  ros__parameters:
    starts:
      # The floor south, west, east and north of the screens.
      areas: [0.5, 4.5, 0.5, 1.4,  0.5, 1.4, 1.4, 4.5,  4.0, 4.5, 1.4, 3.8,  1.4, 3.8, 4.0, 4.5]
