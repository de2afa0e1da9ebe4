fn main() {
    visuomotor::ros::learner::main()
}
