# One finished episode.
std_msgs/Header header
uint64 number
uint64 steps

# The undiscounted sum of its rewards.
float64 total_reward

# How it ended: one of the constants below.
string ending

string TERMINATED="terminated"
string TRUNCATED="truncated"
string MAX_STEPS="max_steps"
string STOPPED="stopped"
string ARRIVED="arrived"
string LOST="lost"
string BLOCKED="blocked"
string NO_WAY="no_way"
