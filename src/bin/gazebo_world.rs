fn main() -> std::process::ExitCode {
    visuomotor::ros::gazebo::main()
}
