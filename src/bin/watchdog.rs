fn main() -> std::process::ExitCode {
    visuomotor::ros::watchdog::main()
}
