# Metres and radians.
routes:
  - name: study
    start: {x: 0.9, y: 1.6, heading: 0.0}
    waypoints: [[0.9, 1.6], [3.0, 1.6], [3.0, 3.9], [6.2, 3.9], [6.2, 1.2]]
  - name: sofa
    start: {x: 0.9, y: 1.6, heading: 0.0}
    waypoints: [[0.9, 1.6], [3.0, 1.6], [3.0, 3.9], [1.7, 3.9]]
