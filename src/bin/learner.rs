fn main() -> std::process::ExitCode {
    visuomotor::ros::learner::main()
}
