# What the robot earned. Each message counts once, for the latest step begun.
# In lockstep, the stamp is that of the frame which ends the step.
std_msgs/Header header
float64 reward

# Nothing follows, so the next value is zero. This wins over `truncated`.
bool terminated

# The episode was cut short, so the value of the next frame still counts.
bool truncated
