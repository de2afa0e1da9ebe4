fn main() -> std::process::ExitCode {
    visuomotor::ros::referee::main()
}
