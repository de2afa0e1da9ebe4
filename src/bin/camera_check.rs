fn main() -> std::process::ExitCode {
    visuomotor::ros::camera_check::main()
}
