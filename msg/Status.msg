# What the learner is doing now.
std_msgs/Header header

# One word, such as `waiting`, `resetting` or `driving`.
string state

# The episode in progress, or the next one.
uint64 episode
uint64 steps
float64 total_reward

# As in Decision, for the latest frame acted on.
float64 familiarity

# How many interactions the run folder holds.
uint64 interactions

# The velocity of each action, for programs that drive by hand.
string[] action_names
geometry_msgs/Twist[] action_commands

# How far the robot is along a taught route, from 0 at its start to 1 at the goal. NaN when it is on none.
float64 progress

# `learn` or `act`.
string mode

# The names that the run knows, and the one that the robot is heading for, if any.
string[] places
string place

# How long the rest of the way should take. NaN when it is on none.
float64 seconds_left
